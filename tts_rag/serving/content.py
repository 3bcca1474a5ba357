"""An answer for a client that shows only text: with its sources and the dissent below it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import regex

from tts_rag.records import Answer, Citation, Kind, Source
from tts_rag.text.markup import plain

_SOURCES, _SET_ASIDE, _NOTES = "Sources:", "Set aside:", "Notes:"
_APPENDIX = re.compile(rf"\n\n(?:{_SOURCES}|{_SET_ASIDE}|{_NOTES})\n- ")
_WORTH_TELLING = (Kind.CONTRADICTED, Kind.LOW_SCORE, Kind.SUPERSEDED, Kind.NOT_JUDGED)
_LONGEST_LINE_PART = 300  # characters
_MOST_SET_ASIDE = 8
_MARKUP = regex.compile(
    r"(?<=!)(?=\[)|(?<=\])(?=[(:])|(?<=<)(?=[A-Za-z/!?])"  # an image, a link or an HTML tag
    r"|(?<=:)(?=/)|(?<=(?i:www))(?=\.)|(?<=\S@)(?=\S)"  # a bare web or mail address
    r"|(?<=\\)(?=[:/.@])|(?<=&#?\w{2,8})(?=;)"  # one that escapes or entities would spell
)
_LOOKS_BACK = 10  # characters
_WORD_JOINER = "\u2060"
_PLAIN_IN_URL = "%/:?#@&=+,;$"
_WEB_ADDRESS = re.compile(r"https?://[^\s<>\"]+", re.I)


def inert(text: str, after: str = "") -> str:
    """Break markup with an invisible character, as chat clients would render a document's.

    `after` is the text sent before, so that pieces come out as the whole would.
    """
    last = after[-2 * _LOOKS_BACK :].replace(_WORD_JOINER, "")
    return _MARKUP.sub(_WORD_JOINER, last + text, pos=len(last))[len(last) :]


def appendix(answer: Answer, sources: Mapping[str, Source]) -> str:
    """Lists that read well as plain text and as Markdown. Only a source's own `url` is a link."""
    dissent = [
        inert(f"{_short(verdict.source_id)}: {_short(verdict.reason)}")
        for verdict in answer.verdicts
        if not verdict.kept and verdict.kind in _WORTH_TELLING
    ]
    if len(dissent) > _MOST_SET_ASIDE + 1:
        dissent[_MOST_SET_ASIDE:] = [f"and {len(dissent) - _MOST_SET_ASIDE} more"]
    sections = {
        _SOURCES: [_reference(cited, sources.get(cited.source_id)) for cited in answer.citations],
        _SET_ASIDE: dissent,
        _NOTES: [inert(" ".join(warning.split())) for warning in answer.warnings],
    }
    return "".join(
        f"\n\n{heading}" + "".join(f"\n- {line}" for line in lines)
        for heading, lines in sections.items()
        if lines
    )


def without_appendix(content: str) -> str:
    return _APPENDIX.split(content, maxsplit=1)[0].replace(_WORD_JOINER, "")


def links(answer: Answer, sources: Mapping[str, Source], content: str) -> list[dict[str, Any]]:
    """OpenAI's `url_citation`, at the first marker of each citation whose source is on the web."""
    found = []
    for citation in answer.citations:
        marker = f"[{citation.marker}]"
        if url := web_address(sources.get(citation.source_id)):
            start = content.index(marker)
            title = citation.title or citation.source_id
            found.append(
                {"url": url, "title": title, "start_index": start, "end_index": start + len(marker)}
            )
    return found


def web_address(source: Source | None) -> str | None:
    """A document can name its own URL, and `javascript:` is one."""
    return source.url if source and _WEB_ADDRESS.fullmatch(source.url or "") else None


def _reference(citation: Citation, source: Source | None) -> str:
    name = _short(citation.source_id)
    if citation.title and citation.title not in (citation.source_id, *_places(citation)):
        name = f"{_short(citation.title)} ({name})"
    date = citation.date or (source and source.date)
    details = [_short(str(detail)) for detail in (citation.location, date) if detail]
    line = f"[{citation.marker}] {', '.join([name, *details])}: “{_short(plain(citation.quote))}”"
    url = web_address(source)
    return f"{inert(line)} {quote(url, safe=_PLAIN_IN_URL)}" if url else inert(line)


def _places(citation: Citation) -> list[str]:
    """A location may end in its heading, which is often the title."""
    return (citation.location or "").split(", ", 1)


def _short(text: str) -> str:
    """One line, in which a document's own "[9]" cannot pass for a citation."""
    line = re.sub(r"\[([\d\s,–-]+)\]", r"⟦\1⟧", " ".join(text[: 4 * _LONGEST_LINE_PART].split()))
    return line if len(line) <= _LONGEST_LINE_PART else f"{line[:_LONGEST_LINE_PART].rstrip()}…"
