"""The runs behind docs/retrieval.md. Each leaves its figures in eval/inclination-RUN.json.

python eval/inclination.py DATA [xquad] [pooled] [news] [reranked] [mbert]

DATA holds xquad/xquad.*.json, triples/mlqa-dev.jsonl and triples/ntrex.jsonl.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

MBERT = "google-bert/bert-base-multilingual-cased"
TUNING_PARAGRAPHS = 80  # the design was chosen on the questions of XQuAD's first 16 articles
ABLATIONS = {
    "jsd": ["--pool-weight", 0, "--nce-weight", 0],
    "infonce": ["--pool-weight", 0, "--jsd-weight", 0],
    "paper": ["--pool-weight", 0],
    "paper-and-pool": [],
}


def xquad(data: Path, work: Path) -> list[Any]:
    """The headline figures, and what each part of training and search adds."""
    options: list[Any] = ["--data", data / "xquad", "--tuning", TUNING_PARAGRAPHS]
    for name, weights in ABLATIONS.items():
        light = ["--light", "--no-whiten", "--cache", work / "vectors.sqlite", *weights]
        tts_rag("align", data / "triples/mlqa-dev.jsonl", "--out", work / "models" / name, *light)
        options += ["--encoder", work / "models" / name]
    return [*options, "--encoder", "default", "--search", "base", "--search", "default"]


def pooled(data: Path, work: Path) -> list[Any]:
    """Four languages in one pool."""
    return ["--data", data / "xquad", "--languages", "ar,de,zh", "--together"]


def news(data: Path, work: Path) -> list[Any]:
    """Languages that neither training nor tuning saw: a headline must find its story's opening."""
    stories = defaultdict(list)
    for row in read_rows(data / "triples/ntrex.jsonl"):
        stories[row["document"]].append(row)
    rows = (
        {
            "id": name,
            "language": language,
            "passage": " ".join(sentence[language] for sentence in body[:4]),
            "questions": [headline[language]],
        }
        for name, (headline, *body) in stories.items()
        for language in ("en", "fr", "ja")
        if body
    )
    return ["--data", write_rows(work / "news.jsonl", rows)]


def reranked(data: Path, work: Path) -> list[Any]:
    """The order that the pipeline reads, against search alone."""
    sample = ["--languages", "de,zh", "--limit", 20, "--reranked", 72]
    return ["--data", data / "xquad", "--search", "default", *sample]


def mbert(data: Path, work: Path) -> list[Any]:
    """The paper's objective on an encoder that starts unaligned, at a size that a CPU can do."""
    rows = (row for row in read_rows(data / "triples/mlqa-dev.jsonl") if row["language"] == "zh")
    model = work / "models" / "mbert-aligned"
    recipe = [
        "--pool-weight",
        0,
        "--batch-size",
        16,
        "--learning-rate",
        5e-5,
        "--freeze-embeddings",
    ]
    tts_rag(
        "align", write_rows(work / "zh.jsonl", rows), "--encoder", MBERT, "--out", model, *recipe
    )
    return ["--data", data / "xquad", "--languages", "zh", "--baseline", MBERT, "--encoder", model]


def tts_rag(*arguments: Any) -> None:
    subprocess.run([sys.executable, "-m", "tts_rag.cli", *map(str, arguments)], check=True)


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def keep_figures(report: Path, name: str) -> None:
    """Keep the headline measures, each on one line."""

    def short(value: Any) -> Any:
        if isinstance(value, dict) and "low" in value:
            return "{value:.1%} ({low:.1%} to {high:.1%})".format(**value)
        return (
            {key: short(item) for key, item in value.items()} if isinstance(value, dict) else value
        )

    figures = json.loads(report.read_bytes())
    kept = {key: short(value) for key, value in figures.items() if value and key != "details"}
    Path(__file__).with_name(f"inclination-{name}.json").write_text(
        json.dumps(kept, indent=1) + "\n"
    )


def main() -> None:
    runs = {run.__name__: run for run in (xquad, pooled, news, reranked, mbert)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(runs)}; default: all")
    parser.add_argument("--out", type=Path, default=Path("reports/inclination"))
    given = parser.parse_args()
    if unknown := set(given.runs) - runs.keys():
        parser.error(f"there is no run {', '.join(unknown)}")
    given.out.mkdir(parents=True, exist_ok=True)
    for name in given.runs or runs:
        places = ["--out", given.out / name, "--cache", given.out / "vectors.sqlite"]
        tts_rag("eval", "inclination", *runs[name](given.data, given.out), *places)
        keep_figures(given.out / name / "inclination.json", name)


if __name__ == "__main__":
    main()
