"""The model-backed steps as protocols, and the records that pass between them.

Steps take a whole batch. An item that fails comes back as an error in its place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

from tts_rag.errors import TTSRagError
from tts_rag.filing.paths import is_document
from tts_rag.filing.scope import EVERYWHERE, Scope
from tts_rag.journal import Journal
from tts_rag.records import Passage, Source, Stance
from tts_rag.scoring.table import Role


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


@dataclass(frozen=True, slots=True)
class Bearing:
    """How a passage bears on the question."""

    scope: Scope = EVERYWHERE
    rank: int | None = 0  # its place in the answer; None: it is read only to check the others


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The passages of one source that bear on the question. Steps never read `source.text`."""

    source: Source
    passages: tuple[Passage, ...]
    language: str
    bearings: tuple[Bearing, ...] = ()  # one for each passage; none for a bare snippet
    elsewhere: bool = False  # all that was found of it is about another scope

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)

    @property
    def is_document(self) -> bool:
        return any(is_document(self.source, passage) for passage in self.passages)


@dataclass(frozen=True, slots=True)
class Statement:
    """A claim as it was drafted."""

    text: str  # understandable on its own
    language: str
    role: Role = Role.ANSWER
    value: str | None = None  # the few words that answer, such as "1932", where they are known
    confidence: float = 1.0  # how sure the drafter is that its source says so
    quote: Passage | None = None  # the sentence that it was read from
    basis: str | None = None  # the text around that sentence, which tells what it is about
    negates: Statement | None = None  # set on a decoy
    bearing: Bearing | None = None  # of the passage that it comes from

    @property
    def sentence(self) -> str:
        return self.quote.text if self.quote else self.text

    @property
    def scope(self) -> Scope:
        bearing = (self.negates or self).bearing
        return bearing.scope if bearing else EVERYWHERE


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
