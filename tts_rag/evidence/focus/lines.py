"""Single sentences and rows, and how well each fits a query."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import regex

from tts_rag.audit.clashes import Remark, remarks_of
from tts_rag.evidence.embedded.lines import fit_of
from tts_rag.evidence.focus.survey import Pick, Survey, placed
from tts_rag.evidence.scopes.periods import years_in
from tts_rag.filing.scope import Scope
from tts_rag.parts import Bearing
from tts_rag.records import Hit
from tts_rag.scoring.table import Floats
from tts_rag.text.words import split_words
from tts_rag.voting.copies import with_one_figure

_FEWEST_WORDS = 3
_LONGEST_DATELINE = 16  # letters
_ASKS = regex.compile(r"[?？؟:：]\W*$|ですか。$")
_FIGURE = regex.compile(r"\d")
_PASSAGE_WEIGHT = 6.0
_TWIN_HITS = 5
_TWINS = 4
_SAME_MATTER = 0.6  # cosine from which two sentences are worth comparing


@dataclass(frozen=True, slots=True)
class Line:
    remark: Remark
    scope: Scope
    passage_score: float

    @property
    def text(self) -> str:
        return self.remark.quote.text

    @property
    def heading(self) -> str:
        return "".join(self.remark.quote.headings[-1:]) or self.remark.source.title or ""

    @property
    def section(self) -> tuple[str, tuple[str, ...]]:
        return self.remark.source.id, self.remark.quote.headings

    @property
    def has_figure(self) -> bool:
        return bool(_FIGURE.search(self.text.lstrip("0123456789.) ")))

    def picked(self, rank: int | None) -> Pick:
        remark = self.remark
        return Pick(remark.source, remark.quote, remark.language, Bearing(self.scope, rank))


def lines_of(hits: Iterable[Hit], survey: Survey) -> list[Line]:
    """The statements in these passages that could fall under the question's scope."""
    lines: dict[tuple[str, str], Line] = {}
    for hit in hits:
        source, passage, language = placed(hit)
        sentences = survey.sentences(source, passage, language)
        for remark in remarks_of(source, [passage], language):
            text = remark.quote.text
            start = passage.text.find(text)
            scope = [s for (begin, _), s in sentences if begin < start + len(text)][-1]
            if _states_something(text) and not scope.differs(survey.question.scope):
                lines.setdefault((source.id, text), Line(remark, scope, hit.score))
    return list(lines.values())


def _states_something(text: str) -> bool:
    """A question, a line that opens a list and a date line do not."""
    short = sum(map(str.isalpha, text)) <= _LONGEST_DATELINE
    dateline = short and years_in(text.replace(".", " ")) and not text.endswith((".", "。"))
    return len(split_words(text)) >= _FEWEST_WORDS and not (dateline or _ASKS.search(text))


def fits(lines: Sequence[Line], query: str, survey: Survey) -> Floats:
    """Return the log-odds that each line is what the query asks for."""
    own = fit_of(survey.toolkit, query, survey.question.language, [line.remark for line in lines])
    return own + _PASSAGE_WEIGHT * np.array([line.passage_score for line in lines]).clip(0, 1.3)


def twins_of(points: Sequence[Line], known: Sequence[Line], survey: Survey) -> list[Line]:
    """Lines of other sources that may confirm or contradict the points, wherever they stand."""
    searches = (survey.search_trusted(f"{p.heading}\n{p.text}".strip(), _TWIN_HITS) for p in points)
    hits = {(hit.source_id, hit.text): hit for found in searches for hit in found}
    others = {(o.remark.source.id, o.text): o for o in (*lines_of(hits.values(), survey), *known)}
    pool = list(others.values())
    if not points or not pool:
        return []
    own, theirs = (survey.embed([with_one_figure(n.text) for n in ns]) for ns in (points, pool))
    twins: list[Line] = []
    for point, row in zip(points, own @ theirs.T, strict=True):
        by_source: dict[str, Line] = {}
        for at in (-row).argsort(kind="stable"):
            other = pool[at]
            if row[at] < _SAME_MATTER or len(by_source) == _TWINS:
                break
            if other.remark.source != point.remark.source and not other.scope.differs(point.scope):
                by_source.setdefault(other.remark.source.id, other)
        twins += by_source.values()
    return twins
