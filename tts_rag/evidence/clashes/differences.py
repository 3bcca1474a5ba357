"""Where two statements differ, if they are about the same thing."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex

from tts_rag.evidence.clashes.gists import Gist
from tts_rag.evidence.values.mentions import CODE, DATE, RANGE, Mention
from tts_rag.evidence.values.quantities import Quantity
from tts_rag.text.words import fold, split_words, stop_words

_CAPITALS = regex.compile(r"\p{Lu}\p{Ll}+(?:[ '-]\p{Lu}\p{Ll}+)+")
_MODEL = regex.compile(r"(?<![A-Za-z\d])(?!V\d|FY|REV)([A-Z]+)-?(\d+[A-Za-z]*)")
_DENIAL = regex.compile(
    r"n't\b|\b(?:not|no|never|cannot|nicht|kein\w*|nie|niemals|pas|jamais|nunca|non|nao|niet|geen"
    r"|inte|ikke|не|нет|لا|لن|ليس|नहीं|prohibit\w+|prohib\w+|forbidden|banned|verboten|untersagt"
    r"|unzulassig|interdit\w*)\b|ない|ません|禁止|不可|不[得能允许是会]|没有|않|없|금지"
)


Pairs = Sequence[tuple[Mention, Mention]]


@dataclass(frozen=True, slots=True)
class Difference:
    rivals: Pairs = ()  # values that fill the same blank
    shared: Pairs = ()
    changes: Pairs = ()  # a shared value, and one like it that only one statement gives
    apart: bool = False  # the values show that they are about two things


def difference(one: Gist, other: Gist) -> Difference:
    own, theirs = _unmatched(one, other), _unmatched(other, one)
    rivals = _paired(own, theirs)
    # Beside another difference, a code or a date tells which product or which year is meant.
    labels = sum(a.kind in (CODE, DATE) for a, _ in rivals)
    if (
        0 < labels < len(rivals)
        # "Over 500 needs two quotes", "over 9,000 needs three": one value is the other's condition.
        or (len({a.kind for a, _ in rivals}) > 1 and one.title != other.title)
        or any(a.end <= one.key_end or b.end <= other.key_end for a, b in rivals)
        or _are_two_models(one, other)
    ):
        return Difference(apart=True)
    shared = [
        (a, b) for a in one.mentions for b in other.mentions if a.kind != CODE and a.equals(b)
    ]
    if _within_range(one, other) or _within_range(other, one):
        return Difference(shared=shared)
    changes = [
        *((new, old) for _, old in shared for new in own if _could_replace(new, old)),
        *((old, new) for old, _ in shared for new in theirs if _could_replace(new, old)),
    ]
    return Difference(rivals, shared, changes)


def rival_names(one: Gist, other: Gist) -> tuple[str, str] | None:
    """The one name of several words that each has and the other lacks."""
    own, theirs = _own_names(one, other), _own_names(other, one)
    return (own[0], theirs[0]) if len(own) == len(theirs) == 1 else None


def denies(gist: Gist) -> bool:
    """Only a hint, which decides whether the NLI model is asked."""
    return bool(_DENIAL.search(fold(gist.text)))


def _unmatched(gist: Gist, other: Gist) -> list[Mention]:
    return [mention for mention in gist.mentions if not any(map(mention.equals, other.mentions))]


def _could_replace(new: Mention, old: Mention) -> bool:
    return new.kind == old.kind and new.is_like(old)


def _are_two_models(one: Gist, other: Gist) -> bool:
    """The data sheets of the P-200 and the P-300, but not a policy's v2 and v3."""
    own, theirs = (_models(f"{g.title}\n{g.heading}\n{g.text}") for g in (one, other))
    titled = _models(f"{one.title}\n{one.heading}\n{other.title}\n{other.heading}")
    series = {letters for letters, _ in own - theirs} & {letters for letters, _ in theirs - own}
    return any(letters in series for letters, _ in titled - (own & theirs))


@functools.lru_cache(maxsize=16384)
def _models(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(_MODEL.findall(text))


def _within_range(gist: Gist, other: Gist) -> bool:
    """A lone "4 days" is no rival of "3 to 5 days"."""
    return not _ranges(gist) and any(
        low.unit == value.unit and low.value <= value.value <= high.value
        for low, high in _ranges(other)
        for value in (mention.value for mention in gist.mentions)
        if isinstance(value, Quantity)
    )


def _ranges(gist: Gist) -> list[tuple[Quantity, Quantity]]:
    return [
        (low.value, high.value)
        for low, high in pairwise(gist.mentions)
        if isinstance(low.value, Quantity)
        and isinstance(high.value, Quantity)
        and RANGE.fullmatch(gist.text, low.end, high.start)
    ]


def _paired(own: list[Mention], theirs: list[Mention]) -> list[tuple[Mention, Mention]]:
    """Like goes with like: in order if each has as many, else the closest in size."""
    in_order = list(zip(own, theirs, strict=False))
    if len(own) == len(theirs) and all(a.is_like(b) for a, b in in_order):
        return in_order
    pairs: list[tuple[Mention, Mention]] = []
    for a, b in sorted(((a, b) for a in own for b in theirs if a.is_like(b)), key=_distance):
        if not any(a is x or b is y for x, y in pairs):
            pairs.append((a, b))
    return pairs


def _distance(pair: tuple[Mention, Mention]) -> tuple[bool, bool, float]:
    own, theirs = (mention.value for mention in pair)
    if not (isinstance(own, Quantity) and isinstance(theirs, Quantity)):
        return False, False, 0.0
    apart = abs(math.log1p(abs(own.value)) - math.log1p(abs(theirs.value)))
    return pair[0].kind != pair[1].kind, own.unit != theirs.unit, apart


def _own_names(gist: Gist, other: Gist) -> list[str]:
    known = set(split_words(fold(f"{other.text} {other.heading} {other.title}")))
    names = []
    for run in _CAPITALS.findall(gist.text):
        words = run.split()
        while words and fold(words[0]) in stop_words(gist.language):
            del words[0]
        if len(words) > 1 and known.isdisjoint(split_words(fold(" ".join(words)))):
            names.append(" ".join(words))
    return names
