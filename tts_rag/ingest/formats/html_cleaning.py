"""Removing what a page does not show, and what surrounds its content."""

from __future__ import annotations

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tts_rag.ingest.formats.html_styles import hidden_elements

_NEVER_TEXT = (
    "script, style, template, noscript, svg, canvas, iframe, object, select, textarea, rt, rp,"
    "[role=doc-noteref], [role=doc-backlink], [role=doc-footnote] > .label"
)
_AROUND = (
    "nav, dialog, [role=navigation], [role=banner], [role=search], [role=contentinfo],"
    "[role=dialog], [role=menu], [role=menubar], [role=complementary]"
)
_MARGINS = "header, footer, .footer, #footer"
_CONTENT = "main, [role=main], article"
_NAMED_AS_AROUND = re.compile(
    r"(?:(?:site|page|main|top|global|left|right|social)[-_]?)?"
    r"(?:nav|navi|navbar|navigation|menu|sidebar|breadcrumbs?|footer|share|sharing|toc|skip-link"
    r"|cookies?[-_](?:banner|bar|consent|notice)|consent-banner|advert|ads)",
    re.IGNORECASE,
)


def content_of(
    page: LexborHTMLParser, hidden_text: bool, without: str
) -> tuple[LexborNode | None, str]:
    """Return the cleaned element that holds the page's content, and the text of its margins."""
    unseen = [] if hidden_text else [*hidden_elements(page), *page.css("del, s, strike")]
    _remove([*unseen, *page.css(_NEVER_TEXT), *(page.css(without) if without else ())])
    if (body := page.body) is None:
        return None, ""
    # Confluence says under the title when a page was changed, and in the footer when exported.
    stamps = body.css("#main .page-metadata")
    margins = "\n".join(n.text(separator=" ") for n in stamps or body.css(_MARGINS))
    margins = (
        re.sub(r"(last \w+) by .*? (on )", r"\1 \2", " ".join(margins.split()))
        if stamps
        else margins
    )
    _remove(stamps and [*stamps, *body.css("#breadcrumb-section, #footer")])
    whole = _length(body)
    around = [*body.css(_AROUND), *filter(_is_named_as_around, body.css("[class], [id]"))]
    around += [n for n in body.css("header, footer, aside") if _frames_the_page(n)]
    # Whatever it is called, an element with most of the text is the content.
    _remove([node for node in around if _length(node) < whole / 2 or node.tag == "nav"])
    content = _main(body)
    _remove([node for node in content.css("ul") if _is_menu(node)])
    return content, margins


def _remove(nodes: list[LexborNode]) -> None:
    for node in nodes:
        # Scripts show a hidden body.
        if node.tag not in ("html", "body") and node.parent is not None:
            node.decompose(recursive=False)


def _is_named_as_around(node: LexborNode) -> bool:
    names = f"{node.attributes.get('class') or ''} {node.attributes.get('id') or ''}".split()
    if node.tag not in ("div", "ul", "ol", "p", "a", "td") or not any(
        map(_NAMED_AS_AROUND.fullmatch, names)
    ):
        return False
    return "menu" not in names or _link_share(node) > 0.5  # a canteen has one too


def _frames_the_page(node: LexborNode) -> bool:
    if node.tag == "aside":
        return _link_share(node) > 0.3
    parent = node.parent
    while parent is not None and parent.tag not in ("main", "article", "section"):
        parent = parent.parent
    return parent is None and (node.tag == "footer" or node.css_first("h1") is None)


def _main(body: LexborNode) -> LexborNode:
    """Return the one element that is marked as content, if the rest is mostly links or little."""
    for selector in _CONTENT.split(", "):
        found = body.css(selector)
        if len(found) == 1 and _prose(found[0]) >= 0.4 * _prose(body):
            has_title = found[0].css_first("h1") is not None or body.css_first("h1") is None
            if has_title or _prose(body) - _prose(found[0]) > 300:
                return found[0]
    return body


def _is_menu(node: LexborNode) -> bool:
    return len(node.css("a[href]")) >= 3 and _link_share(node) > 0.95


def _length(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _prose(node: LexborNode) -> int:
    return _length(node) - sum(map(_length, node.css("a[href]")))


def _link_share(node: LexborNode) -> float:
    return 1 - _prose(node) / max(_length(node), 1)
