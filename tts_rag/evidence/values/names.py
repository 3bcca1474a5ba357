"""Names and their short forms."""

from __future__ import annotations

from collections.abc import Sequence

import regex
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein

from tts_rag.text.words import fold, split_words, stop_words

_SPACELESS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]")
_LONG_WORD = 7


def name_words(text: str, language: str) -> tuple[str, ...]:
    """Return the words that identify a name: no articles, dots or possessive endings."""
    text = regex.sub(r"['’]s\b|(?<=\b\p{L})\.(?=\p{L}\b)", "", text)
    capitals = {fold(word) for word in regex.findall(r"\b\p{Lu}{2,}\b", text)}
    text = fold(text)
    words = split_words(regex.sub(r"[·•・:]|\.(?!\d)", " ", text))
    # "US" is no pronoun.
    telling = [w for w in words if w not in stop_words(language) or w in capitals]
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
    """Allow one letter of difference in a long word: an ending, or another transliteration."""
    if one == other or not (one + other).isalpha():
        return one == other
    return max(len(one), len(other)) >= _LONG_WORD and Levenshtein.distance(one, other) <= 1
