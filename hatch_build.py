"""Compiles tts_rag/runtime/kernels.c. If that fails, the package works without it, more slowly."""

from __future__ import annotations

import os
import shlex
import subprocess
import sysconfig
import tempfile
import zlib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCE = Path("tts_rag/runtime/kernels.c")
# -fopenmp gives the library torch's threads.
FLAGS = ["-O3", "-fno-math-errno", "-fopenmp", "-fPIC", "-shared"]
# By torch's name for a CPU's instructions, under which the library is loaded.
TARGETS = {
    "avx512": ["-march=skylake-avx512", "-mprefer-vector-width=512"],
    "avx2": ["-march=haswell"],
}


class Kernels(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if sysconfig.get_platform() != "linux-x86_64":
            return
        source, editable = self.root / SOURCE, version == "editable"
        self._scratch = tempfile.TemporaryDirectory()
        compiler = shlex.split(os.environ.get("CC") or "gcc")
        for name, target in TARGETS.items():
            library = SOURCE.with_name(f"kernels-{name}-{zlib.crc32(source.read_bytes()):08x}.so")
            built = self.root / library if editable else Path(self._scratch.name, library.name)
            try:
                subprocess.run([*compiler, *FLAGS, *target, source, "-o", built], check=True)
            except (OSError, subprocess.CalledProcessError) as error:
                self.app.display_warning(f"tts-rag is built without its kernels ({error}).")
                return
            if not editable:
                build_data["force_include"][str(built)] = str(library)
                build_data.update(pure_python=False, tag="py3-none-linux_x86_64")
