"""Names and their short forms."""

from __future__ import annotations

from collections.abc import Sequence

import regex
from anyascii import anyascii
from rapidfuzz.distance import Indel

from tts_rag.text.words import fold, split_words, stop_words

_SPACELESS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]")
_SAME_SPELLING = 0.86


def name_words(text: str, language: str) -> tuple[str, ...]:
    """Return the words that identify a name: no articles, dots or possessive endings."""
    text = regex.sub(r"'s\b|(?<=\b\p{L})\.(?=\p{L}\b)", "", fold(text))
    words = split_words(regex.sub(r"[·•・.:]", " ", text))
    telling = [word for word in words if word not in stop_words(language)]
    return tuple(telling or words)


def is_short_form(short: Sequence[str], full: Sequence[str]) -> bool:
    """Whether `short` is `full` with words left out, or cut down to initials."""
    if not short or not full:
        return False
    joined = "".join(short)
    if _SPACELESS.search(joined):
        return joined == "".join(full) or (len(joined) > 1 and joined in "".join(full))
    if joined == "".join(full) or (len(full) > 1 and joined == "".join(word[0] for word in full)):
        return True
    whole = [word for word in short if any(_same_word(word, other) for other in full)]
    initials = {other[0] for other in full if other not in whole}
    return bool(whole) and all(word in whole or word in initials for word in short)


def sound_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    """Whether names in two alphabets are one, such as "Петербург" and "Peterburg"."""
    romanised = [[anyascii(word).lower() for word in words] for words in (one, other)]
    return is_short_form(*sorted(romanised, key=len))


def _same_word(one: str, other: str) -> bool:
    if one == other or not (one + other).isalpha():
        return one == other
    return (
        min(len(one), len(other)) >= 4 and Indel.normalized_similarity(one, other) >= _SAME_SPELLING
    )
