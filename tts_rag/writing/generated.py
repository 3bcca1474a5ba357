"""The final answer, written by an LLM from the kept sources and then checked."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import regex

from tts_rag.errors import LLMError, TTSRagError
from tts_rag.evidence.parts import Excerpt, Judge, Statement
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit, trimming_notice
from tts_rag.llm.chat import LLM, Message, Reply, Request
from tts_rag.llm.prompts import NO_ANSWER, SYSTEM, in_language, inert_line, source_block
from tts_rag.llm.replies import ask, read_prose
from tts_rag.records import Status
from tts_rag.settings import Settings
from tts_rag.writing.brief import UNANSWERED, Brief, Writer, Written
from tts_rag.writing.citations import check_citations, citable_passages, date_of
from tts_rag.writing.fidelity import find_fault
from tts_rag.writing.quoted import QuotingWriter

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
# Models like to list the sources again below their answer.
_SOURCE_LIST = regex.compile(r"(?P<answer>[^\[].*?)\n\n+(?:[^\n:]{1,20}:\S*\s+)?\[\d+\]", regex.S)


class GeneratedWriter:
    """Where the LLM's answer fails a check, the findings are quoted instead."""

    def __init__(self, llm: LLM, judge: Judge, settings: Settings) -> None:
        self._llm = llm
        self._judge = judge
        self._settings = settings
        self._fallback: Writer = QuotingWriter()

    def write(self, brief: Brief, journal: Journal) -> Written:
        passages = citable_passages(brief.excerpts)
        if not passages:
            return UNANSWERED
        [reply] = ask(self._llm, [self._request(brief, passages, journal)], journal)
        if isinstance(reply, LLMError):
            raise reply
        try:
            written = self._checked(brief, reply, passages, journal)
        except TTSRagError as error:
            if not brief.findings:
                raise
            return self._quote(brief, f"could not be checked ({str(error).rstrip('.')})", journal)
        if not brief.findings:
            return written or UNANSWERED
        if written is None:
            return self._quote(brief, "has no sentence that a kept passage supports", journal)
        if fault := find_fault(brief, written, self._judge, journal):
            return self._quote(brief, fault, journal)
        return written

    def _checked(
        self, brief: Brief, reply: Reply, passages: Sequence[Excerpt], journal: Journal
    ) -> Written | None:
        if listed := _SOURCE_LIST.match(reply.text):
            reply = Reply(listed["answer"])
        answer = read_prose(reply, brief.question.text, brief.question.language)
        if isinstance(answer, LLMError):
            raise answer
        if reply.cut_off and answer:
            journal.warn(
                "The answer was cut off, and lost its last sentence. Raise llm_max_tokens."
            )
        dated = brief.status == Status.DISPUTED
        return check_citations(brief.question, answer, passages, self._judge, journal, dated)

    def _quote(self, brief: Brief, fault: str, journal: Journal) -> Written:
        journal.warn(f"The LLM's answer {fault}, so the sources are quoted instead.")
        return self._fallback.write(brief, journal)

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

        fitted = fit(self._llm, self._settings, [passage.text for passage in passages], build)
        if isinstance(fitted, LLMError):
            return fitted
        request, shown = fitted
        for passage, text in zip(passages, shown, strict=True):
            if text != passage.text:
                journal.warn(trimming_notice(passage.source.id))
        return request


def _label(number: int, passage: Excerpt) -> str:
    date = date_of(passage)
    return f"[{number}] ({date}) " if date else f"[{number}] "


def _note(heading: str, claims: Iterable[Statement]) -> str:
    """Claims come from sources, so they are quoted as data too."""
    lines = dict.fromkeys(inert_line(claim.text)[:_LONGEST_NOTE] for claim in claims)
    return "\n".join((f"{heading}:", "<claims>", *lines, "</claims>\n\n")) if lines else ""
