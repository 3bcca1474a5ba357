"""Deciding, sentence by sentence, what of an LLM's answer the user gets to see.

Nothing is shown until the answer so far could stand by itself, because up to then it may still
be replaced by quotes. From then on each sentence is shown as soon as it has passed its checks.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from tts_rag.errors import LLMError, TTSRagError
from tts_rag.journal import Journal
from tts_rag.llm.chat import Reply
from tts_rag.llm.replies import read_prose
from tts_rag.parts import Judge
from tts_rag.writing.assignment import is_extract
from tts_rag.writing.brief import Brief, Written
from tts_rag.writing.citations import Citable, CitationChecker
from tts_rag.writing.coverage import completed
from tts_rag.writing.fidelity import fault_of, missing_findings, repeats_rejected
from tts_rag.writing.markers import Sentence
from tts_rag.writing.unfolding import Unfolding


class Unfit(Exception):
    """The answer cannot be used, and none of it was shown. The message ends "The answer …"."""


class Proofreader:
    """Reads one answer."""

    def __init__(
        self, brief: Brief, passages: Sequence[Citable], judge: Judge, journal: Journal
    ) -> None:
        self._brief = brief
        self._judge = judge
        self._journal = journal
        self._citations = CitationChecker(brief, passages, judge, journal)
        self._kept: list[Sentence] = []
        self._notes: list[str] = []
        self._shown = False

    def read(self, reply: Unfolding) -> Written:
        try:
            start_over = self._follow(reply)
            if start_over:
                self._kept, self._notes = [], []
            rest = reply.rest(start_over)
            with self._checking():
                self._add(self._finished(rest))
                return self._concluded()
        except Unfit:
            reply.rest()  # so that its tokens are counted
            raise
        finally:
            for note in self._notes:
                self._journal.warn(note)

    def _follow(self, reply: Unfolding) -> bool:
        """Check sentences as they come. Return True if the reply must be read whole instead."""
        for sentence in reply.sentences():
            before = len(self._kept)
            with self._checking():
                self._add(self._finished(Reply(sentence)))
                # A bad start may be thinking, whose closing tag is yet to come.
                if len(self._kept) == before and not self._shown:
                    return True
                written = self._citations.assemble(self._kept)
                self._shown = self._shown or self._stands(written)
            if self._shown and self._journal.listener:
                self._journal.listener(written.text)
        return False

    def _finished(self, reply: Reply) -> str:
        question = self._brief.question
        text = read_prose(reply, question.text, question.language)
        if isinstance(text, LLMError) and not self._kept:
            raise text
        if reply.cut_off and text:
            self._notes.append(
                "The answer was cut off, and lost its last sentence. Raise llm_max_tokens."
            )
        return text if isinstance(text, str) else ""

    def _add(self, text: str) -> None:
        sentences = self._citations.supported(text, self._notes)
        if is_extract(self._brief):  # its passages hold nothing that was rejected
            self._kept += sentences
            return
        texts = [sentence.text for sentence in sentences]
        repeats = repeats_rejected(self._brief, texts, self._judge, self._journal)
        for sentence, is_rejected in zip(sentences, repeats, strict=True):
            if is_rejected:
                self._notes.append("Removed a sentence that repeats a rejected claim.")
            else:
                self._kept.append(sentence)

    def _stands(self, written: Written) -> bool:
        """The judge is asked only if the answer's words do not tell."""
        return is_extract(self._brief) or any(
            not fault_of(self._brief, missing_findings(self._brief, written, judge, self._journal))
            for judge in (None, self._judge)
        )

    def _concluded(self) -> Written:
        failure = self._citations.failure
        if not self._kept:
            raise failure or Unfit("has no sentence that a kept passage supports")
        if failure:
            self._notes.append(f"Some citations could not be checked, and were left out. {failure}")
        written = self._citations.assemble(self._kept)
        if is_extract(self._brief):
            cited = {n for sentence in self._kept for part in sentence.parts for n in part.cited}
            return completed(self._brief, written, cited, self._journal)
        missing = missing_findings(self._brief, written, self._judge, self._journal)
        if not self._shown and (fault := fault_of(self._brief, missing)):
            raise Unfit(fault)
        for finding in missing:
            if value := finding.witnesses[0].statement.value:
                self._notes.append(
                    f"The answer leaves out {value!r}, which a kept source also gives."
                )
        return written

    @contextlib.contextmanager
    def _checking(self) -> Iterator[None]:
        """A failed check fails the question, unless the findings can still be quoted."""
        try:
            yield
        except TTSRagError as error:
            if self._shown or not self._brief.findings:
                raise
            raise Unfit(f"could not be checked ({str(error).rstrip('.')})") from error
