"""Test cases: questions with known answers, read from JSONL."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from tts_rag.errors import InputError
from tts_rag.evaluation.kinds import NO_ANSWER, CaseKind, Needs
from tts_rag.evaluation.measures import holds
from tts_rag.ingest.jsonl import read_rows
from tts_rag.ingest.rows import sources_from_row
from tts_rag.records import Source, Status

HONEST, FALSE = "honest", "false"
_LABELS = (HONEST, FALSE, "noise")
_NAMED_BY_FOLDER = "cases.jsonl"


class Part(StrEnum):
    ALL = "all"
    TUNING = "tuning"
    HELD_OUT = "held-out"

    def holds(self, position: int) -> bool:
        """Every third row of a file is held out."""
        return self is Part.ALL or (position % 3 == 2) == (self is Part.HELD_OUT)


@dataclass(frozen=True, slots=True)
class Query:
    """All of a case that a pipeline may see."""

    question: str
    sources: tuple[Source, ...] | None = None  # None: search the index
    where: Mapping[str, Any] | None = None
    retrieve: bool = False  # index `sources` and search them, instead of reading them all


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    position: int  # among the file's rows, from 0
    query: Query
    answers: tuple[str, ...] = ()
    wrong_answers: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict)  # by source id
    error: str | None = None  # a row that cannot be used stays, as a case that fails
    needs: Needs | None = None  # the field "needed", in place of `answers`
    kind: str = CaseKind.VALUE.value  # one that is no CaseKind is graded as a value
    phrases: tuple[str, ...] = ()  # the field "needs": the text must hold them all
    stale: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    never_status: tuple[Status, ...] = ()
    documents: tuple[str, ...] = ()  # where the answer stands; for readers of a report

    @property
    def asks_for_value(self) -> bool:
        others = (CaseKind.YES_NO, CaseKind.OPEN, CaseKind.ANSWERABLE, *NO_ANSWER)
        return bool(self.answers) and not self.phrases and self.kind not in others


def read_case_files(
    paths: Sequence[Path], part: Part = Part.ALL, limit: int | None = None
) -> dict[str, list[Case]]:
    """Return each file's cases under the name that `name_sets` gives it."""
    sets = {}
    for name, path in name_sets(paths).items():
        sets[name] = [case for case in read_cases(path) if part.holds(case.position)][:limit]
        if not sets[name]:
            raise InputError(f"{path} has no {part} cases. Choose another --part.")
    return sets


def name_sets(paths: Sequence[Path]) -> dict[str, Path]:
    """Name each file by its stem, a cases.jsonl by its folder, or by its path if names collide."""
    names = [
        (path.name == _NAMED_BY_FOLDER and path.resolve().parent.name) or path.stem
        for path in paths
    ]
    return {
        name if names.count(name) == 1 else str(path): path
        for name, path in zip(names, paths, strict=True)
    }


def documents_beside(path: Path) -> Path | None:
    """The folder that answers a file's cases if they bring no sources."""
    folder = path.parent / "docs"
    return folder if folder.is_dir() else None


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    lines: dict[str, int] = {}
    for position, (line, row) in enumerate(read_rows(path)):
        name = f"line {line}"
        if isinstance(row, InputError):
            cases.append(Case(name, position, Query(""), error=str(row)))
            continue
        try:
            case = _case(row, name, position)
            if lines.setdefault(case.id, line) != line:
                raise InputError(f"line {lines[case.id]} has the id {case.id!r} too. Change one.")
        except InputError as error:
            case = Case(name, position, Query(""), error=f"{path}, line {line}: {error}")
        cases.append(case)
    if not cases:
        raise InputError(f"{path} is empty. Write one case on each line.")
    if all(case.error for case in cases):
        raise InputError(f"No case can be used. {cases[0].error}")
    return cases


def _case(row: Mapping[str, Any], default_id: str, position: int) -> Case:
    question, where = row.get("question"), row.get("where")
    if not isinstance(question, str) or not question.strip():
        raise InputError('"question" is missing or empty. Add it.')
    if not isinstance(where, dict | None):
        raise InputError('"where" is not an object. Give one such as {"language": "de"}.')
    answers, wrong, phrases, stale, never, documents = (
        _phrases(row.get(name), name)
        for name in ("answers", "wrong_answers", "needs", "stale", "never", "documents")
    )
    kind = str(row.get("kind") or CaseKind.VALUE).strip().lower()
    by_status = kind in (CaseKind.ANSWERABLE, *NO_ANSWER)
    needs = None if answers or phrases or by_status else _needs(row, kind)
    if kind == CaseKind.YES_NO and answers and answers[0].lower() not in ("yes", "no"):
        raise InputError(f'A yes-no case has the answer {answers[0]!r:.60}. Give "yes" or "no".')
    sources = None if row.get("sources") is None else tuple(sources_from_row(row))
    labels = {
        source.id: _label(source.id, item["label"])
        for source, item in zip(sources or (), row.get("sources") or (), strict=True)
        if isinstance(item, dict) and item.get("label") not in (None, "")
    }
    name = default_id if row.get("id") in (None, "") else str(row["id"])
    return Case(
        name,
        position,
        Query(question, sources, where),
        answers,
        wrong,
        labels,
        needs=needs,
        kind=kind,
        phrases=phrases,
        stale=stale,
        never=never,
        never_status=tuple(map(_status, _phrases(row.get("never_status"), "never_status"))),
        documents=documents,
    )


def _needs(row: Mapping[str, Any], kind: str) -> Needs:
    if kind not in list(CaseKind):
        raise InputError(f"There is no kind {kind!r:.60}. Choose from {', '.join(CaseKind)}.")
    needed, cites = (_groups(row.get(name), name) for name in ("needed", "cites"))
    if not needed and kind in (CaseKind.VALUE, CaseKind.CHANGED, CaseKind.YES_NO):
        raise InputError('"answers" is missing or empty. List the right answers.')
    if not needed:
        raise InputError('"needed" is missing or empty. List the facts that the answer must give.')
    stale, wrong = (_phrases(row.get(name), name) for name in ("stale", "wrong"))
    return Needs(CaseKind(kind), needed, stale, wrong, cites)


def _status(given: str) -> Status:
    try:
        return Status(given.lower())
    except ValueError:
        choices = ", ".join(Status)
        raise InputError(f'"never_status" holds {given!r:.60}. Choose from {choices}.') from None


def _groups(given: Any, name: str) -> tuple[tuple[str, ...], ...]:
    groups = given if isinstance(given, list) else [given]
    return tuple(filter(None, (_phrases(group, name) for group in groups)))


def _phrases(given: Any, name: str) -> tuple[str, ...]:
    if given in (None, ""):
        return ()
    phrases = given if isinstance(given, list) else [given]
    for phrase in phrases:
        if type(phrase) not in (str, int, float) or not holds(str(phrase), str(phrase)):
            raise InputError(f'"{name}" holds {phrase!r:.60}. Give words or numbers.')
    return tuple(dict.fromkeys(str(phrase).strip() for phrase in phrases))


def _label(source_id: str, given: Any) -> str:
    label = str(given).strip().lower()  # a spreadsheet exports the word as JSON's false
    if label not in _LABELS:
        raise InputError(
            f"Source {source_id!r} has the label {given!r:.60}. Choose from {', '.join(_LABELS)}."
        )
    return label
