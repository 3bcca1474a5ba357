"""The terms under which BM25 files a text."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Collection

import regex
import Stemmer

from tts_rag.text.words import fold, split_words

# An index records this. Terms on disk must meet a query's, so a change needs a new name.
METHOD = "icu-snowball-1"

_LONGEST_TERM = 64
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]")
_INVISIBLE = regex.compile(r"[\u00ad\u0640\u200c-\u200f\u2060]")
_POSSESSIVE = regex.compile(r"'s$|^(?:[cdjlmnst]|qu|dell|all|nell)'")
_THOUSANDS = regex.compile(r"(?<=\d)[.,'٬](?=\d{3}(?!\d))")
_DECIMAL = regex.compile(r"(?<=\d)[,٫](?=\d)")
_FOREIGN_DIGIT = regex.compile(r"[^\D0-9]")
_JOINED = regex.compile(r"[a-z0-9]++(?:[-_/.:‐‑][a-z0-9]++)*+")
_PARTS = regex.compile(r"[a-z]+|\d+(?:\.\d+)*")


def words(text: str) -> list[str]:
    """Return folded words. A code such as XJ-9000 counts whole and by its parts."""
    folded = _INVISIBLE.sub("", fold(text))
    folded = _FOREIGN_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), folded)
    folded = _DECIMAL.sub(".", _THOUSANDS.sub("", folded))
    found = []
    for word in split_words(folded):
        if word.isascii() and not word.isalpha():
            found += _PARTS.findall(_POSSESSIVE.sub("", word))
        else:
            found.append(_POSSESSIVE.sub("", word)[:_LONGEST_TERM])
    for joined in _JOINED.findall(folded):
        parts = _PARTS.findall(joined)
        if len(parts) > 1 and ("_" in joined or not "".join(parts).isalpha()):
            found.append("-".join(parts)[:_LONGEST_TERM])
    return [word for word in found if word]


def passage_terms(text: str, language: str) -> list[str]:
    return [term for word in words(text) for term in word_terms(word, language)]


def query_terms(query: str, languages: Collection[str]) -> list[frozenset[str]]:
    """Return each word's stems in all of an index's languages: a name has no language."""
    found: list[frozenset[str]] = []
    for word in words(query):
        found += map(frozenset, zip(*(word_terms(word, code) for code in languages), strict=True))
    return list(dict.fromkeys(found))


@functools.lru_cache(maxsize=200_000)
def word_terms(word: str, language: str) -> tuple[str, ...]:
    """Return a word's stem or, where word boundaries are a guess, its pairs of characters."""
    if _UNSPACED.search(word):
        return tuple(word[i : i + 2] for i in range(max(1, len(word) - 1)))
    if any(map(str.isdigit, word)) or not _has_stemmer(language):
        return (word,)
    return (Stemmer.Stemmer(language, 0).stemWord(word) or word,)  # a shared one needs a lock


@functools.cache
def _has_stemmer(language: str) -> bool:
    try:
        Stemmer.Stemmer(language)
    except (KeyError, UnicodeError):
        return False
    return True
