"""The text and attributes of one element of a page."""

from __future__ import annotations

import re
from collections.abc import Sequence

import regex
from selectolax.lexbor import LexborNode

from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats import notation

WRAP_IN_CJK = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}、。，])\n\s*(?=[^\x00-\u2fff])")
DRAWN = ("sup", "sub", "math", "input")
HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCKS = {*HEADINGS, "p", "div", "section", "article", "main", "header", "footer", "aside", "hr"}
BLOCKS |= {"ul", "ol", "li", "dl", "dt", "dd", "table", "tr", "td", "th", "caption", "blockquote"}
BLOCKS |= {"pre", "figure", "figcaption", "details", "summary", "address", "form", "center"}
BLOCKS |= {"fieldset", "legend", "button"}


def inline_text(node: LexborNode) -> str:
    pieces: list[str] = []
    stack: list[LexborNode | str] = [node]
    while stack:
        inner = stack.pop()
        if isinstance(inner, str) or inner.tag == "-text":
            pieces.append(inner if isinstance(inner, str) else inner.text_content or "")
        elif inner.tag in DRAWN:
            pieces.append(drawn_text(inner, pieces))
        else:
            gap = " " if inner.tag in BLOCKS or inner.tag == "br" else ""
            stack += [gap, *list(inner.iter(include_text=True))[::-1], gap]
    return tidy(WRAP_IN_CJK.sub("", "".join(pieces)))


def drawn_text(node: LexborNode, before: Sequence[str]) -> str:
    text, last = node.text(), "".join(before[-2:])
    if node.tag == "math":
        return " " * last[-1:].isdigit() + _formula(node).strip()
    if node.tag == "input":
        kind = (node.attributes.get("type") or "text").lower()
        if kind in ("checkbox", "radio"):
            return f" {notation.tick_box('checked' in node.attributes)} "
        filled_in = kind in ("text", "number", "date", "time", "email", "tel")
        return f" {node.attributes.get('value') or ''} " if filled_in else ""
    if node.tag == "sub":
        return notation.subscript(text, last)
    if re.fullmatch(r"\s*\[\w+\]\s*", text):  # a footnote's mark would pass for a citation's
        return ""
    return notation.superscript(text)


def _formula(node: LexborNode) -> str:
    """Write MathML on a line."""
    parts = [_formula(child) for child in node.iter() if "annotation" not in (child.tag or "")]
    match node.tag, parts:
        case _, []:
            return node.text().strip()
        case "mfrac", [above, below]:
            return notation.fraction(above, below)
        case "msup", [base, exponent]:
            return base + notation.power(exponent)
        case (("msub" | "munder"), [base, index]):
            return base + notation.index(index)
        case (("msubsup" | "munderover"), [base, index, exponent]):
            return base + notation.index(index) + notation.power(exponent)
        case "mroot", [radicand, degree]:
            return notation.root(radicand, degree)
        case "msqrt", _:
            return notation.root("".join(parts))
    return ("; " if node.tag in ("mtable", "mtr") else "").join(parts)


def whole_number(node: LexborNode, attribute: str, default: int) -> int:
    written = (node.attributes.get(attribute) or "").strip()
    return int(written) if written.isdecimal() and len(written) < 9 else default
