"""For an open question: the sentences that tell most, and those that could contest them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tts_rag.evidence.focus.lines import Line, lines_of, nearness, twins_of
from tts_rag.evidence.focus.survey import Pick, Survey
from tts_rag.records import Hit
from tts_rag.scoring.table import Floats

POINTS = 12
_HITS = 14
_BEHIND_BEST = 0.3
_REPEATS = 0.85  # cosine from which a sentence adds nothing to another
_FIGURE_BONUS = 0.08
_ECHO_BONUS = 0.05
_ECHOED = 0.7


def pick_points(survey: Survey) -> list[Pick]:
    question = survey.question.text
    lines = lines_of(_with_sections(survey.search(question, _HITS), survey), survey)
    if not lines:
        return []
    fit = 0.6 * np.array([line.passage_score for line in lines])
    fit += 0.4 * nearness(lines, question, survey)
    merits = np.where(fit >= fit.max() - _BEHIND_BEST, fit + weight(lines, survey), -np.inf)
    return with_twins(most_telling(lines, merits, POINTS, survey), lines, survey)


def weight(lines: Sequence[Line], survey: Survey) -> Floats:
    """A sentence matters more if it gives a figure, and if another source says the like."""
    vectors = survey.embed([line.text for line in lines])
    ids = np.array([line.remark.source.id for line in lines])
    echoed = ((vectors @ vectors.T >= _ECHOED) & (ids[:, None] != ids)).any(axis=1)
    return np.asarray(
        _FIGURE_BONUS * np.array([line.has_figure for line in lines]) + _ECHO_BONUS * echoed
    )


def most_telling(lines: Sequence[Line], merits: Floats, count: int, survey: Survey) -> list[Line]:
    """The best lines that do not repeat each other, in reading order."""
    vectors = survey.embed([line.text for line in lines])
    chosen: list[int] = []
    for at in (-merits).argsort(kind="stable").tolist():
        if len(chosen) == count or merits[at] == -np.inf:
            break
        if not any(
            vectors[at] @ vectors[other] >= _REPEATS
            and lines[at].remark.source.id != lines[other].remark.source.id
            and not lines[at].scope.differs(lines[other].scope)
            for other in chosen
        ):
            chosen.append(at)
    sources = list(dict.fromkeys(lines[at].remark.source.id for at in chosen))
    chosen.sort(key=lambda at: (sources.index(lines[at].remark.source.id), at))
    return [lines[at] for at in chosen]


def with_twins(points: Sequence[Line], known: Sequence[Line], survey: Survey) -> list[Pick]:
    told = {(point.remark.source.id, point.text) for point in points}
    twins = [t for t in twins_of(points, known, survey) if (t.remark.source.id, t.text) not in told]
    return [p.picked(rank) for rank, p in enumerate(points)] + [t.picked(None) for t in twins]


def _with_sections(hits: Sequence[Hit], survey: Survey) -> list[Hit]:
    """Add the rest of the best hits' sections, and put each source's passages in order."""
    widened = []
    for source_id in dict.fromkeys(hit.source_id for hit in hits):
        own = {hit.text: hit for hit in hits if hit.source_id == source_id}
        leads = {h.headings: h for h in reversed(hits[:4]) if h.source_id == source_id}
        passages = survey.shelf.passages(source_id)
        for passage in passages:
            lead = leads.get(passage.headings)
            if passage.text in own and not lead:
                widened.append(own[passage.text])
            elif lead and (
                passage.text in own or sum(p.headings == lead.headings for p in passages) <= 6
            ):
                score = max(
                    lead.score - 0.05, own[passage.text].score if passage.text in own else 0
                )
                widened.append(
                    Hit(
                        source_id, passage.text, score, passage.location, lead.source, lead.headings
                    )
                )
    return widened
