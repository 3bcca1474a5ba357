"""Sections of one document that say the same with other figures are variants.

Their headings then name the scopes, whatever those are: "Interns", "Peak season", "Basic plan".
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from rapidfuzz import fuzz

from tts_rag.evidence.scopes.scope import Scope, Tag
from tts_rag.evidence.values.quantities import read_quantities
from tts_rag.records import Passage
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import content_words, fold

Trail = tuple[str, ...]

_SECTION = "section"
_SAME_WORDING = 75  # of 100


def parallel_sections(
    passages: Sequence[Passage], language: str, question: str
) -> dict[Trail, Scope | None]:
    """Return each such section's scope, or None where the question names another of them."""
    trails = {
        trail
        for one, other in combinations(passages, 2)
        if one.headings != other.headings
        and one.headings[:-1] == other.headings[:-1]
        and one.headings
        and other.headings
        and _differ_in_figures(one, other, language)
        for trail in (one.headings, other.headings)
    }
    if not trails:
        return {}
    words = {trail: _stems(trail[-1], language) for trail in trails}
    asked = _stems(question, language) - set.intersection(*words.values())
    named = {trail for trail in trails if words[trail] & asked} or trails
    return {
        trail: Scope((Tag(_SECTION, "-".join(fold(trail[-1]).split()), trail[-1]),))
        if trail in named
        else None
        for trail in trails
    }


def _differ_in_figures(one: Passage, other: Passage, language: str) -> bool:
    own, theirs = (
        [(s, found) for s in split_sentences(p.text, language) if (found := _figures(s, language))]
        for p in (one, other)
    )
    return any(a != b and fuzz.ratio(s, t) >= _SAME_WORDING for s, a in own for t, b in theirs)


def _figures(sentence: str, language: str) -> list[float]:
    quantities = () if sentence.startswith("#") else read_quantities(sentence, language)
    return [quantity.value for quantity in quantities]


def _stems(text: str, language: str) -> set[str]:
    return {word[:5] for word in content_words(text, language)}
