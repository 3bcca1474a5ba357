"""Different is not rival: two people of one name have two birthdays."""

from __future__ import annotations

import functools

import regex

from tts_rag.parts import Question, Statement
from tts_rag.text.words import fold, split_words, stop_words

_NAME_OR_YEAR = regex.compile(r"(?<=[\w,(] ?)\b\p{Lu}\p{L}{2,}|\b\d{4}\b")
_CAPITALISES_NOUNS = ("de", "lb")
_FEWEST_NAMES = 6
_SHARED_NAMES = 0.25


def are_namesakes(question: Question, one: Statement, other: Statement) -> bool:
    """Whether both passages are full of names and years, and share next to none."""
    if question.yes_no or one.language != other.language or one.language in _CAPITALISES_NOUNS:
        return False
    given = set(split_words(fold(f"{question.text} {one.value} {other.value}")))
    own, theirs = (_names(claim.basis or "", claim.language) - given for claim in (one, other))
    fewest = min(len(own), len(theirs))
    return fewest >= _FEWEST_NAMES and len(own & theirs) <= _SHARED_NAMES * fewest


@functools.lru_cache(maxsize=1024)
def _names(text: str, language: str) -> frozenset[str]:
    return frozenset(map(fold, _NAME_OR_YEAR.findall(text))) - stop_words(language)
