"""The filter as a reranker: a score for each document, in Cohere's, Jina's or TEI's shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tts_rag.journal import Journal
from tts_rag.models.calibration import chance_of
from tts_rag.records import Kind, Selection, Usage, Verdict
from tts_rag.retrieve.context import in_context
from tts_rag.serving.bodies import RerankBody

if TYPE_CHECKING:
    from tts_rag.models.toolkit import Toolkit

KEPT_ONLY = "tts-rag-kept"
# Clients cut at about 0.2, or at anything above 0 to lose only what was dropped.
_KEPT, _SILENT = (0.25, 1.0), (0.01, 0.24)


@dataclass(frozen=True, slots=True)
class Ranked:
    index: int
    score: float
    verdict: Verdict


def ranking(selection: Selection, journal: Journal, toolkit: Toolkit) -> list[Ranked]:
    """Best first. Each source's id is its position among the documents."""
    scored = [verdict for verdict in selection.verdicts if not _is_dropped(verdict)]
    read = [(v.source_id, p) for v in scored for p in journal.passages[v.source_id]]
    texts = [in_context(journal.sources[source_id], passage) for source_id, passage in read]
    relevance: dict[str, float] = {}
    with journal.timing("rerank"):
        odds = toolkit.relevance(journal.question, texts)
    for (source_id, _), own in zip(read, odds, strict=True):
        relevance[source_id] = max(chance_of(own), relevance.get(source_id, 0.0))
    ranked = [
        Ranked(
            int(verdict.source_id), _score(verdict, relevance.get(verdict.source_id, 0)), verdict
        )
        for verdict in selection.verdicts
    ]
    return sorted(ranked, key=lambda each: (-each.score, each.index))


def reply_to(body: RerankBody, request_id: str, ranked: Sequence[Ranked], usage: Usage) -> Any:
    told = [each for each in ranked if each.score or body.model != KEPT_ONLY][: body.top_n or None]
    if body.texts is not None:
        return [
            {"index": each.index, "score": each.score}
            | ({"text": body.texts[each.index]} if body.return_text else {})
            for each in told
        ]
    results = [
        {"index": each.index, "relevance_score": each.score}
        | ({"document": {"text": body.given[each.index]}} if body.return_documents else {})
        | {"tts_rag": {"kind": each.verdict.kind, "reason": each.verdict.reason}}
        for each in told
    ]
    return {
        "id": request_id,
        "model": body.model or "tts-rag",
        "results": results,
        "usage": {"total_tokens": usage.prompt_tokens + usage.completion_tokens},
    }


def _is_dropped(verdict: Verdict) -> bool:
    lost = not verdict.kept and verdict.kind in (Kind.CONTRADICTED, Kind.LOW_SCORE)
    return lost or verdict.kind == Kind.COPY


def _score(verdict: Verdict, relevance: float) -> float:
    if _is_dropped(verdict):
        return 0.0
    least, most = _KEPT if verdict.kept else _SILENT
    return least + (most - least) * relevance
