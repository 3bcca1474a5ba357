"""The model work done for each query, saved so that any rule can be scored without a model."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson
from pydantic import TypeAdapter

from tts_rag.errors import InputError
from tts_rag.evaluation.cases import Query
from tts_rag.ingest.jsonl import read_rows
from tts_rag.records import Answer, Usage
from tts_rag.voting.evidence import Evidence


@dataclass(frozen=True, slots=True)
class Effort:
    """What a step took, and how it went."""

    seconds: float = 0.0
    usage: Usage = field(default_factory=Usage)
    warnings: tuple[str, ...] = ()
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Reading:
    """Where a step failed, its result is None and its effort holds the error."""

    unfiltered: Answer | None
    unfiltered_effort: Effort
    evidence: Evidence | None
    evidence_effort: Effort
    plain_rag: Answer | None = None  # only with an LLM
    plain_rag_effort: Effort | None = None

    @classmethod
    def failed(cls, error: str) -> Reading:
        return cls(None, Effort(error=error), None, Effort(error=error))


_ANSWER: TypeAdapter[Answer | None] = TypeAdapter(Answer | None)
_EFFORT = TypeAdapter(Effort)


class StanceWriter:
    """Appends as the run goes, so that an interrupted run loses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.written = 0

    def save(self, query: Query, reading: Reading) -> None:
        if reading.evidence is None:  # so a run against a dead server spares the last good file
            return
        row = {
            "key": _key(query),
            "unfiltered": reading.unfiltered and reading.unfiltered.to_dict(),
            "unfiltered_effort": reading.unfiltered_effort,
            "evidence": reading.evidence.to_dict(),
            "evidence_effort": reading.evidence_effort,
            "plain_rag": reading.plain_rag and reading.plain_rag.to_dict(),
            "plain_rag_effort": reading.plain_rag_effort,
        }
        try:
            with self.path.open("ab" if self.written else "wb") as file:
                file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        except OSError as error:
            raise InputError(
                f"Cannot write {self.path}: {error.strerror}. Give another folder as --out."
            ) from None
        self.written += 1


class SavedStances:
    """Found by question and sources, so answers and labels can be corrected afterwards."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._readings = dict(self._parse(line, row) for line, row in read_rows(path))

    @property
    def has_plain_rag(self) -> bool:
        return any(reading.plain_rag_effort for reading in self._readings.values())

    def find(self, query: Query) -> Reading:
        return self._readings.get(_key(query)) or Reading.failed(
            f"{self.path} has no stances for this question and these sources. "
            "Run once without --stances."
        )

    def _parse(self, line: int, row: dict[str, Any] | InputError) -> tuple[str, Reading]:
        if isinstance(row, InputError):
            raise row
        try:
            return str(row["key"]), Reading(
                _ANSWER.validate_python(row["unfiltered"]),
                _EFFORT.validate_python(row["unfiltered_effort"]),
                Evidence.from_dict(row["evidence"]),
                _EFFORT.validate_python(row["evidence_effort"]),
                _ANSWER.validate_python(row.get("plain_rag")),
                _EFFORT.validate_python(own) if (own := row.get("plain_rag_effort")) else None,
            )
        except (AttributeError, KeyError, TypeError, ValueError):
            raise InputError(
                f"{self.path}, line {line}: not stances saved by this version. "
                "Give the .stances.jsonl file of an earlier run, or run without --stances."
            ) from None


def _key(query: Query) -> str:
    return hashlib.sha256(orjson.dumps(query)).hexdigest()[:24]
