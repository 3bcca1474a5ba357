"""Deciding what of an LLM's answer the user gets to see.

Nothing is shown until the answer so far could stand by itself, because up to then it may still
be replaced by quotes. From then on sentences are shown as soon as they have passed their check.
"""

from __future__ import annotations

from collections.abc import Iterator

from tts_rag.backends.llm.prose import declines, without_echo
from tts_rag.errors import TTSRagError
from tts_rag.journal import Journal
from tts_rag.llm.chat import Reply
from tts_rag.llm.replies import unreadable
from tts_rag.writing.assignment import Assignment
from tts_rag.writing.brief import Written
from tts_rag.writing.checking import Checker
from tts_rag.writing.citations import assemble, without_dates
from tts_rag.writing.coverage import completed, fault_of
from tts_rag.writing.markers import Sentence, read_sentences, without_source_list


class Unfit(Exception):
    """The answer cannot be used, and none of it was shown. The message ends "The answer …"."""


class Declined(Unfit):
    """The model says that the passages do not answer."""


class Proofreader:
    """Reads one answer. `opening` goes before it."""

    def __init__(
        self, assignment: Assignment, checker: Checker, journal: Journal, opening: str = ""
    ) -> None:
        self._assignment, self._checker, self._journal = assignment, checker, journal
        self._opening = opening
        self._checked: dict[Sentence, Sentence | None] = {}
        self._shown: list[Sentence] = []

    def read(self, events: Iterator[str | Reply]) -> Written:
        """`events` are the text so far, again and again, and at last the whole reply."""
        # Thinking whose tag was opened in the prompt looks like an answer until it is closed.
        is_live = not self._journal.thinks_unannounced
        while not isinstance(event := next(events), Reply):
            if is_live and (sentences := self._sentences(event, is_whole=False)):
                is_live = self._show(self._supported(sentences))
        return self._concluded(event)

    def _show(self, kept: list[Sentence]) -> bool:
        """Return False after a bad start: it may be thinking, so the whole reply is awaited."""
        if self._shown or not fault_of(self._assignment, kept):
            self._shown = self._after_shown(kept)
            if self._journal.listener:
                self._journal.listener(self._written(self._shown).text)
        return bool(kept)

    def _concluded(self, reply: Reply) -> Written:
        if declines(reply.text) and not self._shown and "[" not in reply.text:
            raise Declined("says that the sources do not tell")
        is_cut = reply.cut_off and without_source_list(reply.text) == reply.text
        sentences = self._sentences(reply.text, is_whole=not is_cut)
        if not (sentences or self._shown or self._assignment.brief.findings):
            raise unreadable(reply, "an answer")
        kept = self._after_shown(self._supported(sentences))
        if is_cut:
            self._journal.warn(
                "The answer was cut off, and lost its last sentence. Raise llm_max_tokens."
            )
        for sentence in sentences:
            if (checked := self._checked[sentence]) is None:
                self._journal.warn(
                    f"Removed a sentence that no kept passage supports: {sentence.brief}"
                )
            elif set(sentence.cited) - set(checked.cited):
                self._journal.warn(
                    "Removed a citation whose passage does not support its sentence."
                )
        if fault := fault_of(self._assignment, kept):
            raise Unfit(fault)
        return completed(self._assignment, kept, self._written(kept), self._journal)

    def _sentences(self, text: str, is_whole: bool) -> list[Sentence]:
        question = self._assignment.brief.question
        text = without_source_list(without_echo(text, question.text))
        text = without_dates(text, self._assignment.shown)
        return read_sentences(text, question.language, is_whole)

    def _supported(self, sentences: list[Sentence]) -> list[Sentence]:
        """A failed check fails the question, unless the findings can still be quoted."""
        if new := [each for each in dict.fromkeys(sentences) if each not in self._checked]:
            try:
                checked = self._checker.check(self._assignment, new, self._journal)
            except TTSRagError as error:
                if self._shown or not self._assignment.brief.findings:
                    raise
                raise Unfit(f"could not be checked ({self._journal.quoting(error)})") from error
            self._checked.update(zip(new, checked, strict=True))
        return list(filter(None, map(self._checked.get, sentences)))

    def _after_shown(self, kept: list[Sentence]) -> list[Sentence]:
        """What was shown is never taken back, even if the reply turns out to start anew."""
        count = len(self._shown)
        return kept if kept[:count] == self._shown else list(dict.fromkeys(self._shown + kept))

    def _written(self, kept: list[Sentence]) -> Written:
        written = assemble(self._assignment, kept)
        return Written(self._opening + written.text, written.citations)
