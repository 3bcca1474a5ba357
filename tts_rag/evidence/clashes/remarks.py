"""A source's passages as single statements: sentences, list items and table rows."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from tts_rag.records import Passage, Source
from tts_rag.text.sentences import sentence_spans

LIST_MARK = regex.compile(r"^(?:[-*•+>]|\d{1,2}[.)]|\(\d{1,2}\)) +|^[・●■]")
_ROW = regex.compile(r"^(?:[^:;\n#]{1,60}: [^\n]*?; [^:;\n]{1,60}: [^\n]*|\|[^\n]*\|)$", regex.M)
_NO_STATEMENT = regex.compile(r"#{1,6} [^\n]*|\P{L}*")
_LINE_NUMBER = regex.compile(r"^line (\d+)")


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
            is_item = bool(LIST_MARK.match(text)) or text.startswith("|")
            if "\n" in gap:
                opening = opening if is_item else ""
                previous = opening
            if not _NO_STATEMENT.fullmatch(text):
                quote = Passage(text, _location(passage, start), passage.headings)
                remarks.append(Remark(source, quote, language, previous))
                previous = text
                if not opening and (text.endswith((":", "：", "|")) or not is_item):
                    opening = text if text.endswith((":", "：", "|")) else ""
    return remarks


def _spans(text: str, language: str) -> Iterator[tuple[int, int]]:
    """Sentences, but a table's row stays whole."""
    start = 0
    for row in (*_ROW.finditer(text), None):
        end = row.start() if row else len(text)
        yield from ((start + a, start + b) for a, b in sentence_spans(text[start:end], language))
        if row:
            yield row.span()
            start = row.end()


def _location(passage: Passage, start: int) -> str | None:
    below = passage.text.count("\n", 0, start)
    return passage.location and _LINE_NUMBER.sub(
        lambda line: f"line {int(line[1]) + below}", passage.location
    )
