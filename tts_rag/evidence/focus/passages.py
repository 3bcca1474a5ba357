"""For a value: each source's best passages, cut where the scope changes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from itertools import groupby

from tts_rag.evidence.embedded.lines import best_lines
from tts_rag.evidence.focus.excerpts import excerpt_of
from tts_rag.evidence.focus.shelf import passage_of
from tts_rag.evidence.focus.survey import Survey
from tts_rag.evidence.scoping import parts_of
from tts_rag.filing.scope import Scope
from tts_rag.parts import Bearing, Excerpt
from tts_rag.records import Passage

_LEADING = 8  # sources
_COUNTERPARTS = 6  # passages
_MOST_SCOPES = 6  # of one source: each is read on its own


def with_counterparts(found: list[Excerpt], survey: Survey) -> list[Excerpt]:
    """Search again with the best sentence, which finds its other versions and variants."""
    documents = [excerpt for excerpt in found[:_LEADING] if excerpt.is_document]
    parts = [part for e in documents for part in parts_of(with_scopes(e, survey)) if part.passages]
    lines = [line for own in best_lines(survey.toolkit, survey.question, parts) for line in own]
    if not lines:
        return found
    quote = max(lines, key=lambda line: line.fit).remark.quote
    by_id = {excerpt.source.id: excerpt for excerpt in found}
    for hit in survey.search(" ".join((*quote.headings[-1:], quote.text)), _COUNTERPARTS):
        known = by_id.get(hit.source_id)
        new = excerpt_of(hit.source, [passage_of(hit)], survey.settings)
        if known is None and all(new.text != excerpt.text for excerpt in found):
            by_id[hit.source_id] = new
        elif known and new.passages[0] not in known.passages:
            by_id[hit.source_id] = dataclasses.replace(
                known, passages=known.passages + new.passages
            )
    return list(by_id.values())


def with_scopes(excerpt: Excerpt, survey: Survey) -> Excerpt:
    """Leave out what is about another scope than the question's, and note that of the rest."""
    scoped = [survey.sentences(excerpt.source, p, excerpt.language) for p in excerpt.passages]
    if not any(scope for sentences in scoped for _, scope in sentences):
        return excerpt
    runs = [run for passage in excerpt.passages for run in _runs(excerpt, passage, survey)]
    scopes = list(dict.fromkeys(scope for _, scope in runs))
    if len(scopes) > _MOST_SCOPES:
        texts = ["\n".join(run.text for run, own in runs if own == scope) for scope in scopes]
        nearness = survey.embed(texts) @ survey.embed([survey.question.text])[0]
        scopes = [scopes[at] for at in (-nearness).argsort(kind="stable")[:_MOST_SCOPES]]
    runs = [(run, scope) for run, scope in runs if scope in scopes]
    return dataclasses.replace(
        excerpt,
        passages=tuple(run for run, _ in runs),
        bearings=tuple(Bearing(scope) for _, scope in runs),
        elsewhere=not runs,
    )


def _runs(excerpt: Excerpt, passage: Passage, survey: Survey) -> Iterator[tuple[Passage, Scope]]:
    sentences = survey.sentences(excerpt.source, passage, excerpt.language)
    for scope, run in groupby(sentences, key=lambda sentence: sentence[1]):
        spans = [span for span, _ in run]
        text = passage.text[spans[0][0] : spans[-1][1]]
        only_headings = all(line.startswith("#") for line in text.splitlines() if line.strip())
        if not (only_headings or scope.differs(survey.question.scope)):
            yield dataclasses.replace(passage, text=text), scope
