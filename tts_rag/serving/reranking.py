"""The filter as a reranker: a score for each document, in Cohere's, Jina's or TEI's shape."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tts_rag.journal import Journal
from tts_rag.models.calibration import chance_of
from tts_rag.records import Answer, Kind, Selection, Usage, Verdict
from tts_rag.retrieve.context import in_context
from tts_rag.serving.bodies import RerankBody

if TYPE_CHECKING:
    from tts_rag.models.toolkit import Toolkit

KEPT_ONLY = "tts-rag-kept"
# Clients cut at about 0.2, or at anything above 0 to lose only what was dropped.
_KEPT, _LOW = (0.25, 1.0), (0.01, 0.19)
_LIKELY = 0.5


@dataclass(frozen=True, slots=True)
class Ranked:
    index: int
    score: float
    verdict: Verdict


def ranking(result: Answer | Selection, journal: Journal, toolkit: Toolkit) -> list[Ranked]:
    """Best first. Each source's id is its position among the documents."""
    # Chunks of one file pass for independent voters, and can outvote the one that answers.
    confidence = result.confidence if isinstance(result, Answer) else None
    doubtful = confidence is not None and confidence < _LIKELY
    ranked = []
    with journal.timing("rerank"):
        for verdict in result.verdicts:
            lost = not verdict.kept and verdict.kind in (Kind.CONTRADICTED, Kind.LOW_SCORE)
            score = 0.0
            if verdict.kind != Kind.COPY and (doubtful or not lost):
                least, most = _KEPT if verdict.kept else _LOW
                score = least + (most - least) * _relevance(verdict.source_id, journal, toolkit)
            ranked.append(Ranked(int(verdict.source_id), score, verdict))
    return sorted(ranked, key=lambda each: (-each.score, each.index))


def _relevance(source_id: str, journal: Journal, toolkit: Toolkit) -> float:
    source = journal.sources[source_id]
    texts = [in_context(source, passage) for passage in journal.passages[source_id]]
    return max(map(chance_of, toolkit.relevance(journal.question, texts)), default=0.0)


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
