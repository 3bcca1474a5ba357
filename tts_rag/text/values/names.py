"""Names and their short forms."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence

import regex
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from tts_rag.text.words import SPACELESS, fold, split_words, stop_words

_NOT_STOP_WORDS = regex.compile(r"\b\p{Lu}{2,}\b|(?<=\w )\p{Lu}\b")  # "US", "vitamin A"
_LONG_WORD = 5


def name_words(text: str, language: str) -> tuple[str, ...]:
    """Return the words that identify a name: no articles, dots or possessive endings."""
    text = regex.sub(r"['’]s\b|(?<=\b\p{L})\.(?=\p{L}\b)", "", text)
    text = regex.sub(r"(?<=\p{L})[+#]+(?!\w)", lambda signs: signs[0].encode().hex(), text)  # C++
    common = stop_words(language) - set(map(fold, _NOT_STOP_WORDS.findall(text)))
    words = split_words(regex.sub(r"[·•・:]|\.(?!\d)", " ", fold(text)))
    return tuple([word for word in words if word not in common] or words)


def is_short_form(
    short: Sequence[str], full: Sequence[str], same: Callable[[str, str], bool] = operator.eq
) -> bool:
    """Whether `short` is `full` with words left out, or cut down to initials."""
    if not short or not full:
        return False
    joined = "".join(short)
    if joined == "".join(full) or (len(full) > 1 and joined == "".join(word[0] for word in full)):
        return True
    if SPACELESS.search(joined):
        return len(joined) > 1 and joined in "".join(full)
    whole = [word for word in short if any(same(word, other) for other in full)]
    initials = {other[0] for other in full if other not in whole}
    # A last letter is a numeral or a label, as in "Elizabeth I", and no initial.
    return short[-1] in whole and all(word in whole or word in initials for word in short)


def sound_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether names in two alphabets are one, such as "Петербург" and "Petersburg"."""
    if "".join(one).isascii() == "".join(other).isascii():
        return False
    short, full = sorted(([anyascii(w).lower() for w in words] for words in (one, other)), key=len)
    return is_short_form(short, full, _spelled_alike)


def _spelled_alike(one: str, other: str) -> bool:
    slack = 1 if len(one) >= _LONG_WORD and (one + other).isalpha() else 0
    return Levenshtein.distance(one, other) <= slack
