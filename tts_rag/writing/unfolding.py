"""Cutting a reply into finished sentences while it arrives.

Where a cut falls depends only on the text and never on how it was delivered, so that a streamed
answer is checked in the very pieces of a plain one.
"""

from __future__ import annotations

from collections.abc import Iterator

import regex

from tts_rag.llm.chat import Reply
from tts_rag.llm.replies import NUMBERED, prose_spans, without_echo
from tts_rag.parts import Question
from tts_rag.writing.markers import MARKERS

_LOOKAHEAD = 16  # characters that tell a sentence's end from an abbreviation's
_CLOSERS = r"""[\p{Pe}\p{Pf}"'*]*+"""
_STOP = rf"(?:[。！？]++{_CLOSERS}(?=.)|\p{{Sentence_Terminal}}++{_CLOSERS}(?=\s))"
# A stop right after a marker is sure. Any other stop, line end or marker needs a look beyond it.
_END = regex.compile(
    rf"(?P<sure>(?>{MARKERS}){_STOP})|(?>{MARKERS})|{_STOP}|(?<=\S)(?=[ \t]*\n)", regex.S
)
_GOES_ON = regex.compile(r"\s*[\[［【\p{Sentence_Terminal}]")
_SOURCE_LIST = regex.compile(r"\n\n+(?:[^\n:]{1,20}:\S*\s+)?\[\d+\]")


class Unfolding:
    def __init__(self, events: Iterator[str | Reply], question: Question) -> None:
        """`events` are the text so far, again and again, and at last the whole reply."""
        self._events = events
        self._question = question
        self._text = ""
        self._given = ""
        self._ended = False
        self._cut_off = False

    def sentences(self) -> Iterator[str]:
        """Yield each sentence that is known to be finished. `rest` holds what follows the last."""
        while True:
            while end := self._next_end():
                start, self._given = len(self._given), self._text[:end]
                yield self._unnumbered(start, end)
            if self._ended:
                return
            self._receive()

    def rest(self, start_over: bool = False) -> Reply:
        """Wait for the reply's end, and return what was not given yet, or else all of it."""
        while not self._ended:
            self._receive()
        start = 0 if start_over else len(self._given)
        listed = self._list_start(start, len(self._text))
        end = len(self._text) if listed is None else listed
        return Reply(self._unnumbered(start, end), cut_off=self._cut_off and listed is None)

    def _receive(self) -> None:
        event = next(self._events)
        text = event if isinstance(event, str) else event.text
        self._text = without_echo(text, self._question.text)
        if isinstance(event, Reply):
            self._ended, self._cut_off = True, event.cut_off
        if not self._text.startswith(self._given):  # it was thinking, with no opening tag
            self._given = ""

    def _next_end(self) -> int | None:
        start = len(self._given)
        text = self._text[start:] + " " * self._ended
        if not start and self._question.text.casefold().startswith(text.casefold()):
            return None  # it may yet be an echo
        numbered = NUMBERED.match(text.lstrip())
        for found in _END.finditer(text):
            end = found.end()
            if not any(map(str.isalpha, regex.sub(MARKERS, "", text[:end]))):
                continue
            sure = found["sure"] and not numbered
            seen = end if sure else end + _LOOKAHEAD
            if len(text.rstrip()) < seen or self._list_start(start, start + seen) is not None:
                return None
            if sure or self._ends_sentence(text[:end], text[end:seen]):
                return start + end
        return None

    def _list_start(self, start: int, end: int) -> int | None:
        """Models like to list the sources again below their answer."""
        listed = not self._text.startswith("[") and _SOURCE_LIST.search(self._text, start, end)
        return listed.start() if listed else None

    def _ends_sentence(self, before: str, after: str) -> bool:
        if _GOES_ON.match(after):
            return False
        before = regex.sub(MARKERS, "", before)
        spans = prose_spans(before + after, self._question.language)
        return any(end == len(before.rstrip()) for _, end in spans)

    def _unnumbered(self, start: int, end: int) -> str:
        """A single "1. " may be a German date, so the whole reply tells whether it is a list."""
        piece = self._text[start:end]
        if len(NUMBERED.findall(self._text[: end + _LOOKAHEAD])) < 2:
            return piece
        lead = "x" if start else ""  # a piece may begin in the middle of a line
        return NUMBERED.sub("", lead + piece).removeprefix(lead)
