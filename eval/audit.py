"""The runs behind docs/audit.md. Their figures go to eval/audit.json.

python eval/audit.py DATA [handbook] [drive] [pairs] [xquad] [growth]

DATA holds xquad/ and real/dev/.
"""

from __future__ import annotations

import argparse
import dataclasses
import json
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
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

Label = dict[str, Any]


def handbook(data: Path) -> dict[str, Any]:
    folder = data / "real" / "dev" / "handbook"
    report = audited([folder / "docs"])
    changed = [case for case in read_lines(folder / "cases.jsonl") if case["kind"] == "changed"]
    return dataclasses.asdict(report.coverage) | {
        "reports": Counter(conflict.kind for conflict in report.conflicts),
        "changed values": len(changed),
        "missed": [x["id"] for x in changed if not any(shows(c, x) for c in report.conflicts)],
        "rulings for an archived page": sum(
            "/archive-" in c.sides[0].quotes[0].source_id for c in report.conflicts
        ),
    }


def drive(_: Path) -> dict[str, Any]:
    report = audited([HERE / "drive" / "files"])
    labels = read_lines(HERE / "drive" / "conflicts.jsonl")
    found = {x["id"]: [c for c in report.conflicts if finds(c, x)] for x in labels}
    settled = [
        labelled_sides(conflict.sides[0], label) == {0}
        for label in labels
        for conflict in found[label["id"]][:1]
        if conflict.ruling != Ruling.UNDECIDED
    ]
    false = [c for c in report.conflicts if not any(finds(c, label) for label in labels)]
    return dataclasses.asdict(report.coverage) | {
        "conflicts": len(labels),
        "missed": [name for name, reports in found.items() if not reports],
        "settled": len(settled),
        "settled for the right side": sum(settled),
        "reports": len(report.conflicts),
        "false reports": list(map(describe, false)),
    }


def pairs(_: Path) -> dict[str, Any]:
    """Harder pairs than the drive's, each compared alone."""
    toolkit, outcomes = Toolkit(Settings()), Counter[str]()
    for label, sentences in read_pairs():
        clashes = any(not link.agrees for link in find_links(sentences, Comparer(toolkit)))
        outcomes["clashing" if label == "clash" else "others"] += 1
        outcomes["found" if label == "clash" else "false alarms"] += clashes
    return dict(outcomes)


def xquad(data: Path) -> dict[str, Any]:
    """Nothing is planted, so every report counts as false."""
    report = audited(paragraphs(data))
    return dataclasses.asdict(report.coverage) | {"reports": list(map(describe, report.conflicts))}


def growth(data: Path) -> list[dict[str, Any]]:
    """Two tenths of the AWS manuals, with pages of every size, and then all of them."""
    pages = (data / "real" / "dev" / "aws" / "docs").rglob("*.md")
    files = sorted(pages, key=lambda path: (path.stat().st_size, path))
    # A process for each, so that none profits from the models' caches.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return list(pool.map(timed, (files[4::10], files[5::10], files)))


def timed(files: list[Path]) -> dict[str, Any]:
    toolkit = Toolkit(Settings())
    toolkit.embed(["Load"]), toolkit.infer("the", "models"), toolkit.relevance("first", ["."])
    with Index.build(files, settings=Settings()) as index:
        start = time.process_time()
        report = audit_index(index, Settings())
        figures = {"CPU seconds": round(time.process_time() - start, 1)}
    return dataclasses.asdict(report.coverage) | figures | {"reports": len(report.conflicts)}


def audited(inputs: list[Any]) -> Report:
    with Index.build(inputs, settings=Settings()) as index:
        return audit_index(index, Settings())


def read_lines(path: Path) -> list[Label]:
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def shows(conflict: Conflict, case: Label) -> bool:
    """Whether the report marks the stale value, and quotes the current one against it."""
    now, *earlier = (side.quotes for side in conflict.sides)
    said = " ".join(word for quote in now for word in quote.quote.split())
    return any(answer in said for answer in case["answers"]) and any(
        quote.value and quote.value in stale and stale in quote.quote
        for quotes in earlier
        for quote in quotes
        for stale in case["stale"]
    )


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


def describe(conflict: Conflict) -> list[str]:
    first = (side.quotes[0] for side in conflict.sides)
    return [f"{q.source_id}: {q.value or '(the wording)'}" for q in first]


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


def paragraphs(data: Path) -> list[Source]:
    return [
        Source(f"{language}-{number}-{place}", paragraph["context"])
        for language in LANGUAGES
        for number, article in enumerate(
            json.loads((data / "xquad" / f"xquad.{language}.json").read_bytes())["data"]
        )
        for place, paragraph in enumerate(article["paragraphs"])
    ]


def main() -> None:
    runs = {run.__name__: run for run in (handbook, drive, pairs, xquad, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("runs", nargs="*", help=f"of {', '.join(runs)}; default: all")
    options = parser.parse_args()
    if unknown := set(options.runs) - runs.keys():
        parser.error(f"there is no run {', '.join(unknown)}")
    path = HERE / "audit.json"
    results = json.loads(path.read_bytes()) if path.exists() else {}
    for name in options.runs or runs:
        results[name] = runs[name](options.data)
        print(name, json.dumps(results[name], ensure_ascii=False, indent=2))
        path.write_text(json.dumps(results, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
