"""What a writer is given and what it returns. A dropped source is never in a brief."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Protocol

from tts_rag.filing.scope import Scope
from tts_rag.journal import Journal
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Citation, Status


@dataclass(frozen=True, slots=True)
class Witness:
    """A kept source that backs a finding, with its own wording of it where it drafted one."""

    excerpt: Excerpt
    statement: Statement


@dataclass(frozen=True, slots=True)
class Finding:
    """An answer that stands after the ballot."""

    witnesses: tuple[Witness, ...]  # firmest first
    disputed: bool  # a rival finding stands too
    matter: int = 0  # the same for the sides of one dispute
    of_a_year: bool = False  # the question sets years side by side

    @property
    def scope(self) -> Scope:
        return reduce(Scope.__or__, (witness.statement.scope for witness in self.witnesses))


@dataclass(frozen=True, slots=True)
class Brief:
    question: Question
    excerpts: tuple[Excerpt, ...]  # kept sources, copies left out
    status: Status | None  # None: filtering is off, so nothing was judged
    findings: tuple[Finding, ...] = ()
    rejected: tuple[Statement, ...] = ()  # outvoted claims, which a kept source may also hold
    earlier: tuple[Witness, ...] = ()  # what superseded editions said instead
    confidence: float | None = None

    @property
    def is_outdated(self) -> bool:
        excerpts = [w.excerpt for finding in self.findings for w in finding.witnesses]
        superseded = all(each.edition and each.edition.superseded for each in excerpts)
        return bool(excerpts and self.status) and superseded


@dataclass(frozen=True, slots=True)
class Written:
    text: str
    citations: tuple[Citation, ...]
    answered: bool = True  # False: the text only says that the sources do not tell


class Writer(Protocol):
    def write(self, brief: Brief, journal: Journal) -> Written:
        """Answer from the brief alone, with every marker in the text checked."""


ONLY_SUPERSEDED = "Only a superseded page answers."
DISAGREE = "The sources disagree."
UNANSWERED = Written("The sources do not answer this question.", (), answered=False)
