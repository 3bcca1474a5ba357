"""The runs behind "Scale" in docs/indexing.md. Their figures go to eval/scale.json.

python eval/scale DATA [million] [growth] [update] [--shrink N] [--keep DIR]

DATA holds xquad/xquad.*.json, triples/mlqa-dev.jsonl and triples/ntrex.jsonl.
The million needs 8 GB of disk.
"""

from __future__ import annotations

import argparse
import json
import os
import tempfile
from pathlib import Path

from gauges import machine
from growth import growth
from million import million
from update import update

RESULTS = Path(__file__).parents[1] / "scale.json"


def main() -> None:
    runs = {run.__name__: run for run in (million, growth, update)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(runs)}; default: all")
    parser.add_argument("--shrink", type=int, default=1, help="divide all sizes")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the million for another run")
    given = parser.parse_args()
    if unknown := set(given.runs) - runs.keys():
        parser.error(f"there is no run {', '.join(unknown)}")
    # Every step runs in a process of its own, on one thread, and is timed in CPU seconds.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", TOKENIZERS_PARALLELISM="false")
    for name in given.runs or runs:
        with tempfile.TemporaryDirectory(prefix="tts-rag-scale-") as scratch:
            kept = given.keep and name == "million"
            work = given.keep / str(given.shrink) if kept else Path(scratch)
            work.mkdir(parents=True, exist_ok=True)
            figures = {**runs[name](given.data, work, given.shrink), "machine": machine()}
        print(json.dumps({name: figures}, indent=1))
        results = json.loads(RESULTS.read_bytes()) if RESULTS.exists() else {}
        RESULTS.write_text(json.dumps({**results, name: figures}, indent=1) + "\n")


if __name__ == "__main__":
    main()
