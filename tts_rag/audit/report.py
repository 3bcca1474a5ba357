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


class ConflictKind(StrEnum):
    DISAGREEMENT = "current pages disagree"
    CHANGE = "changed between editions"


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
    superseded: bool = False  # its page is archived or has a later edition, and has no vote
    shares_vote_with: str | None = None  # the page of which it is a copy, or of the same origin


@dataclass(frozen=True, slots=True)
class Side:
    value: str | None  # None: the statements clash as a whole, as a denial does
    outcome: Ruling
    quotes: tuple[Quote, ...]
    voters: tuple[str, ...] = ()  # one origin for each independent vote of pages in force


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
    kind: ConflictKind = ConflictKind.DISAGREEMENT
    likeness: float | None = None  # of its statements apart from their values, up to 1
    confirmed: bool | None = None  # by the LLM; None: there is none, or it gave no verdict

    @property
    def to_fix(self) -> list[Fix]:
        """The fixes of pages that are in force."""
        old = {quote.source_id for side in self.sides for quote in side.quotes if quote.superseded}
        return [fix for fix in self.fixes if fix.source_id not in old]

    @property
    def heading(self) -> str:
        """The pages to work on, or else the one that changed."""
        pages = list(dict.fromkeys(fix.source_id for fix in self.to_fix))
        if not pages:
            return f"Changed in {self.sides[0].quotes[0].source_id}"
        more = f" and {len(pages) - 2} more" * (len(pages) > 2)
        action = "Check" if self.ruling == Ruling.UNDECIDED else "Fix"
        return f"{action} {(', ' if more else ' and ').join(pages[:2])}{more}"


@dataclass(frozen=True, slots=True)
class OriginRecord:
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
    conflicts: tuple[Conflict, ...]  # disagreements before changes, and the surest first
    origins: tuple[OriginRecord, ...]  # worst first
    questions: tuple[Asked, ...] = ()
    warnings: tuple[str, ...] = ()
    dismissed: tuple[Conflict, ...] = ()  # found by the local models, and denied by the LLM
    seeded: int = 0  # facts given to the track record

    def pages_to_fix(self) -> dict[str, list[tuple[int, Fix]]]:
        """Each page's fixes with their conflicts' numbers. Those with most sure fixes first."""
        pages: dict[str, list[tuple[int, Fix]]] = {}
        for number, conflict in enumerate(self.conflicts, start=1):
            for fix in conflict.to_fix:
                pages.setdefault(fix.source_id, []).append((number, fix))
        sure = {page: sum(f.why != Ruling.UNDECIDED for _, f in pages[page]) for page in pages}
        return {page: pages[page] for page in sorted(pages, key=lambda page: (-sure[page], page))}

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)
