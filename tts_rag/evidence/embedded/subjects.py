"""Different is not rival: two people of one name have two birthdays.

Answers are rivals unless the texts show that they are about different things.
"""

from __future__ import annotations

import functools

import regex

from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Question, Statement
from tts_rag.text.words import fold, split_words, stop_words

_NAME_OR_YEAR = regex.compile(r"(?<=[\w,(] ?)\b\p{Lu}\p{L}{2,}|\b\d{4}\b")
_CAPITALISES_NOUNS = ("de", "lb")
_FEWEST_NAMES = 6
_SHARED_NAMES = 0.25
_SURE_READING = 0.9
_STILL_CONTRADICTS = 0.2


def about_different_things(
    toolkit: Toolkit, question: Question, one: Statement, other: Statement
) -> bool:
    """Whether two answers that a reader marked speak of two things."""
    if not all(str(claim.value) in _sentence(claim) for claim in (one, other)):
        return False  # yes and no are always rivals
    if one.language != other.language or one.language in _CAPITALISES_NOUNS:
        return False
    overlap = _shared_names(question, one, other)
    if overlap is not None:
        return overlap <= _SHARED_NAMES
    pairs = ((one, other), (other, one))
    if min(one.confidence, other.confidence) < _SURE_READING or not all(
        _names(_sentence(claim), claim.language) - _given(question, claim.value, rival.basis)
        for claim, rival in pairs
    ):
        return False
    # Each sentence names something of its own. Give both the same answer: if they still clash,
    # they describe two things.
    value = min(str(one.value), str(other.value))
    return all(
        toolkit.infer(*(_sentence(c).replace(str(c.value), value) for c in pair)).contradicts
        >= _STILL_CONTRADICTS
        for pair in sorted(pairs, key=lambda pair: str(pair[0].value))
    )


def _sentence(claim: Statement) -> str:
    return claim.quote.text if claim.quote else ""


def _given(question: Question, *texts: str | None) -> set[str]:
    return set(split_words(fold(" ".join(filter(None, (question.text, *texts))))))


def _shared_names(question: Question, one: Statement, other: Statement) -> float | None:
    """The share of names and years that two texts have in common, if each has enough to tell."""
    given = _given(question, one.value, other.value)
    own, theirs = (_names(claim.basis or "", claim.language) - given for claim in (one, other))
    fewest = min(len(own), len(theirs))
    return len(own & theirs) / fewest if fewest >= _FEWEST_NAMES else None


@functools.lru_cache(maxsize=1024)
def _names(text: str, language: str) -> frozenset[str]:
    return frozenset(map(fold, _NAME_OR_YEAR.findall(text))) - stop_words(language)
