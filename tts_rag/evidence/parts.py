"""The model-backed steps as protocols, and the records that pass between them.

Steps take a whole batch. An item that fails comes back as an error in its place.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from tts_rag.errors import TTSRagError
from tts_rag.journal import Journal
from tts_rag.records import Passage, Source, Stance
from tts_rag.scoring.table import Role


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    language: str


@dataclass(frozen=True, slots=True)
class Excerpt:
    """The passages of one source that bear on the question. Steps never read `source.text`."""

    source: Source
    passages: tuple[Passage, ...]
    language: str

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)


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
