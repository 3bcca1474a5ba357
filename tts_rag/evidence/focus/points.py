"""For an open question: the sentences that tell most, and those that could contest them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tts_rag.evidence.asking.topics import topic_of
from tts_rag.evidence.focus.lines import Line, fits, lines_of, twins_of
from tts_rag.evidence.focus.shelf import hit_of
from tts_rag.evidence.focus.survey import Pick, Survey
from tts_rag.evidence.scopes.periods import years_in
from tts_rag.filing.scope import Scope
from tts_rag.records import Hit, Source
from tts_rag.scoring.table import Flags, Floats

_POINTS = 14
_HITS = 14
_BEHIND_BEST = 11.0  # log-odds, like the bonuses
_COVERED, _BEARS_ON_IT, _SAME_SECTION = 3.0, -1.0, 4.0
_FITTING_HEADING = 0.35  # cosine
_LEADING = 4
_LONGEST_SECTION = 6  # passages
_REPEATS = 0.85  # cosine from which a sentence adds nothing to another
_FIGURE_BONUS = 2.0
_ECHO_BONUS = 1.5
_CROWDING = 0.3  # for each sentence already taken from the same section
_ECHOED = 0.7


def pick_points(survey: Survey) -> list[Pick]:
    topic = topic_of(survey.question.text, survey.question.language)
    lines = lines_of(_with_sections(survey.search_trusted(topic, _HITS), survey), survey)
    fit = fits(lines, topic, survey)
    if not lines or fit.max() < _COVERED:
        return []
    # A sentence under a fitting heading need not name the topic again.
    sections = [line.section for line in lines]
    for lead in (-fit).argsort(kind="stable")[:_LEADING].tolist():
        heading, wanted = survey.embed([lines[lead].heading or topic, topic])
        fitting = bool(lines[lead].heading) and heading @ wanted >= _FITTING_HEADING
        beside = np.array([fitting and section == sections[lead] for section in sections])
        fit = np.where(beside, np.maximum(fit, fit[lead] - _SAME_SECTION), fit)
    floor = max(fit.max() - _BEHIND_BEST, _BEARS_ON_IT)
    current = True if years_in(survey.question.text) else ~_superseded(lines)
    merits = np.where((fit >= floor) & current, fit + weight(lines, survey), -np.inf)
    return with_twins(most_telling(lines, merits, _POINTS, survey), lines, survey)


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
    ids = np.array([line.remark.source.id for line in lines])
    merits = merits.copy()
    chosen: list[int] = []
    while len(chosen) < count and merits.max() > -np.inf:
        chosen.append(best := int(merits.argmax()))
        same_scope = np.array([not line.scope.differs(lines[best].scope) for line in lines])
        merits[(vectors @ vectors[best] >= _REPEATS) & (ids != ids[best]) & same_scope] = -np.inf
        merits[best] = -np.inf
        merits -= _CROWDING * np.array([line.section == lines[best].section for line in lines])
    sources = list(dict.fromkeys(lines[at].remark.source.id for at in chosen))
    chosen.sort(key=lambda at: (sources.index(lines[at].remark.source.id), at))
    return [lines[at] for at in chosen]


def with_twins(points: Sequence[Line], known: Sequence[Line], survey: Survey) -> list[Pick]:
    told = {(point.remark.source.id, point.text) for point in points}
    twins = [t for t in twins_of(points, known, survey) if (t.remark.source.id, t.text) not in told]
    return [p.picked(rank) for rank, p in enumerate(points)] + [t.picked(None) for t in twins]


def _superseded(lines: Sequence[Line]) -> Flags:
    """Which lines have a later edition of their document among the others. They only contest."""
    editions = {(line.remark.source, line.scope) for line in lines}
    decreed = [(s, scope) for s, scope in editions if s.title and "valid_from" in s.metadata]

    def has_later(source: Source, scope: Scope) -> bool:
        return any(
            later.title == source.title and own == scope and str(later.day) > str(source.day)
            for later, own in decreed
        )

    return np.array([has_later(line.remark.source, line.scope) for line in lines], dtype=bool)


def _with_sections(hits: Sequence[Hit], survey: Survey) -> list[Hit]:
    """Add the rest of the best hits' sections, and put each source's passages in order."""
    scores = {(hit.source_id, hit.text): hit.score for hit in hits}
    widened = []
    for source in {hit.source_id: hit.source for hit in hits}.values():
        passages = survey.shelf.passages(source.id)
        leads = (hit for hit in reversed(hits[:_LEADING]) if hit.source_id == source.id)
        sizes = Counter(passage.headings for passage in passages)
        beside = {h.headings: h.score for h in leads if sizes[h.headings] <= _LONGEST_SECTION}
        for passage in passages:
            score = scores.get((source.id, passage.text), beside.get(passage.headings))
            if score is not None:
                widened.append(hit_of(source, passage, score))
    return widened
