"""Markdown as a reader sees it, with the way back to each character's place in the source."""

from __future__ import annotations

import functools
import html
from dataclasses import dataclass

import regex

_TARGET = r"\((?:[^()\n]++|\([^()\n]*+\))*+\)"
# Each alternative keeps its group `text`, if it has one, and drops the rest. A passage may be cut
# inside a link or a tag, so their halves go too.
_MARKUP = regex.compile(
    r"^[ \t]*+(?:[-*+] |\d+\. )?\[[^\]\n]*+\]\(#[^)\n]*+\)[ \t]*+$"  # a line of a page's contents
    r"|\\(?<text>[!-/:-@\[-`{-~])"
    r"|(?<!`)(?<ticks>`{1,3}+)(?<text>[^`\n]++)(?P=ticks)"
    r"|^ *(?:```|~~~)[^\n]*+\n?|^#{1,6} ++|^ *> ?| *\{[#:.][^{}\n]{0,80}\}"
    r"|\{%.{0,400}?%\}|\{\{[ <%].{0,400}?\}\}|<!--.{0,2000}?-->"
    rf"|!\[[^\[\]\n]*+\]{_TARGET}"
    rf"|\[(?=(?:[^\[\]]++|\[[^\[\]]*+\])*+\]\()|\]{_TARGET}|\]\([^()\s]*+\Z"
    r"|<(?<text>https?://[^<>\s]++)>"
    r"|</?(?:a|b|i|u|p|em|strong|span|div|br|img|su[bp]|[uo]l|li|code|details|summary)"
    r"(?: [^<>]{0,400})?/?>"
    r"|(?<![\d*])\*{2,3}+|\*{2,3}+(?!\d)"
    r"|(?<![\w*])\*{1,3}+(?=[^\s*])(?=[^*]{1,400}\*)|(?<=\*[^*]{0,400}[^\s*])\*{1,3}+(?![\w*])"
    r"|(?<!\w)_{1,2}+(?=[^\s_][^_\n]{0,400}_(?!\p{L}))|(?<=(?<!\w)_{1,2}[^_\n]{0,400}\S)_{1,2}(?!\w)"
    r"|(?<entity>&(?:[a-z]{2,6}|#\d{2,5});)",
    regex.M | regex.S,
)


@dataclass(frozen=True, slots=True)
class Plain:
    text: str
    places: tuple[int, ...]  # of each character, in the marked-up text

    def source_span(self, start: int, end: int) -> tuple[int, int]:
        return self.places[start], self.places[end - 1] + 1


@functools.lru_cache(maxsize=4096)
def unmark(marked: str) -> Plain:
    """Remove escapes, emphasis, link targets, pictures, tags and template code."""
    pieces: list[str] = []
    places: list[int] = []

    def keep(start: int, end: int) -> None:
        pieces.append(marked[start:end])
        places.extend(range(start, end))

    position = 0
    for match in _MARKUP.finditer(marked):
        keep(position, match.start())
        if match["text"]:
            keep(*match.span("text"))
        elif match["entity"]:
            pieces.append(html.unescape(match[0]))
            places.extend([match.start()] * len(pieces[-1]))
        position = match.end()
    keep(position, len(marked))
    return Plain("".join(pieces), tuple(places))


def plain(marked: str) -> str:
    return unmark(marked).text
