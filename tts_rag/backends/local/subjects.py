"""Different is not rival: two people of one name have two birthdays, two leaves two limits."""

from __future__ import annotations

import functools

import regex

from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Question, Statement
from tts_rag.text.markup import plain
from tts_rag.text.words import CAPITALISES_NOUNS, fold, split_words, stems, stop_words

_NAME_OR_YEAR = regex.compile(r"(?<=[\w,(] ?)\b\p{Lu}\p{L}{2,}|\b\d{4}\b")
_FEWEST_NAMES = 6
_SHARED_NAMES = 0.25
_SURE, _STILL_CONTRADICTS = 0.7, 0.2


def about_different_things(
    toolkit: Toolkit, question: Question, one: Statement, other: Statement
) -> bool:
    exchanged = [_exchanges_a_word(question, claim) for claim in (one, other)]
    return exchanged[0] != exchanged[1] or _are_namesakes(toolkit, question, one, other)


def _exchanges_a_word(question: Question, claim: Statement) -> bool:
    """Whether it has "advanced sick leave" for "advanced annual leave", and nowhere "annual"."""
    asked, said = (split_words(fold(text)) for text in (question.text, plain(claim.sentence)))
    frames = set(zip(said, said[2:], strict=False))
    known = stems(split_words(fold(claim.basis or "")))
    return any(
        (before, after) in frames
        and stop_words(question.language).isdisjoint((before, word, after))
        and not stems([word]) <= known
        for before, word, after in zip(asked, asked[1:], asked[2:], strict=False)
    )


def _are_namesakes(toolkit: Toolkit, question: Question, one: Statement, other: Statement) -> bool:
    if one.language != other.language or one.language in CAPITALISES_NOUNS:
        return False
    given = set(split_words(fold(f"{question.text} {one.value} {other.value}")))
    own, theirs = (_names(claim.basis or "", claim.language) - given for claim in (one, other))
    if (fewest := min(len(own), len(theirs))) >= _FEWEST_NAMES:
        return len(own & theirs) <= _SHARED_NAMES * fewest
    # Each sentence names something of its own. If they clash even with one value, they are two.
    pairs = ((one, theirs), (other, own))
    if not all(_names(claim.sentence, claim.language) - given - rest for claim, rest in pairs):
        return False
    if min(one.confidence, other.confidence) < _SURE:
        return False
    first, second = (plain(c.sentence).replace(str(c.value), str(one.value)) for c in (one, other))
    orders = (first, second), (second, first)
    return all(toolkit.infer(*pair).contradicts >= _STILL_CONTRADICTS for pair in orders)


@functools.lru_cache(maxsize=1024)
def _names(text: str, language: str) -> frozenset[str]:
    return frozenset(map(fold, _NAME_OR_YEAR.findall(text))) - stop_words(language)
