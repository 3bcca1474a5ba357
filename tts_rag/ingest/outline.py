"""The structure that a Markdown-like text shows: its sections, list items and table rows."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import regex

from tts_rag.text.sentences import Span

_LONGEST_HEADING = 200
# A fence may start a list item or be indented under one, and a longer one may hold a shorter.
FENCE = r" {0,3}(?:(?:[-*+]|\d[.)]) )?(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)"
CODE_BLOCK = rf"^{FENCE}(?s:.*?)^ {{0,3}}(?P=fence)"
_HEADING_OR_CODE = regex.compile(
    rf"{CODE_BLOCK}|^ {{0,3}}(?P<level>#{{1,6}})[ \t]+(?P<heading>\S[^\n]*)", regex.M
)
BULLETS = "•◦▪▫‣●○■□◆◇►▶➢➤✓·・"
MARKER = (
    rf"(?:(?:[-*+–]|\(?(?:\d{{1,3}}(?:\.\d{{1,2}})*|[a-z]|[ivx]{{2,4}})[.)]"
    rf"|\d{{1,2}}(?:\.\d{{1,2}}){{2,}})[ \t]"
    rf"|[{BULLETS}①-⑳]|[(（]\d{{1,2}}[)）]|\d{{1,2}}[．、）](?!\d))"
)
LIST_MARK = regex.compile(rf"^(?:{MARKER}|> )\s*")
_ITEM_OR_ROW = regex.compile(
    rf"^[ \t]*{MARKER}[^\n]*(?:\n(?![ \t]*{MARKER})(?:[ \t]+\S|\p{{Ll}})[^\n]*)*"
    r"|^[ \t]*\|[^\n]*"
    r"|(?<=\A|\n\n)[^\n:.#]{1,120}: [^\n]*(?=\n\n|\Z)",
    regex.M,
)


class Section(NamedTuple):
    start: int
    body: int  # where the text after its headings starts
    end: int
    trail: tuple[str, ...]


def headings(text: str) -> Iterator[tuple[str, int, Span]]:
    """Yield Markdown headings with their levels. A comment in a code block is not one."""
    if "#" not in text:
        return
    for match in _HEADING_OR_CODE.finditer(text):
        if match["heading"]:
            name = match["heading"][:_LONGEST_HEADING].strip()
            yield regex.sub(r"\s#+$", "", name).strip(), len(match["level"]), match.span()


def sections(text: str) -> Iterator[Section]:
    """A heading stays with the text under it, and with a subheading that follows directly."""
    trail: dict[int, str] = {}
    start = body = 0
    for name, level, (begin, end) in headings(text):
        if text[body:begin].strip() or level <= max(trail, default=0):
            yield Section(start, body, begin, tuple(trail.values()))
            start = begin
        trail = {outer: title for outer, title in trail.items() if outer < level} | {level: name}
        body = end
    yield Section(start, body, len(text), tuple(trail.values()))


def items_and_rows(text: str, start: int, end: int) -> Iterator[Span]:
    for match in _ITEM_OR_ROW.finditer(text, start, end):
        found = match[0]
        yield match.end() - len(found.lstrip()), match.start() + len(found.rstrip())
