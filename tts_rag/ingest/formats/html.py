"""Web pages, parsed as a browser does. Nothing that a page links to is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

import regex
from selectolax.lexbor import LexborHTMLParser, LexborNode

from tts_rag.ingest import limits
from tts_rag.ingest.dates import read_date
from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, Properties, tidy, whole_document
from tts_rag.ingest.formats.html_cleaning import content_of
from tts_rag.ingest.formats.office import counter
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.tables import table_lines

_CHARSET = re.compile(rb"""(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.IGNORECASE)
_CONTAINER = re.compile(r"<(/?)(?:div|table|ul|ol|dl|section|blockquote|article)\b", re.IGNORECASE)
_WRAP_IN_CJK = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}、。，])\n\s*(?=[^\x00-\u2fff])")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = {*_HEADINGS, "p", "div", "section", "article", "main", "header", "footer", "aside", "hr"}
_BLOCKS |= {"ul", "ol", "li", "dl", "dt", "dd", "table", "tr", "td", "th", "caption", "blockquote"}
_BLOCKS |= {"pre", "figure", "figcaption", "details", "summary", "address", "form", "center"}
_BLOCKS |= {"fieldset", "legend", "button"}
_DATES: tuple[str, ...] = (
    "article:modified_time",
    "dcterms.modified",
    "datemodified",
    "last-modified",
    "date",
)
_DATES += ("article:published_time", "dc.date", "dcterms.date", "dc.date.issued", "datepublished")
_LINE_END = "\u2028"  # stands for <br>, which ends a paragraph unless its sentence goes on
_WIDEST_SPAN = 100
_LONGEST_CELL = 1500  # characters; a table with more in one cell lays out the page


def read_html(file: File, options: ReadOptions) -> Iterator[Reading]:
    with file.path.open("rb") as start:
        declared = _CHARSET.search(start.read(4096))
    markup = read_text(file.path, declared[1].decode() if declared else None)
    _require_shallow(markup)
    page = LexborHTMLParser(markup)
    properties = _properties(page)
    content, margins = content_of(page, options.hidden_text)
    if content is None:
        return
    draft = _Writer(content).draft
    title = properties.title
    if (
        draft.title
        and title
        and len(draft.title) > len(title) / 3
        and title.startswith(draft.title)
    ):
        title = draft.title  # without the name of the site
    properties = Properties(title, properties.date, margins)
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


def _require_shallow(markup: str) -> None:
    """Before parsing, which takes quadratic time in the depth."""
    depth = 0
    for tag in _CONTAINER.finditer(markup):
        depth = max(0, depth + (-1 if tag[1] else 1))
        if depth > limits.DEEPEST_MARKUP:
            raise limits.too_deep(limits.DEEPEST_MARKUP)


def _properties(page: LexborHTMLParser) -> Properties:
    meta = {}
    for node in page.css("meta[content]"):
        names = (node.attributes.get(key) for key in ("name", "property", "itemprop"))
        meta[next(filter(None, names), "").lower()] = (node.attributes["content"] or "").strip()
    dates = (read_date(meta[name]) for name in _DATES if meta.get(name))
    date, title = next(filter(None, dates), None), page.css_first("title:not(svg *)")
    return Properties(tidy(title.text()) if title else None, date and date[:10])


@dataclass(slots=True)
class _List:
    style: str | None  # None: bullets
    number: int


class _Writer:
    """Walks without recursion: old pages leave hundreds of tags open."""

    def __init__(self, root: LexborNode) -> None:
        self.draft = Draft()
        self._pieces: list[str] = []
        self._lists: list[_List] = []
        self._marker: str | None = None  # of the item whose text is being gathered
        self._items = 0  # open ones
        stack: list[LexborNode | str] = [*reversed(list(root.iter(include_text=True)))]
        while stack:
            node = stack.pop()
            if isinstance(node, str):
                self._close(node)
            elif node.tag == "-text":
                self._pieces.append(node.text_content or "")
            elif self._open(node):
                stack += [node.tag or "", *list(node.iter(include_text=True))[::-1]]
        self._flush()

    def _open(self, node: LexborNode) -> bool:
        """Return whether the element's children are still to be read."""
        tag = node.tag
        if tag == "br":
            self._pieces.append(_LINE_END)
        elif tag == "sup" and re.fullmatch(r"\s*\[\w+\]\s*", node.text()):
            return False  # a footnote's mark would pass for a citation's
        elif tag in _HEADINGS:
            self._flush()
            self.draft.heading(_inline_text(node).rstrip("¶# "), int(tag[1]))
            return False
        elif tag == "pre":
            self._flush()
            self.draft.paragraphs(node.text().split("\n"))
            return False
        elif tag == "table" and _holds_data(node):
            self._flush()
            self.draft.paragraphs(_table(node))
            return False
        elif tag in ("ul", "ol"):
            self._flush()
            style = (node.attributes.get("type") or "1")[0] if tag == "ol" else None
            self._lists.append(_List(style, _number(node, "start", 1)))
        elif tag == "li":
            self._flush()
            self._items += 1
            self._marker = "-"
            if self._lists and (numbered := self._lists[-1]).style:
                number = _number(node, "value", numbered.number)
                self._marker, numbered.number = f"{counter(number, numbered.style)}.", number + 1
        elif tag == "dd" and (term := tidy("".join(self._pieces))):
            self._pieces = [term if term.endswith((":", "?", "：", "？")) else f"{term}:", " "]
        elif tag in _BLOCKS:
            self._break()
        return True

    def _close(self, tag: str) -> None:
        if tag in ("li", "ul", "ol"):
            self._flush()
            self._marker = None
            if tag == "li":
                self._items -= 1
            else:
                self._lists.pop()
        elif tag in _BLOCKS and tag != "dt":
            self._break()

    def _break(self) -> None:
        if self._items:  # an item stays on one line
            self._pieces.append(" ")
        else:
            self._flush()

    def _flush(self) -> None:
        text, self._pieces = _WRAP_IN_CJK.sub("", "".join(self._pieces)), []
        if not text.strip():
            return
        depth = max(len(self._lists) - 1, 0)
        if self._marker == "-":
            self.draft.bullet(text, depth)
        elif self._marker:
            self.draft.item(self._marker, text, depth)
        else:
            self.draft.paragraphs(re.split(rf"{_LINE_END}(?!\s*[a-zß-ÿ])", text))
        self._marker = None


def _inline_text(node: LexborNode) -> str:
    pieces = []
    stack: list[LexborNode | str] = [node]
    while stack:
        inner = stack.pop()
        if isinstance(inner, str) or inner.tag == "-text":
            pieces.append(inner if isinstance(inner, str) else inner.text_content or "")
        else:
            gap = " " if inner.tag in _BLOCKS or inner.tag == "br" else ""
            stack += [gap, *list(inner.iter(include_text=True))[::-1], gap]
    return tidy(_WRAP_IN_CJK.sub("", "".join(pieces)))


def _holds_data(table: LexborNode) -> bool:
    if table.attributes.get("role") == "presentation" or len(table.css("table")) > 1:
        return False
    cells = table.css("td, th")
    if len(cells) <= len(table.css("tr")):
        return False
    if table.css_first("th") is not None:
        return True
    return table.css_first("h1, h2, h3") is None and all(
        len(c.text()) < _LONGEST_CELL for c in cells
    )


def _table(table: LexborNode) -> Iterator[str]:
    yield from map(_inline_text, table.css("caption"))
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in table.css("tr")]
    grid: list[list[str | None]] = []
    hanging: dict[int, tuple[int, list[str | None]]] = {}  # by column: its last row, and its cells
    for number, row in enumerate(rows):
        cells: list[str | None] = []
        for cell in (*row, None):
            while len(cells) in hanging and hanging[len(cells)][0] >= number:
                cells += hanging[len(cells)][1]
            if cell is not None and len(cells) < limits.MOST_COLUMNS:
                spread = [
                    _inline_text(cell),
                    *[None] * (min(_number(cell, "colspan", 1), _WIDEST_SPAN) - 1),
                ]
                hanging[len(cells)] = number + _number(cell, "rowspan", 1) - 1, spread
                cells += spread
        grid.append(cells)
    first = [cell.tag == "th" for cell in rows[0]]
    in_head = table.css_first("thead tr") is not None
    yield from table_lines(
        grid, True if all(first) or in_head else False if first == [True, False] else None
    )


def _number(node: LexborNode, attribute: str, default: int) -> int:
    written = (node.attributes.get(attribute) or "").strip()
    return int(written) if written.isdecimal() and len(written) < 9 else default
