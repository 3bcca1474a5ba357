import os
import subprocess
import sys
import zipfile
from pathlib import Path

import orjson

from tts_rag import Index, Pipeline
from tts_rag.runtime import kernels

PIP = [sys.executable, "-m", "pip", "--quiet"]
QUESTION = "When did the bridge open?"


def built_wheel(folder, **variables):
    root = Path(__file__).parents[1]
    command = [*PIP, "wheel", "--no-deps", "--no-build-isolation", "-w", folder, root]
    subprocess.run(command, check=True, env=os.environ | variables)
    [wheel] = folder.glob("*.whl")
    return wheel


def test_the_wheel_answers_outside_the_checkout_without_a_network(tmp_path):
    site, docs = tmp_path / "site", tmp_path / "docs"
    wheel = built_wheel(tmp_path)
    subprocess.run([*PIP, "install", "--no-deps", "--target", site, wheel], check=True)
    docs.mkdir()
    (docs / "brücke.txt").write_text("Die Orla-Brücke wurde 1932 eröffnet.", "utf-8")
    Pipeline(Index.build([docs])).answer(QUESTION)  # downloads the models, if need be
    script = (
        "import socket, tts_rag.cli, tts_rag.runtime.kernels; socket.getaddrinfo = None;"
        f"assert tts_rag.cli.__file__.startswith({str(site)!r});"
        f"assert tts_rag.runtime.kernels.available() == {kernels.available()}; tts_rag.cli.main()"
    )

    done = subprocess.run(
        [sys.executable, "-c", script, "ask", QUESTION, "--docs", docs, "--json"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
    )

    assert done.stderr == b""
    assert orjson.loads(done.stdout)["text"].startswith("1932")
    assert (site / "bin" / "tts-rag").exists()


def test_without_a_compiler_the_wheel_is_plain_python(tmp_path):
    wheel = built_wheel(tmp_path, CC=str(tmp_path / "no-compiler"))
    assert wheel.name.endswith("-py3-none-any.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith(".so")]
