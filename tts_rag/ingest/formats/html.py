"""Web pages, parsed as a browser does. Nothing that a page links to is fetched."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tts_rag.ingest import limits
from tts_rag.ingest.dates import read_date
from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, Properties, tidy, whole_document
from tts_rag.ingest.formats.html_cleaning import content_of
from tts_rag.ingest.formats.html_nodes import (
    BLOCKS,
    DRAWN,
    HEADINGS,
    WRAP_IN_CJK,
    drawn_text,
    inline_text,
    whole_number,
)
from tts_rag.ingest.formats.html_tables import holds_data, written_out
from tts_rag.ingest.formats.notation import counter
from tts_rag.ingest.options import ReadOptions

_CONTAINER = re.compile(r"<(/?)(?:div|table|ul|ol|dl|section|blockquote|article)\b", re.IGNORECASE)
# XHTML may close these at once. A browser's parser would take the rest of the page for their text.
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe)\b([^<>]*)/>", re.IGNORECASE)
_DATES = (
    *("article:modified_time", "dcterms.modified", "datemodified", "last-modified", "date"),
    *("article:published_time", "dc.date", "dcterms.date", "dc.date.issued", "datepublished"),
)
_LINE_END = "\u2028"  # stands for <br>, which ends a paragraph unless its sentence goes on


def read_html(file: File, options: ReadOptions) -> Iterator[Reading]:
    markup, draft = read_text(file.path, encoding=file.encoding), Draft()
    xhtml = "xhtml" in file.path.suffix.lower() + markup[:1000].lower()
    properties = write_page(markup, draft, options.hidden_text, xhtml=xhtml)
    title = properties.title
    if (
        draft.title
        and title
        and len(draft.title) > len(title) / 3
        and title.startswith(draft.title)
    ):
        title = draft.title  # without the name of the site
    properties = Properties(title, properties.date, properties.margins)
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)


def write_page(
    markup: str, draft: Draft, hidden_text: bool, without: str = "", xhtml: bool = False
) -> Properties:
    """Add a page's content to the draft. `without` selects further elements to leave out."""
    _require_shallow(markup)
    page = LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", markup) if xhtml else markup)
    properties = _properties(page)
    content, margins = content_of(page, hidden_text, without)
    if content is not None:
        _Writer(content, draft)
    return Properties(properties.title, properties.date, margins)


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

    def __init__(self, root: LexborNode, draft: Draft) -> None:
        self.draft = draft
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
        elif tag in DRAWN:
            self._pieces.append(drawn_text(node, self._pieces))
            return False
        elif tag in HEADINGS:
            self._flush()
            self.draft.heading(inline_text(node).rstrip("¶# "), int(tag[1]))
            return False
        elif tag == "pre":
            self._flush()
            self.draft.paragraphs(node.text().split("\n"))
            return False
        elif tag == "table" and holds_data(node):
            self._flush()
            self.draft.paragraphs(written_out(node))
            return False
        elif tag in ("ul", "ol"):
            self._flush()
            style = (node.attributes.get("type") or "1")[0] if tag == "ol" else None
            self._lists.append(_List(style, whole_number(node, "start", 1)))
        elif tag == "li":
            self._flush()
            self._items += 1
            self._marker = "-"
            if self._lists and (numbered := self._lists[-1]).style:
                number = whole_number(node, "value", numbered.number)
                self._marker, numbered.number = f"{counter(number, numbered.style)}.", number + 1
        elif tag == "dd" and (term := tidy("".join(self._pieces))):
            self._pieces = [term if term.endswith((":", "?", "：", "？")) else f"{term}:", " "]
        elif tag in BLOCKS:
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
        elif tag in BLOCKS and tag != "dt":
            self._break()

    def _break(self) -> None:
        if self._items:  # an item stays on one line
            self._pieces.append(" ")
        else:
            self._flush()

    def _flush(self) -> None:
        text, self._pieces = WRAP_IN_CJK.sub("", "".join(self._pieces)), []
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
