"""An index's stored text, and where in it a quote stands."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tts_rag.records import Citation, Passage, Source
from tts_rag.serving.content import web_address
from tts_rag.serving.refusals import Refusal
from tts_rag.text.markup import plain

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.index.where import Where

_COUNTED = re.compile(r"(line|paragraph) (\d+)")


def described(source: Source, passages: Sequence[Passage]) -> dict[str, Any]:
    """Metadata stays out: it may hold what a key is bound by."""
    return {
        "id": source.id,
        "title": source.title,
        "origin": source.origin,
        "url": web_address(source),
        "date": source.date and str(source.date),
        "trust": float(source.trust),
        "passages": [dataclasses.asdict(each) | {"plain": plain(each.text)} for each in passages],
    }


def stored_document(index: Index, source_id: str, where: Where | None) -> dict[str, Any]:
    """One that is outside the filter is refused in the same words as one that does not exist."""
    if (stored := index.stored_source(source_id, where)) is None:
        message = "The index has no such document. Give the id that a result names."
        raise Refusal(404, "document_not_found", message, "id")
    return described(stored.source, stored.passages)


def at_its_own_line(citation: Citation, passages: Sequence[Passage]) -> Citation:
    """A citation comes with the line at which its passage begins."""
    holding = [passage for passage in passages if citation.quote in passage.text]
    passage = max(holding, key=lambda each: each.location == citation.location, default=None)
    told = _COUNTED.match(citation.location or "")
    if not (passage and told and (first := _COUNTED.match(passage.location or ""))):
        return citation
    before = passage.text[: passage.text.index(citation.quote)]
    passed = before.count("\n") - (before.count("\n\n") if first[1] == "paragraph" else 0)
    location = f"{first[1]} {int(first[2]) + passed}{told.string[told.end() :]}"
    return dataclasses.replace(citation, location=location)
