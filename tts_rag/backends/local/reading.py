"""Reading each promising passage for what it answers. Snippets and documents are read alike."""

from __future__ import annotations

import dataclasses
import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tts_rag.backends.local.spans import Mark, marks_in
from tts_rag.backends.local.yes_no import NO, YES, yes_or_no
from tts_rag.models.calibration import Features, log_odds
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Match, Question, Statement
from tts_rag.records import Passage
from tts_rag.retrieve.context import in_context
from tts_rag.runtime.memo import Memo
from tts_rag.text.markup import plain
from tts_rag.text.values.compare import read_value
from tts_rag.text.values.names import is_short_form, name_words
from tts_rag.text.words import split_words
from tts_rag.voting.ballots import FIRM

FAINTEST = 0.02  # a reading with a lower chance makes no claim

_MARKS = 3  # of one passage
_DENIED, _FLATLY_DENIED = 0.5, 0.8  # entailment


@dataclass(frozen=True, slots=True)
class Reading:
    claim: Statement
    denied: bool = False  # the sentence names the value only to reject it
    features: Features = field(default_factory=dict, compare=False)


@functools.lru_cache(maxsize=32)
def readings_for(toolkit: Toolkit, question: Question) -> Memo[Excerpt, list[Reading]]:
    """The drafter and the judge ask about the same excerpts."""
    return Memo(functools.partial(_read, toolkit, question), size=256)


def _read(toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]) -> list[list[Reading]]:
    _read_ahead(toolkit, question, excerpts)
    found = [[r for r in marked(toolkit, question, e) if _is_heard(r)] for e in excerpts]
    worded = [r.claim for own in found for r in own if r.features]
    likely = [claim for claim in worded if is_likely(toolkit, claim)]
    denied = _denied(toolkit, question, likely)
    return [[dataclasses.replace(r, denied=r.claim in denied) for r in own] for own in found]


def _read_ahead(toolkit: Toolkit, question: Question, excerpts: Sequence[Excerpt]) -> None:
    """Give each model all its passages as one batch. It keeps the results for `marked`."""
    for language in dict.fromkeys(excerpt.language for excerpt in excerpts):
        pairs = [
            (match.query or question.text, in_context(excerpt.source, passage))
            for excerpt in excerpts
            for passage, match in excerpt.matched
            if excerpt.language == language and match.promising and not match.computed
        ]
        if pairs and not question.yes_no:
            toolkit.reader(question.language, language).read_many(pairs)
        elif question.language == language == "en":
            toolkit.affirms(question.text, [text for _, text in pairs])


def is_likely(toolkit: Toolkit, claim: Statement) -> bool:
    """Whether its words could answer at all. Others are not worth a further model's time.

    Firm words count in full, as on the ballot, or they could vote there and be nobody's rival.
    """
    exactness = 1.0 if claim.exactness >= FIRM else claim.exactness
    return claim.confidence * exactness >= toolkit.calibration.floor


def _is_heard(reading: Reading) -> bool:
    return reading.claim.confidence >= FAINTEST


def marked(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> Iterator[Reading]:
    """Yield every reading of the excerpt, however faint."""
    for passage, match in excerpt.matched:
        claim = functools.partial(_claim, question, excerpt, match)
        if match.computed:
            yield Reading(claim(match.computed, passage, 1.0, 1.0))
            return
        if not match.promising:
            continue
        if not question.yes_no:
            for mark, features in _marks(toolkit, question, excerpt, passage, match):
                chances = toolkit.calibration.answer, toolkit.calibration.exactness
                found = claim(mark.value, mark.quote, *(chance(features) for chance in chances))
                yield Reading(found, features=features)
        elif decided := yes_or_no(toolkit, question, excerpt, passage):
            quote, yes = decided
            sureness, value = max((yes, YES), (1 - yes, NO))
            chance = toolkit.calibration.unread(match.relevance)
            yield Reading(claim(value, quote, chance, sureness))


def _claim(
    question: Question,
    excerpt: Excerpt,
    match: Match,
    value: str,
    quote: Passage,
    confidence: float,
    exactness: float,
) -> Statement:
    return Statement(
        f"{question.text} → {' '.join(value.split())}",
        excerpt.language,
        value=value,
        confidence=confidence,
        quote=quote,
        basis=excerpt.text,
        scope=match.scope,
        rank=match.rank,
        extracted=True,
        exactness=exactness,
    )


def _marks(
    toolkit: Toolkit, question: Question, excerpt: Excerpt, passage: Passage, match: Match
) -> Iterator[tuple[Mark, Features]]:
    source, language = excerpt.source, excerpt.language
    reader = toolkit.reader(question.language, language)
    spans = reader.read(match.query or question.text, in_context(source, passage))
    marks = marks_in(source, passage, language, spans)[:_MARKS]
    asked = name_words(question.text, question.language)
    multilingual = float({question.language, language} != {"en"})
    for mark in marks:
        features = {
            "relevance": log_odds(match.relevance),
            "reader": mark.log_odds,
            "multilingual": multilingual,
            "multilingual reader": multilingual * mark.log_odds,
            "foreign": float(language != question.language),
            "runner-up": float(mark is not marks[0]),
            "share": mark.share,
            "length": math.log(len(split_words(mark.value)) or 1),
            "figure": float(bool(read_value(mark.value, language).mentions)),
            "echo": float(is_short_form(name_words(mark.value, language), asked)),
            "heading": float(mark.in_heading),
        }
        if not (features["echo"] and features["runner-up"]):
            yield mark, features


def _denied(toolkit: Toolkit, question: Question, claims: Sequence[Statement]) -> set[Statement]:
    """A reader overlooks negation. A sentence beside the point can contradict too, so a denial
    must be entailed."""

    def asking(lead: str, asked: Sequence[Statement]) -> list[tuple[str, str]]:
        return [(plain(claim.sentence), f"{lead} {claim.value}.") for claim in asked]

    def entailing(lead: str, chance: float, asked: Sequence[Statement]) -> set[Statement]:
        inferences = zip(asked, toolkit.infer_many(asking(lead, asked)), strict=True)
        return {claim for claim, its in inferences if its.entails >= chance}

    answers = zip(claims, toolkit.infer_many(asking(question.text, claims)), strict=True)
    doubted = {claim: its for claim, its in answers if its.entails < _DENIED}
    denied = entailing("It is not", _FLATLY_DENIED, list(doubted))
    opposed = [c for c, its in doubted.items() if its.contradicts >= _DENIED and c not in denied]
    return denied | entailing(f"{question.text} Not", _DENIED, opposed)
