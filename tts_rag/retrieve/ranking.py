"""The one ranker: how likely a passage is to answer, from the reranker and the search."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from tts_rag.models.calibration import Features
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Match
from tts_rag.records import Hit, Passage, Source
from tts_rag.retrieve.context import in_context
from tts_rag.retrieve.corpus import language_of, passage_of
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import split_sentences


@dataclass(frozen=True, slots=True)
class Candidate:
    """Verbatim text that may answer: a passage, or the part of one that is in one scope."""

    source: Source
    passage: Passage
    language: str
    search: float = 0.0
    match: Match = field(default_factory=Match)
    features: Features = field(default_factory=dict, compare=False)

    @property
    def relevance(self) -> float:
        return self.match.relevance

    def matching(self, **changes: object) -> Candidate:
        return dataclasses.replace(self, match=dataclasses.replace(self.match, **changes))  # type: ignore[arg-type]


def scored(
    query: str, language: str, candidates: Sequence[Candidate], toolkit: Toolkit
) -> list[Candidate]:
    """Give each candidate its relevance. It never depends on the other candidates."""
    texts = [in_context(each.source, each.passage) for each in candidates]
    # After sentences of context the reranker loses the thread, and the search does not.
    context = math.log(len(split_sentences(query, language)) or 1)
    results = []
    for candidate, rerank in zip(candidates, toolkit.relevance(query, texts), strict=True):
        features = {
            "rerank": float(rerank),
            "search": candidate.search,
            "foreign": float(candidate.language != language),  # undoes any bias for its own
            "context": context,
            "rerank after context": context * float(rerank),
            "search after context": context * candidate.search,
        }
        found = candidate.matching(relevance=toolkit.calibration.relevance(features))
        results.append(dataclasses.replace(found, features=features))
    return results


def best_first(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda each: (-each.relevance, each.source.id))


def reranked(question: str, hits: Sequence[Hit], settings: Settings) -> list[Hit]:
    """A search's hits in the order in which the pipeline would read them."""
    found = [Candidate(hit.source, passage_of(hit), language_of(hit), hit.score) for hit in hits]
    language = detect_language(question, likely={each.language for each in found})
    chances = [each.relevance for each in scored(question, language, found, Toolkit(settings))]
    return [hits[at] for at in sorted(range(len(hits)), key=lambda at: -chances[at])]
