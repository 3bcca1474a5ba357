"""tts-rag beside its peers. `make bench` runs it, and the figures go to eval/bench.json.

python -m eval.bench DATA [RACE…] [--repeats N] [--threads N] [--avx2]

DATA holds conflicts/, real/, xquad/ and triples/. The peers must be installed in .peers.
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from pathlib import Path

from eval.bench.arena import PEERS, ROOT, Arena
from eval.bench.races import answer, build, cold, handbook, pages, search
from eval.scale.gauges import machine

RESULTS = ROOT / "eval" / "bench.json"
_AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",  # our kernels go by it too
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}


def main() -> None:
    races = {race.__name__: race for race in (answer, handbook, cold, pages, build, search)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("races", nargs="*", help=f"of {', '.join(races)}; default: all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--threads", type=int, default=1, help="for every contender")
    parser.add_argument("--avx2", action="store_true", help="keep every contender from AVX-512")
    parser.add_argument("--out", type=Path, default=RESULTS)
    given = parser.parse_args()
    if unknown := set(given.races) - races.keys():
        parser.error(f"there is no race {', '.join(unknown)}")
    if not (given.data / "conflicts").is_dir():
        parser.error(f"{given.data} has no conflicts/ folder. Give the folder of the data sets.")
    if not PEERS.is_dir():
        parser.error(f"there is no {PEERS}. `make bench` installs it.")
    os.environ.update(_AVX2_ONLY if given.avx2 else {})
    for name in given.races or races:
        with (
            tempfile.TemporaryDirectory(prefix="tts-rag-bench-") as scratch,
            Arena(Path(scratch), given.threads, given.repeats) as arena,
        ):
            figures = races[name](arena, given.data.resolve())
        figures |= {"repeats": given.repeats, "clock": arena.clock}
        figures["machine"] = machine() | {"threads": given.threads, "capped_at_avx2": given.avx2}
        print(json.dumps({name: figures}, indent=1), flush=True)
        results = json.loads(given.out.read_bytes()) if given.out.exists() else {}
        given.out.write_text(json.dumps(results | {name: figures}, indent=1) + "\n")


if __name__ == "__main__":
    main()
