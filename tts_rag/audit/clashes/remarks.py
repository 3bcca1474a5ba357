"""A source's passages as single statements: sentences, list items and table rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from tts_rag.ingest.outline import LIST_MARK, MARKER
from tts_rag.records import Passage, Source
from tts_rag.text.sentences import QUESTION_MARKS, Span, sentence_spans

# The time and the speaker that open a line of a chat.
CHAT_STAMP = regex.compile(
    r"^\[?(?:[\d./-]{6,10},? )?\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?\]?[ -]+[^:\n]{1,30}: ", regex.M
)
_HEADING_OR_ROW = r"#{1,6} [^\n]*|[^:;\n#]{1,60}: [^\n]*?; [^:;\n]{1,60}: [^\n]*|\|[^\n]*\|"
_FIELD = r"\p{Lu}[^:.\n]{0,30}: "
# Lines that the line before does not run on into, whatever it ends with.
_FRESH_LINE = regex.compile(
    rf"^(?:(?P<whole>{_HEADING_OR_ROW})$|{CHAT_STAMP.pattern}|[ \t]*{MARKER}|{_FIELD})", regex.M
)
_NO_STATEMENT = regex.compile(r"#{1,6} [^\n]*|\P{L}*")
_OPENS_LIST = (":", "：", "|")


@dataclass(frozen=True, slots=True)
class Remark:
    """One statement. Of `source` only the details are read, never its text."""

    source: Source
    quote: Passage
    language: str
    lead_in: str = ""  # the sentence before it, the line that opens its list, or a table's header


def remarks_of(source: Source, passages: Iterable[Passage], language: str) -> list[Remark]:
    remarks = []
    for passage in passages:
        opening = previous = ""
        last = 0
        for start, end in _spans(passage.text, language):
            text, gap, last = passage.text[start:end], passage.text[last:start], end
            if "\n" in gap and not _is_question(previous):
                opening = previous = opening if text[0] == "|" or LIST_MARK.match(text) else ""
            if _NO_STATEMENT.fullmatch(text):
                continue
            if not _is_question(text):
                quote = Passage(text, passage.location, passage.headings)
                remarks.append(Remark(source, quote, language, previous))
            previous = text
            if not opening and text.endswith(_OPENS_LIST):
                opening = text
    return remarks


def _spans(text: str, language: str) -> Iterator[Span]:
    """Sentences, but a heading or a table's row stays whole."""
    start = 0
    for line in (*_FRESH_LINE.finditer(text), None):
        end = line.start() if line else len(text)
        yield from ((start + a, start + b) for a, b in sentence_spans(text[start:end], language))
        start = end
        if line and line["whole"]:
            yield line.span()
            start = line.end()


def _is_question(text: str) -> bool:
    return text.rstrip("*_").endswith(QUESTION_MARKS)
