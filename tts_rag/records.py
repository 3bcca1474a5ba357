"""What goes into the pipeline and what comes out. Every record is frozen."""

from __future__ import annotations

import dataclasses
import datetime
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from tts_rag.errors import InputError
from tts_rag.hosts import publisher

# The ballot multiplies two weights, and their product must stay a float above 0.
_LEAST_TRUST, _MOST_TRUST = 1e-100, 1e100


class Stance(StrEnum):
    SUPPORT = "support"
    CONTRADICT = "contradict"
    ABSTAIN = "abstain"


class Status(StrEnum):
    CORROBORATED = "corroborated"
    UNCORROBORATED = "uncorroborated"
    DISPUTED = "disputed"
    UNANSWERED = "unanswered"


class Kind(StrEnum):
    """Why a source was kept or dropped."""

    SUPPORTED = "supported"
    UNOPPOSED = "unopposed"
    DISPUTED = "disputed"
    CONTRADICTED = "contradicted"
    LOW_SCORE = "low score"
    COPY = "copy"
    SUPERSEDED = "superseded"
    OFF_TOPIC = "off topic"
    NOT_JUDGED = "not judged"


@dataclass(frozen=True, slots=True)
class Source:
    """A document.

    `origin` is its publisher, whose pages share one vote: by default the registrable domain of
    `url`, else the id. `trust` weighs that vote: 3 counts as three voters and 0 never counts.
    `date` is a date or an ISO string such as "2024-03-01", "2024-03" or "2024".
    """

    id: str
    text: str
    origin: str | None = None
    title: str | None = None
    url: str | None = None
    date: datetime.date | str | None = None
    language: str | None = None
    trust: float = 1.0
    metadata: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.id, str) or not self.id.strip():
            raise InputError(f"A source has the id {self.id!r}. Give it a non-empty string.")
        for name in ("text", "origin", "title", "url", "language"):
            value = getattr(self, name)
            if not isinstance(value, str) and (value is not None or name == "text"):
                raise self._refusal(name, "a string")
        if not isinstance(self.trust, numbers.Real) or not 0 <= self.trust < math.inf:
            raise self._refusal("trust", "a number of 0 or more")
        trust = self.trust if isinstance(self.trust, int) else float(self.trust)  # not NumPy's
        object.__setattr__(self, "trust", trust and min(max(trust, _LEAST_TRUST), _MOST_TRUST))
        if not isinstance(self.metadata, Mapping):
            raise self._refusal("metadata", "a mapping")
        try:
            _read_day(self.date)
        except (TypeError, ValueError):
            raise self._refusal("date", "a date such as 2024-03-01") from None
        if not self.origin:
            object.__setattr__(self, "origin", (self.url and publisher(self.url)) or self.id)

    @property
    def day(self) -> datetime.date | None:
        """`date` as a date; a year or month stands for its first day."""
        return _read_day(self.date)

    def _refusal(self, name: str, wanted: str) -> InputError:
        found = repr(getattr(self, name))[:60]
        return InputError(f"Source {self.id!r} has the {name} {found}. Give {wanted}.")


@dataclass(frozen=True, slots=True)
class Passage:
    """Verbatim text of a source, and where it stands, such as "line 12"."""

    text: str
    location: str | None = None
    headings: tuple[str, ...] = ()  # of the sections that hold it, outermost first


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage found by a search. `source` holds its source's details and this passage's text."""

    source_id: str
    text: str
    score: float
    location: str | None
    source: Source = field(repr=False)
    headings: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Citation:
    marker: int
    source_id: str
    quote: str
    location: str | None = None
    title: str | None = None
    date: str | None = None  # its own source's, such as "2024-03-01" or "2019"
    url: str | None = None


@dataclass(frozen=True, slots=True)
class Claim:
    text: str
    stances: Mapping[str, Stance] = field(hash=False)  # by source id; only sources that were judged


@dataclass(frozen=True, slots=True)
class Verdict:
    source_id: str
    kept: bool
    score: float | None  # None: nothing to compare with
    kind: Kind
    reason: str


@dataclass(frozen=True, slots=True)
class Usage:
    llm_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Result:
    __slots__ = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain JSON types."""
        return dict(_plain(self))


@dataclass(frozen=True, slots=True)
class Selection(_Result):
    """Which sources to use and why, without an answer."""

    status: Status
    claims: tuple[Claim, ...]
    verdicts: tuple[Verdict, ...]
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()


@dataclass(frozen=True, slots=True)
class Answer(_Result):
    text: str
    status: Status
    citations: tuple[Citation, ...]
    claims: tuple[Claim, ...]
    verdicts: tuple[Verdict, ...]
    warnings: tuple[str, ...] = ()
    usage: Usage = Usage()
    confidence: float | None = None  # the fitted chance that the leading answer is right
    related: tuple[Citation, ...] = ()  # if unanswered: the nearest passages


def require_unique_ids(sources: Iterable[Source]) -> None:
    seen: set[str] = set()
    for source in sources:
        if source.id in seen:
            raise InputError(f"Two sources have the id {source.id!r}. Give each its own id.")
        seen.add(source.id)


def _read_day(date: datetime.date | str | None) -> datetime.date | None:
    if isinstance(date, datetime.datetime):
        return date.date()
    if date is None or isinstance(date, datetime.date):
        return date
    padded = date + {4: "-01-01", 7: "-01"}.get(len(date), "")
    return datetime.datetime.fromisoformat(padded).date()


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {item.name: _plain(getattr(value, item.name)) for item in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.value if isinstance(value, StrEnum) else value
