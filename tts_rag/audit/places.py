"""A statement's own line or paragraph, where the index knows only that of its passage."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

import regex

from tts_rag.audit.clashes import Remark, remarks_of
from tts_rag.records import Passage, Source

_COUNTED = regex.compile(r"(line|paragraph) (\d+)(.*)", regex.S)
_TEXT_FILE = regex.compile(r"[^#]*\.(?:txt|md|markdown)", regex.I)
_TWO_ROWS = regex.compile(r"^[^\n:]+: .*\n\n[^\n:]+: ", regex.M)


def located_remarks(source: Source, passage: Passage, language: str) -> Iterator[Remark]:
    counted = _COUNTED.fullmatch(passage.location or "")
    # A record's line is that of its file, and a Markdown table's rows were respaced.
    has_own_lines = _TEXT_FILE.fullmatch(source.id) and not _TWO_ROWS.search(passage.text)
    start = 0
    for remark in remarks_of(source, [passage], language):
        start = passage.text.index(remark.quote.text, start)
        above = passage.text[:start]
        start += len(remark.quote.text)
        location = passage.location
        if counted and (counted[1] == "paragraph" or has_own_lines):
            further = above.count("\n") - above.count("\n\n") * (counted[1] == "paragraph")
            location = f"{counted[1]} {int(counted[2]) + further}{counted[3]}"
        yield dataclasses.replace(
            remark, quote=dataclasses.replace(remark.quote, location=location)
        )
