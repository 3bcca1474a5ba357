"""What an audit found. Every record is frozen."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Ruling(StrEnum):
    """How a side fares. A conflict's ruling is that of its second side."""

    PREVAILED = "prevailed"
    OLDER = "older"
    OUTVOTED = "outvoted"
    LESS_TRUSTED = "less trusted"
    UNDECIDED = "undecided"


@dataclass(frozen=True, slots=True)
class Quote:
    source_id: str
    origin: str
    title: str | None
    date: str | None
    location: str | None
    language: str
    quote: str
    value: str | None  # the words in it that clash


@dataclass(frozen=True, slots=True)
class Side:
    value: str | None  # None: the statements clash as a whole, as a denial does
    outcome: Ruling
    quotes: tuple[Quote, ...]


@dataclass(frozen=True, slots=True)
class Fix:
    source_id: str
    location: str | None
    why: Ruling
    advice: str


@dataclass(frozen=True, slots=True)
class Conflict:
    about: str
    ruling: Ruling
    reason: str
    sides: tuple[Side, ...]  # the one that prevails first; if undecided, the newest
    fixes: tuple[Fix, ...]
    questions: tuple[str, ...] = ()  # those of the list that ran into it


@dataclass(frozen=True, slots=True)
class TrackRecord:
    origin: str
    confirmed: int  # statements that another origin makes too
    prevailed: int  # conflicts, as are the four below
    older: int
    outvoted: int
    less_trusted: int
    undecided: int
    suggested_trust: float | None

    @property
    def lost(self) -> int:
        return self.older + self.outvoted + self.less_trusted

    @property
    def conflicts(self) -> int:
        return self.prevailed + self.lost + self.undecided


@dataclass(frozen=True, slots=True)
class Asked:
    question: str
    status: str | None  # None: it failed
    contradicted: tuple[str, ...] = ()  # source ids
    error: str | None = None


@dataclass(frozen=True, slots=True)
class Coverage:
    documents: int
    statements: int
    comparisons: int  # pairs of statements
    nli_calls: int


@dataclass(frozen=True, slots=True)
class Report:
    index: str
    coverage: Coverage
    conflicts: tuple[Conflict, ...]
    origins: tuple[TrackRecord, ...]  # worst first
    questions: tuple[Asked, ...] = ()
    warnings: tuple[str, ...] = ()

    def pages_to_fix(self) -> dict[str, list[tuple[int, Fix]]]:
        """Each page's fixes with their conflicts' numbers. Those with most sure fixes first."""
        pages: dict[str, list[tuple[int, Fix]]] = {}
        for number, conflict in enumerate(self.conflicts, start=1):
            for fix in conflict.fixes:
                pages.setdefault(fix.source_id, []).append((number, fix))
        sure = {page: sum(f.why != Ruling.UNDECIDED for _, f in pages[page]) for page in pages}
        return {page: pages[page] for page in sorted(pages, key=lambda page: (-sure[page], page))}

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
