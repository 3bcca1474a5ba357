"""The final answer, written by an LLM from the kept sources and then checked."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Sequence

from tts_rag.errors import LLMError
from tts_rag.evidence.parts import Excerpt, Judge, Statement
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit_sources
from tts_rag.llm.chat import LLM, Message, Request
from tts_rag.llm.prompts import NO_ANSWER, SYSTEM, in_language, inert_line, source_block
from tts_rag.llm.replies import ask_live
from tts_rag.records import Status
from tts_rag.settings import Settings
from tts_rag.writing.brief import UNANSWERED, Brief, Written
from tts_rag.writing.citations import citable_passages, date_of
from tts_rag.writing.proofreading import Proofreader, Unfit
from tts_rag.writing.quoted import QuotingWriter
from tts_rag.writing.unfolding import Unfolding

_TASK = """\
{sources}

{notes}Answer from the sources alone, in as few short, full sentences as will do, {language}. \
End each sentence with the number of its source, like [1]. {closing}

Question: {question}"""
_DISPUTE = (
    "The sources disagree. Give each side a sentence of its own, with its source's date, "
    "if it has one, in round brackets at the end. Take no side, and write no introduction."
)
_LONGEST_NOTE = 200
_WITNESSES_READ = 3  # for each finding


class GeneratedWriter:
    """Where the LLM's answer fails a check, the findings are quoted instead."""

    def __init__(self, llm: LLM, judge: Judge, settings: Settings) -> None:
        self._llm = llm
        self._judge = judge
        self._settings = settings

    def write(self, brief: Brief, journal: Journal) -> Written:
        passages = citable_passages(_needed(brief))
        if not passages:
            return UNANSWERED
        request = self._request(brief, passages, journal)
        if isinstance(request, LLMError):
            raise request
        proofreader = Proofreader(brief, passages, self._judge, journal)
        try:
            with contextlib.closing(ask_live(self._llm, request, journal)) as events:
                return proofreader.read(Unfolding(events, brief.question))
        except Unfit as fault:
            if not brief.findings:
                return UNANSWERED
            journal.warn(f"The LLM's answer {fault}, so the sources are quoted instead.")
            return QuotingWriter().write(brief, journal)

    def _request(
        self, brief: Brief, passages: Sequence[Excerpt], journal: Journal
    ) -> Request | LLMError:
        if brief.status == Status.DISPUTED:
            closing = _DISPUTE
        else:
            closing = "" if brief.findings else f"If they do not tell, write only: {NO_ANSWER}"
        findings = (finding.witnesses[0].statement for finding in brief.findings)
        notes = _note("Give these findings", findings)
        notes += _note("Leave out these rejected claims", brief.rejected)

        def build(texts: Sequence[str]) -> Request:
            blocks = [
                source_block(text, passage.source.title, _label(number, passage))
                for number, (passage, text) in enumerate(zip(passages, texts, strict=True), 1)
            ]
            task = _TASK.format(
                sources="\n".join(blocks),
                notes=notes,
                language=in_language(brief.question.language),
                closing=closing,
                question=inert_line(brief.question.text),
            )
            return Request((SYSTEM, Message("user", task)), self._settings.llm_max_tokens)

        texts = [(passage.source.id, passage.text) for passage in passages]
        return fit_sources(self._llm, self._settings, texts, build, journal)


def _needed(brief: Brief) -> list[Excerpt]:
    """The best witnesses of each finding. One more that says the same adds only tokens."""
    if not brief.findings:
        return list(brief.excerpts)
    chosen: set[str] = set()
    for finding in brief.findings:
        backers = {witness.excerpt.source.id for witness in finding.witnesses}
        sources = [excerpt.source for excerpt in brief.excerpts if excerpt.source.id in backers]
        if finding.disputed:  # a side carries its latest date
            sources.sort(key=lambda source: str(source.day or ""), reverse=True)
        else:
            sources.sort(key=lambda source: (source.id not in chosen, -source.trust))
        chosen.update(source.id for source in sources[:_WITNESSES_READ])
    witnesses = {w.excerpt.source.id for finding in brief.findings for w in finding.witnesses}
    return [e for e in brief.excerpts if e.source.id in chosen or e.source.id not in witnesses]


def _label(number: int, passage: Excerpt) -> str:
    date = date_of(passage)
    return f"[{number}] ({date}) " if date else f"[{number}] "


def _note(heading: str, claims: Iterable[Statement]) -> str:
    """Claims come from sources, so they are quoted as data too."""
    lines = dict.fromkeys(inert_line(claim.text)[:_LONGEST_NOTE] for claim in claims)
    return "\n".join((f"{heading}:", "<claims>", *lines, "</claims>\n\n")) if lines else ""
