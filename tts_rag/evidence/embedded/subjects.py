"""Different is not rival: two people of one name have two birthdays.

Answers are rivals unless the texts show that they are about different things.
"""

from __future__ import annotations

import functools

import regex

from tts_rag.evidence.embedded.toolkit import Toolkit
from tts_rag.evidence.parts import Question, Statement
from tts_rag.text.words import fold, split_words, stop_words

_NAME_OR_YEAR = regex.compile(r"(?<=[\w,(] ?)\b\p{Lu}\p{L}{2,}|\b\d{4}\b")
_CAPITALISES_NOUNS = ("de", "lb")
_FEWEST_NAMES = 6
_SHARED_NAMES = 0.25
_SURE_READING = 0.9
_STILL_CONTRADICTS = 0.9


def about_different_things(
    toolkit: Toolkit, question: Question, one: Statement, other: Statement
) -> bool:
    """Whether two answers that a reader marked speak of two things."""
    overlap = _shared_names(question, one, other)
    if overlap is not None:
        return overlap <= _SHARED_NAMES
    if min(one.confidence, other.confidence) < _SURE_READING:
        return False
    # Give both the same answer. If they still cannot both be true, they describe two things.
    one, other = sorted((one, other), key=lambda claim: str(claim.value))
    first, second = (
        claim.quote.text.replace(str(claim.value), str(one.value))
        for claim in (one, other)
        if claim.quote
    )
    return all(
        toolkit.infer(premise, hypothesis).contradicts >= _STILL_CONTRADICTS
        for premise, hypothesis in ((first, second), (second, first))
    )


def _shared_names(question: Question, one: Statement, other: Statement) -> float | None:
    """The share of names and years that two texts have in common, if each has enough to tell."""
    if one.language != other.language or one.language in _CAPITALISES_NOUNS:
        return None
    given = set(split_words(fold(f"{question.text} {one.value} {other.value}")))
    own, theirs = (_names(claim.basis or "", claim.language) - given for claim in (one, other))
    fewest = min(len(own), len(theirs))
    return len(own & theirs) / fewest if fewest >= _FEWEST_NAMES else None


@functools.lru_cache(maxsize=1024)
def _names(text: str, language: str) -> frozenset[str]:
    return frozenset(map(fold, _NAME_OR_YEAR.findall(text))) - stop_words(language)
