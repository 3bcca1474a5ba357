"""The runs behind docs/audit.md. Their figures go to eval/audit.json.

python eval/audit.py DATA [drive] [pairs] [xquad] [growth] [--held-out]

DATA holds xquad/xquad.*.json. Without --held-out the drive's held-out conflicts are neither scored
nor shown, and a report that matches one is left out of the count.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tts_rag import Index, Settings, Source
from tts_rag.audit.comparing import Comparer
from tts_rag.audit.report import Conflict, Report, Ruling, Side
from tts_rag.audit.run import audit_index, find_links
from tts_rag.audit.sentences import Sentence, sentences_of
from tts_rag.models.toolkit import Toolkit
from tts_rag.records import Passage

HERE = Path(__file__).parent
LANGUAGES = ("en", "de", "es")
ARTICLES = 48

Label = dict[str, Any]


def drive(options: argparse.Namespace) -> dict[str, Any]:
    report = audited([HERE / "drive" / "files"])
    lines = (HERE / "drive" / "conflicts.jsonl").read_text(encoding="utf-8").splitlines()
    labels = list(map(json.loads, lines))
    result = dataclasses.asdict(report.coverage)
    false = [c for c in report.conflicts if not any(finds(c, label) for label in labels)]
    for held_out in (False, True) if options.held_out else (False,):
        chosen = [label for label in labels if label["held_out"] == held_out]
        found = {x["id"]: [c for c in report.conflicts if finds(c, x)] for x in chosen}
        settled = [
            labelled_sides(conflict.sides[0], label) == {0}
            for label in chosen
            for conflict in found[label["id"]][:1]
            if conflict.ruling != Ruling.UNDECIDED
        ]
        result["held out" if held_out else "tuning"] = {
            "conflicts": len(chosen),
            "found": sum(map(bool, found.values())),
            "missed": [name for name, reports in found.items() if not reports],
            "reports": len({conflict for reports in found.values() for conflict in reports}),
            "settled": len(settled),
            "settled for the right side": sum(settled),
        }
    return result | {"false reports": [describe(conflict, quoted=True) for conflict in false]}


def pairs(_: argparse.Namespace) -> dict[str, Any]:
    """Harder pairs than the drive's, each compared alone."""
    toolkit, outcomes = Toolkit(Settings()), Counter[str]()
    for label, sentences in read_pairs():
        clashes = any(not link.agrees for link in find_links(sentences, Comparer(toolkit)))
        outcomes["clashing" if label == "clash" else "others"] += 1
        outcomes["found" if label == "clash" else "false alarms"] += clashes
    return dict(outcomes)


def xquad(options: argparse.Namespace) -> dict[str, Any]:
    """Nothing is planted, so every report counts as false."""
    report = audited(paragraphs(options.data, ARTICLES))
    reports = [describe(conflict, quoted=False) for conflict in report.conflicts]
    return dataclasses.asdict(report.coverage) | {"reports": reports}


def growth(options: argparse.Namespace) -> list[dict[str, int]]:
    """Parts of the corpus that `xquad` audits whole."""
    parts = (paragraphs(options.data, ARTICLES // share) for share in (8, 4, 2))
    return [dataclasses.asdict(audited(part).coverage) for part in parts]


def audited(inputs: list[Any]) -> Report:
    with Index.build(inputs, settings=Settings()) as index:
        return audit_index(index, Settings())


def finds(conflict: Conflict, label: Label) -> bool:
    """Whether two of the report's sides are two of the label's, by file and by value."""
    sides = [labelled_sides(side, label) for side in conflict.sides]
    return sum(map(bool, sides)) > 1 and len(set().union(*sides)) > 1


def labelled_sides(side: Side, label: Label) -> set[int]:
    return {
        number
        for number, labelled in enumerate(label["sides"])
        for quote in side.quotes
        for value in labelled["values"]
        if quote.source_id.partition("/")[2].partition("#")[0] in labelled["files"]
        and value in " ".join(quote.quote.split())
        and (not quote.value or value in quote.value or quote.value in value)
    }


def describe(conflict: Conflict, quoted: bool) -> list[str]:
    first = (side.quotes[0] for side in conflict.sides)
    return [f"{q.source_id}: {q.quote if quoted else q.value or '(the wording)'}" for q in first]


def read_pairs() -> Iterator[tuple[str, list[Sentence]]]:
    text = (HERE / "audit-pairs.txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    for label, *sides in zip(lines[::3], lines[1::3], lines[2::3], strict=True):
        sentences = []
        for name, side in zip("ab", sides, strict=True):
            language, trail, statement = side.split(" | ")
            title, *headings = trail.split(" > ")
            passage = Passage(statement, headings=tuple(headings))
            sentences += sentences_of(Source(name, "", title=title), passage, language)
        yield label, sentences


def paragraphs(data: Path, articles: int) -> list[Source]:
    return [
        Source(f"{language}-{number}-{place}", paragraph["context"])
        for language in LANGUAGES
        for number, article in enumerate(
            json.loads((data / "xquad" / f"xquad.{language}.json").read_bytes())["data"][:articles]
        )
        for place, paragraph in enumerate(article["paragraphs"])
    ]


def main() -> None:
    runs = {run.__name__: run for run in (drive, pairs, xquad, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(runs)}; default: all")
    parser.add_argument("--held-out", action="store_true")
    options = parser.parse_args()
    if unknown := set(options.runs) - runs.keys():
        parser.error(f"there is no run {', '.join(unknown)}")
    path = HERE / "audit.json"
    results = json.loads(path.read_bytes()) if path.exists() else {}
    for name in options.runs or runs:
        results[name] = runs[name](options)
        print(name, json.dumps(results[name], ensure_ascii=False, indent=2))
        path.write_text(json.dumps(results, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
