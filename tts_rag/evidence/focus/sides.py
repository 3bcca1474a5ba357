"""For a comparison: a search for each side, so that neither crowds out the other."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import regex

from tts_rag.evidence.focus.lines import Line, fits, lines_of, twins_of
from tts_rag.evidence.focus.points import most_telling
from tts_rag.evidence.focus.survey import Pick, Survey
from tts_rag.evidence.scopes.periods import years_in
from tts_rag.filing.countries import describe
from tts_rag.filing.scope import EVERYWHERE, Scope
from tts_rag.journal import Journal
from tts_rag.text.words import content_words, word_spans

_HITS = 32
_PASSAGES = 6
_POINTS = 3  # for each side
_BARE = 2  # words
_MOST_SIDES = 6
_COVERED, _BEHIND_BEST, _FIGURE_BONUS = -3.0, 4.0, 2.0  # log-odds
_JOINT = regex.compile(
    r"(?<=\w),? (?:and|with|or|to|from|than|vs\.?|versus|und|mit|oder|zu|als|y|con|o|et|avec|ou) "
    r"|(?<=[\p{Han}\p{Katakana}\p{Latin}\dー])[と和与](?=[\p{Han}\p{Katakana}\p{Latin}])",
    regex.I,
)
_WEAK_JOINTS = ("to", "from", "zu", "mit", "with")
_COMPARING = regex.compile(
    r"\bwhat's\b|\b(?:changed|compar\w*|differ\w*|contrast|between|vergleich\w*|untersch\w+|zwischen|diferencia\w*"
    r"|différence\w*|entre)\b|を?比較(?:して)?(?:ください)?|の?違い|を?比べて|比较|有什么区别",
    regex.I,
)


@dataclass(frozen=True, slots=True)
class _Side:
    query: str
    scope: Scope = EVERYWHERE
    year: int | None = None

    @property
    def name(self) -> str:
        return describe(self.scope, "en") or str(self.year or self.query)


def pick_sides(survey: Survey, journal: Journal) -> list[Pick]:
    points: list[Line] = []
    known: list[Line] = []
    for side in _sides(survey)[:_MOST_SIDES]:
        lines = _lines(side, survey)
        known += lines
        if lines := [line for line in lines if not any(_same(line, p) for p in points)]:
            merits = fits(lines, side.query, survey)
            if merits.max() < _COVERED:
                journal.warn(f"Nothing was found for one side of the comparison: {side.name}.")
                continue
            merits += _FIGURE_BONUS * np.array([line.has_figure for line in lines])
            merits[merits < merits.max() - _BEHIND_BEST] = -np.inf
            points += most_telling(lines, merits, _POINTS, survey)
    picks = [point.picked(rank) for rank, point in enumerate(points)]
    twins = [t for t in twins_of(points, known, survey) if not any(_same(t, p) for p in points)]
    return picks + [twin.picked(None) for twin in twins]


def _same(one: Line, other: Line) -> bool:
    return (one.remark.source.id, one.text) == (other.remark.source.id, other.text)


def _lines(side: _Side, survey: Survey) -> list[Line]:
    hits = survey.search_trusted(side.query, _HITS)
    if side.year:
        days = [h.source.day for h in hits[:12] if h.source.day and h.source.day.year <= side.year]
        hits = [h for h in hits if h.source.day and days and h.source.day.year == max(days).year]
    by_hit = [[n for n in lines_of([h], survey) if not n.scope.differs(side.scope)] for h in hits]
    own = [[n for n in lines if n.scope.on(side.scope.axes) or not side.scope] for lines in by_hit]
    found = [lines for lines in own if lines] or [lines for lines in by_hit if lines]
    return [line for lines in found[:_PASSAGES] for line in lines]


def _sides(survey: Survey) -> list[_Side]:
    question = survey.question
    text = _COMPARING.sub(lambda word: " " * len(word[0]), question.text)
    for axis in sorted(question.scope.axes):
        if len(question.scope.keys(axis)) > 1:
            named = survey.scopes.asked_in(text, question.language)
            found = [(tag, span) for tag, span in named if tag.axis == axis]
            # The scope filters, so the search can be for the matter alone.
            query = _without(text, {span for _, span in found})
            if not content_words(query, question.language):
                query = text
            return [_Side(query, Scope((tag,))) for tag in dict.fromkeys(tag for tag, _ in found)]
    if len(years := sorted(years_in(text))) > 1:
        query = _without(text, [m.span() for m in regex.finditer(r"\d{4}", text)])
        return [_Side(query, year=year) for year in years]
    return [_Side(query) for query in _split(text, question.language)]


def _split(text: str, language: str) -> list[str]:
    """ "Notice for managers and interns" asks for the notice of each."""
    joints = list(_JOINT.finditer(text))
    if not joints:
        return [text]
    joint = min(joints, key=lambda joint: joint[0].strip(", ").lower() in _WEAK_JOINTS)
    words = [span for span in word_spans(text) if content_words(text[slice(*span)], language)]
    before = [span for span in words if span[1] <= joint.start()]
    after = [span for span in words if span[0] >= joint.end()]
    if not (count := min(len(before), len(after))):
        return [text]
    first, second = (before[-count][0], joint.end()), (joint.start(), after[count - 1][1])
    if len(words) <= _BARE:  # "Basic or Pro: what is the difference?"
        return [text[slice(*before[-1])], text[slice(*after[0])]]
    return [_without(text, [second]), _without(text, [first])]


def _without(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]} {text[end:]}"
    return " ".join(text.split())
