"""Where two statements differ, if they are about the same thing."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise

import regex

from tts_rag.audit.clashes.gists import Gist
from tts_rag.text.values.dates import PartialDate
from tts_rag.text.values.mentions import CODE, COUNT, DATE, RANGE, Mention
from tts_rag.text.values.quantities import Quantity
from tts_rag.text.words import SPACELESS, fold, stop_words

_CAPITALS = regex.compile(r"\p{Lu}\p{Ll}+(?:[ '-]\p{Lu}\p{Ll}+)+")
_MOST_RIVALS = 2
_WIDEST_RATIO = 15  # between rival figures in different units
_CELL = regex.compile(r"(?<=[:：] ?)[\d.,]++(?! ?\p{L})")
_ORDINAL_OR_CELL = regex.compile(rf"\d\d?(?:st|nd|rd|th|\. )|{_CELL.pattern}")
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
    # Each version of a rule says from which day it holds.
    rivals = [
        (a, b)
        for a, b in _paired([(a, b) for a in own for b in theirs if _fit(one, a, other, b)])
        if not (_is_stamp(a, one) and _is_stamp(b, other))
    ]
    if _show_two_things(rivals, one, other) or _are_two_models(one, other):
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
    return Difference(rivals, shared, changes if len(own) + len(theirs) == 1 else ())


def rival_names(one: Gist, other: Gist) -> tuple[str, str] | None:
    """The one name of several words that each has and the other lacks."""
    if not (_names(one.text, one.language) and _names(other.text, other.language)):
        return None
    own, theirs = _own_names(one, other), _own_names(other, one)
    return (own[0], theirs[0]) if len(own) == len(theirs) == 1 else None


@functools.lru_cache(maxsize=16384)
def denies(text: str) -> bool:
    """Only a hint, which decides whether the NLI model is asked."""
    return bool(_DENIAL.search(fold(text)))


def _unmatched(gist: Gist, other: Gist) -> list[Mention]:
    return [mention for mention in gist.mentions if not any(map(mention.equals, other.mentions))]


def _show_two_things(rivals: Pairs, one: Gist, other: Gist) -> bool:
    kinds = {a.kind for a, _ in rivals}
    return (
        any(a.end <= one.key_end or b.end <= other.key_end for a, b in rivals)
        # Each document speaks of its own time.
        or any(_is_dated(a, one) and _is_dated(b, other) for a, b in rivals)
        # Beside another difference, a code or a date tells which product or which year is meant.
        or (len(kinds) > 1 and not kinds.isdisjoint((CODE, DATE)))
        # "Over 500 needs two quotes", "over 9,000 needs three": one value is the other's condition.
        or (len(kinds) > 1 and one.title != other.title)
        or (len(rivals) > _MOST_RIVALS and one.blank != other.blank)
    )


def _is_dated(mention: Mention, gist: Gist) -> bool:
    """Whether it names its document's own date, month or year."""
    date = mention.value
    if not (gist.day and isinstance(date, PartialDate) and date.year):
        return False
    return date.agrees_with(gist.day)


def _is_stamp(mention: Mention, gist: Gist) -> bool:
    return (
        isinstance(mention.value, PartialDate)
        and bool(mention.value.day)
        and _is_dated(mention, gist)
    )


def _fit(one: Gist, own: Mention, other: Gist, theirs: Mention) -> bool:
    if not own.is_like(theirs) or _is_rate(own, one) or _is_rate(theirs, other):
        return False
    if own.kind != theirs.kind:  # "the 25th" and a table's "25" can be days, "25 desks" cannot
        gist, count = (one, own) if own.kind == COUNT else (other, theirs)
        is_day = "day" in (getattr(mention.value, "unit", None) for mention in (own, theirs))
        return bool((_ORDINAL_OR_CELL if is_day else _CELL).match(gist.text, count.start))
    if isinstance(own.value, Quantity) and isinstance(theirs.value, Quantity):
        return (
            own.value.unit == theirs.value.unit or _ratio(own.value, theirs.value) <= _WIDEST_RATIO
        )
    return True


def _is_rate(mention: Mention, gist: Gist) -> bool:
    """Japanese and Chinese write "per day" as "1 day"."""
    is_one = isinstance(mention.value, Quantity) and mention.value.value == 1
    return is_one and mention is not gist.mentions[-1] and bool(SPACELESS.search(gist.text))


def _ratio(one: Quantity, other: Quantity) -> float:
    low, high = sorted((abs(one.value), abs(other.converted(one.unit))))
    return high / low if low else 1.0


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
        low.unit == value.unit and low.value < value.value < high.value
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


def _paired(fitting: Pairs) -> list[tuple[Mention, Mention]]:
    """Like goes with like: in order if each has as many, else the closest in size."""
    own, theirs = (list(dict.fromkeys(pair[side] for pair in fitting)) for side in (0, 1))
    in_order = list(zip(own, sorted(theirs, key=lambda mention: mention.start), strict=False))
    if len(own) == len(theirs) and all(pair in fitting for pair in in_order):
        return in_order
    pairs: list[tuple[Mention, Mention]] = []
    for a, b in sorted(fitting, key=_distance):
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
    known = fold(f"{other.text} {other.heading} {other.title}")
    names = _names(gist.text, gist.language)
    return [name for name in names if not any(word in known for word in fold(name).split())]


@functools.lru_cache(maxsize=16384)
def _names(text: str, language: str) -> list[str]:
    common = stop_words(language)
    runs = (
        list(dropwhile(lambda word: fold(word) in common, run.split()))
        for run in _CAPITALS.findall(text)
    )
    return [" ".join(words) for words in runs if len(words) > 1]
