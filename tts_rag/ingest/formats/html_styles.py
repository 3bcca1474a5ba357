"""Which elements a page's own styles hide, unless a later or more specific rule shows them."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_ZERO, _FAR_LEFT = r"0(?:\.0+)?(?:px|pt|r?em|%)?", r"-\d{4}.*"
_HIDING = {
    **{"display": "none", "visibility": "hidden", "opacity": _ZERO, "font-size": _ZERO},
    **{"left": _FAR_LEFT, "text-indent": _FAR_LEFT},
}
_DECLARATION = re.compile(rf"(?<![\w-])({'|'.join(_HIDING)})\s*:([^;!]*)(!)?")
_INHERITED = ("font-size", "visibility")  # an element inside may set these back
_RELATIVE = re.compile(r"inherit|.*(?:\dem|%)")  # to the size around it: nothing stays nothing
_BETWEEN_SELECTORS = re.compile(r",(?![^()\[\]]{0,200}[)\]])")
_MOST_RULES = 500  # that hide, and again that show
_INLINE = (1000, 0, 0)


class _Declaration(NamedTuple):
    rank: tuple[bool, tuple[int, ...], int]  # whether it is important, how specific, how late
    name: str
    hides: bool


def hidden_elements(page: LexborHTMLParser) -> list[LexborNode]:
    winners: dict[tuple[int, str], tuple[_Declaration, LexborNode]] = {}
    for node, declaration in _applied(page):
        key = node.mem_id, declaration.name
        if key not in winners or winners[key][0].rank <= declaration.rank:
            winners[key] = declaration, node
    # Mails and grids set a font size of 0 around their text, to be rid of the gaps between boxes.
    undone: set[tuple[int, str]] = set()
    for (_, name, hides), node in winners.values():
        outer = node.parent if name in _INHERITED and not hides else None
        while outer is not None and (outer.mem_id, name) not in undone:
            undone.add((outer.mem_id, name))
            outer = outer.parent
    hiding = [(key, node) for key, (declaration, node) in winners.items() if declaration.hides]
    hidden = [node for key, node in hiding if key not in undone]
    around = (node for key, node in hiding if key in undone)
    bare = [text for node in around for text in node.iter(include_text=True) if text.tag == "-text"]
    return [*page.css("[hidden]"), *hidden, *(t for t in bare if (t.text_content or "").strip())]


def _applied(page: LexborHTMLParser) -> Iterator[tuple[LexborNode, _Declaration]]:
    sheets = (s.text() for s in page.css("style") if s.attributes.get("media") != "print")
    rules = [
        (selector, declaration)
        for order, (selectors, body) in enumerate(r for s in sheets for r in _plain_rules(s))
        if _DECLARATION.search(body.lower())
        for selector in _BETWEEN_SELECTORS.split(selectors)
        for declaration in _declarations(body, _specificity(selector), order)
    ]
    inline = [
        (node, declaration)
        for node in page.css("[style]")
        for declaration in _declarations(node.attributes["style"] or "", _INLINE, 0)
    ]
    yield from inline
    hiding = [(s, d) for s, d in rules if d.hides][:_MOST_RULES]
    applied = [(node, d) for selector, d in hiding for node in _select(page, selector)]
    yield from applied
    names = {d.name for _, d in (*applied, *inline) if d.hides}
    showing = ((s, d) for s, d in rules if d.name in names and not d.hides)
    for selector, declaration in itertools.islice(showing, _MOST_RULES):
        yield from ((node, declaration) for node in _select(page, selector))


def _declarations(body: str, specificity: tuple[int, ...], order: int) -> Iterator[_Declaration]:
    for name, value, important in _DECLARATION.findall(body.lower()):
        hides = re.fullmatch(_HIDING[name], value.strip()) is not None
        if hides or name not in _INHERITED or not _RELATIVE.fullmatch(value.strip()):
            yield _Declaration((bool(important), specificity, order), name, hides)


def _specificity(selector: str) -> tuple[int, ...]:
    kinds = (r"#", r"[.\[]|:(?!not\b)", r"(?:^|[\s>+~])[A-Za-z]")
    return tuple(len(re.findall(kind, selector)) for kind in kinds)


def _select(page: LexborHTMLParser, selector: str) -> list[LexborNode]:
    try:
        return page.css(selector)
    except SelectolaxError:
        return []


def _plain_rules(sheet: str) -> Iterator[tuple[str, str]]:
    """Yield the rules outside @media blocks, which hold only in print or on some screens."""
    depth, selector = 0, ""
    for text, brace in re.findall(
        r"([^{}]*)([{}]|$)", re.sub(r"/\*.*?(?:\*/|$)|<!--|-->", "", sheet, flags=re.S)
    ):
        if brace == "{" and depth == 0:
            selector = text.rpartition(";")[2].strip()
        elif brace == "}" and depth == 1 and not selector.startswith("@"):
            yield selector, text.strip()
        depth = max(0, depth + (1 if brace == "{" else -1))
