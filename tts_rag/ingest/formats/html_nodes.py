"""The text and attributes of one element of a page."""

from __future__ import annotations

import re
from collections.abc import Sequence

import regex
from selectolax.lexbor import LexborNode

from tts_rag.ingest.draft import tidy
from tts_rag.ingest.formats.notation import superscript

WRAP_IN_CJK = regex.compile(r"(?<=[\p{Han}\p{Hiragana}\p{Katakana}、。，])\n\s*(?=[^\x00-\u2fff])")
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
        elif inner.tag == "sup":
            pieces.append(raised_text(inner, pieces))
        else:
            gap = " " if inner.tag in BLOCKS or inner.tag == "br" else ""
            stack += [gap, *list(inner.iter(include_text=True))[::-1], gap]
    return tidy(WRAP_IN_CJK.sub("", "".join(pieces)))


def raised_text(sup: LexborNode, before: Sequence[str]) -> str:
    """A footnote's mark in brackets is dropped: it would pass for a citation's."""
    text = sup.text()
    return "" if re.fullmatch(r"\s*\[\w+\]\s*", text) else superscript(text, before)


def whole_number(node: LexborNode, attribute: str, default: int) -> int:
    written = (node.attributes.get(attribute) or "").strip()
    return int(written) if written.isdecimal() and len(written) < 9 else default
