"""The model-backed steps as protocols, and the records that pass between them.

Steps take a whole batch. An item that fails comes back as an error in its place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from tts_rag.errors import TTSRagError
from tts_rag.filing.editions import Edition
from tts_rag.filing.paths import is_document
from tts_rag.filing.scope import EVERYWHERE, Scope
from tts_rag.journal import Journal
from tts_rag.records import Passage, Source, Stance
from tts_rag.scoring.table import Flags, Integers, Role


class Form(StrEnum):
    """What a question asks for. It sets how large a claim is: a few words, a sentence, a list."""

    VALUE = "value"
    STEPS = "steps"
    SUMMARY = "summary"
    COMPARISON = "comparison"


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    language: str
    form: Form = Form.VALUE
    scope: Scope = EVERYWHERE
    document: str | None = None  # the id of the source that it asks to have summarised
    yes_no: bool = False
    queries: tuple[str, ...] = ()  # its topic or its sides, to search for in its place
    forms: tuple[Form, ...] = ()  # of each query, where an LLM made them the question's parts

    @property
    def part_forms(self) -> tuple[Form, ...]:
        return self.forms or (self.form,)


@dataclass(frozen=True, slots=True)
class Match:
    """How a passage bears on the question."""

    scope: Scope = EVERYWHERE
    rank: int | None = 0  # its place in the answer; None: it is read only to check the others
    relevance: float = 1.0  # the fitted chance that it answers
    promising: bool = True  # worth a reader's time; an LLM reads the rest too
    query: str | None = None  # the question in this passage's terms, if they differ
    computed: str | None = None  # the count or extreme that it bears out with its table's rows


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The passages of one source that bear on the question. Steps never read `source.text`."""

    source: Source
    passages: tuple[Passage, ...]
    language: str
    matches: tuple[Match, ...] = ()  # one for each passage, or none
    elsewhere: bool = False  # all that was found of it is about another scope
    edition: Edition | None = None

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    @property
    def matched(self) -> list[tuple[Passage, Match]]:
        matches = self.matches or (Match(),) * len(self.passages)
        return list(zip(self.passages, matches, strict=True))

    @property
    def is_outdated(self) -> bool:
        return bool(self.edition and self.edition.is_outdated)

    @property
    def is_document(self) -> bool:
        """A title, a heading or a path sets it apart from a bare snippet."""
        return any(is_document(self.source, passage) for passage in self.passages)

    @property
    def bearings(self) -> tuple[Match, ...]:
        """A document's `matches`, by a name that users' judges may read."""
        return tuple(match for _, match in self.matched) if self.is_document else ()


@dataclass(frozen=True, slots=True)
class Statement:
    """A claim as it was drafted."""

    text: str  # understandable on its own
    language: str
    role: Role = Role.ANSWER
    value: str | None = None  # the few words that answer, such as "1932", where they are known
    confidence: float = 1.0  # the chance that its source answers the question here
    quote: Passage | None = None  # the sentence that it was read from
    basis: str | None = None  # the text that it was drafted from
    negates: Statement | None = None  # set on a decoy
    scope: Scope = EVERYWHERE
    rank: int | None = 0  # of the passage that it comes from
    extracted: bool = False  # it was marked in its source, and no LLM worded it
    exactness: float = 1.0  # the chance that `value` is the answer, if its passage has one
    about: str = ""  # its source's words for which person, thing or case it means
    part: int = 0  # of the question

    @property
    def sentence(self) -> str:
        return self.quote.text if self.quote else self.text

    @property
    def bearing(self) -> Match:
        """Its `scope` and `rank`, by a name that users' judges may read."""
        return Match(self.scope, self.rank)


@dataclass(frozen=True, slots=True)
class Relations:
    """Between K claims, as (K, K). Claims that are neither are unrelated."""

    equal: Flags
    rivals: Flags


class Drafter(Protocol):
    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> Sequence[Sequence[Statement] | TTSRagError]:
        """Answer from each group alone, as atomic claims. No claims: the group does not answer."""


class Judge(Protocol):
    def judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        journal: Journal,
    ) -> Sequence[Sequence[Stance] | TTSRagError]:
        """Return each excerpt's stance on each claim, in order."""


class Relater(Protocol):
    def relate(
        self,
        question: Question,
        claims: Sequence[Statement],
        own: Flags,
        stances: Integers,
        journal: Journal,
    ) -> Relations:
        """`own` is (S, K): the source drafted the claim and supports it."""
