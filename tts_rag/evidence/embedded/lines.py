"""In a document, the sentence is chosen first and the reader marks the answer in it.

A reader alone is lost there: a handbook has a duration on every line, and it takes any of them.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tts_rag.audit.clashes.remarks import Remark, remarks_of
from tts_rag.evidence.scopes.periods import without_years, years_in
from tts_rag.filing.countries import describe
from tts_rag.filing.scope import EVERYWHERE
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question
from tts_rag.records import Source
from tts_rag.scoring.table import Floats
from tts_rag.text.sentences import QUESTION_MARKS
from tts_rag.text.words import content_words

_LINES = 2
_HOPELESS, _BEHIND_BEST = -7.0, 4.0  # log-odds
_STEM = 5
_NEARNESS_WEIGHT, _NEAR = 12.0, 0.5  # log-odds for each unit of cosine above or below that
_WORDS_WEIGHT = 3.0  # log-odds for having all of the question's words
_SAME_WORD, _MOST_BY_WORD = 0.55, 1.5  # a cosine, and log-odds
_OPENS = (*QUESTION_MARKS, ":", "：")


@dataclass(frozen=True, slots=True, eq=False)
class FittingLine:
    remark: Remark
    opening: str  # its title and heading, and the sentence before it if it needs one
    fit: float  # log-odds that it answers

    @property
    def window(self) -> Excerpt:
        """What a reader gets of it."""
        source = dataclasses.replace(self.remark.source, title=self.opening or None)
        return Excerpt(source, (self.remark.quote,), self.remark.language)


def best_lines(
    toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]
) -> list[list[FittingLine]]:
    """Return the statements of each excerpt that are likeliest to answer, best first."""
    remarks = [remarks_of(_with_scope(e, question), e.passages, e.language) for e in excerpts]
    queries = [_as_put_to(excerpt, question) for excerpt in excerpts]
    ranked: list[list[FittingLine]] = [[] for _ in excerpts]
    for query in dict.fromkeys(queries):
        rows = [row for row, own in enumerate(queries) if own == query]
        together = [remark for row in rows for remark in remarks[row]]
        fits = iter(fit_of(toolkit, query, question.language, together))
        for row in rows:
            ranked[row] = [
                FittingLine(remark, opening_of(remark, query, question.language), fit)
                for remark, fit in _leading([(remark, next(fits)) for remark in remarks[row]])
            ]
    return ranked


def _as_put_to(excerpt: Excerpt, question: Question) -> str:
    """A version does not name each year in which it holds."""
    versioned = excerpt.source.day and not years_in(question.text) & years_in(excerpt.text)
    return without_years(question.text) if versioned else question.text


def _leading(fitted: list[tuple[Remark, float]]) -> list[tuple[Remark, float]]:
    best = sorted(fitted, key=lambda each: -each[1])[:_LINES]
    return [each for each in best if each[1] >= max(best[0][1] - _BEHIND_BEST, _HOPELESS)]


def line_fit(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> float:
    [lines] = best_lines(toolkit, question, [excerpt])
    return lines[0].fit if lines else _HOPELESS


def fit_of(toolkit: Toolkit, query: str, language: str, remarks: Sequence[Remark]) -> Floats:
    """A cross-encoder's log-odds, steadied by the encoder's cosine and by shared words."""
    if not remarks:
        return np.zeros(0)
    texts = [f"{opening_of(r, query, language)} {r.quote.text}".strip() for r in remarks]
    own = toolkit.embed([remark.quote.text for remark in remarks])
    headings = toolkit.embed([_place(remark) or remark.quote.text for remark in remarks])
    [asked] = toolkit.embed([query])
    # Not @: its rounding depends on a row's place, and copies must tie.
    nearness = np.einsum("kij,j->ki", [own, (own + headings) / 2], asked).max(axis=0)
    wanted = _stems(query, language)
    shared = [len(wanted & _stems(t, r.language)) for t, r in zip(texts, remarks, strict=True)]
    return np.asarray(
        toolkit.relevance(query, texts)
        + _NEARNESS_WEIGHT * (nearness - _NEAR)
        + _WORDS_WEIGHT * np.array(shared) / max(len(wanted), 1)
    )


def wording_odds(toolkit: Toolkit, question: Question, windows: Sequence[Excerpt]) -> list[float]:
    """Log-odds from the question's least matched word: a taxi's fare is not a train's."""
    asked = [w for w in content_words(question.text, question.language) if not w.isdigit()]
    said = [content_words(f"{w.source.title or ''} {w.text}", w.language) for w in windows]
    toolkit.embed([word for words in said for word in (*asked, *words)])  # in one batch

    def odds(words: list[str]) -> float:
        weakest = (toolkit.embed(asked) @ toolkit.embed(words).T).max(axis=1).min()
        return float(_NEARNESS_WEIGHT * (weakest - _SAME_WORD))

    found = [odds(words) if asked and words else 0.0 for words in said]
    return [min(max(each, -_MOST_BY_WORD), _MOST_BY_WORD) for each in found]


def opening_of(remark: Remark, query: str, language: str) -> str:
    place, wanted = _place(remark), _stems(query, language)
    missing = wanted - _stems(f"{place} {remark.quote.text}", remark.language)
    leans = remark.lead_in.endswith(_OPENS) or missing & _stems(remark.lead_in, remark.language)
    return f"{place and f'{place}:'} {remark.lead_in if leans else ''}".strip()


def _with_scope(excerpt: Excerpt, question: Question) -> Source:
    """The models must be told what only the path says, if the question asks for it."""
    scope = excerpt.bearings[0].scope.on(question.scope.axes) if excerpt.bearings else EVERYWHERE
    label, title = describe(scope, question.language), excerpt.source.title or ""
    if label in title:
        return excerpt.source
    return dataclasses.replace(excerpt.source, title=f"{label} {title}".strip())


def _place(remark: Remark) -> str:
    names = (remark.source.title, *remark.quote.headings[-1:])
    return " > ".join(dict.fromkeys(filter(None, names)))


def _stems(text: str, language: str) -> set[str]:
    return {word[:_STEM] for word in content_words(text, language)}
