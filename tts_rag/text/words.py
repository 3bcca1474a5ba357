"""Words in any script, and the forms under which texts are compared."""

from __future__ import annotations

import functools
import importlib.util
import runpy
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import regex
from babel.core import get_global
from icu4py.breakers import WordBreaker

# Scripts in which a word's end is not marked, or not before a particle.
SPACELESS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}]")
CAPITALISES_NOUNS = ("de", "lb")  # so there a capital marks no name
_WORD_CHARACTER = regex.compile(r"[\p{L}\p{N}]")
# Marks on these scripts are accents. On others, such as Devanagari, they are vowels.
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_STEM = 4  # letters


def word_spans(text: str) -> list[tuple[int, int]]:
    """Return each word's start and end. ICU's dictionaries split scripts without spaces."""
    spans = []
    start = 0
    for piece in WordBreaker(text, "en"):  # its own offsets count UTF-16 units
        if _WORD_CHARACTER.search(piece):
            spans.append((start, start + len(piece)))
        start += len(piece)
    return spans


def split_words(text: str) -> list[str]:
    return [text[start:end] for start, end in word_spans(text)]


def fold(text: str) -> str:
    """Remove differences of case, accent and character width."""
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    return unicodedata.normalize("NFC", _ACCENT.sub("", decomposed)).replace("’", "'")


def content_words(text: str, language: str) -> list[str]:
    """Return the folded words that are not stop words."""
    common = stop_words(language)
    return [word for word in split_words(fold(text)) if word not in common]


def stems(words: Iterable[str]) -> set[str]:
    """Cut words short enough to match "open" with "opened" in any language. Figures stay whole."""
    return {word[:_STEM] if word.isalpha() else word for word in words}


@functools.cache
def stop_words(language: str) -> frozenset[str]:
    """spaCy's list for the language, or none. Importing spaCy for it would take seconds."""
    aliases = get_global("language_aliases") if len(language) == 3 else {}  # "deu" is "de"
    code = aliases.get(language, language)
    spacy = importlib.util.find_spec("spacy")
    if not (spacy and spacy.origin and code.isascii() and code.isalpha() and len(code) <= 3):
        return frozenset()
    folder = {"no": "nb", "ku": "kmr"}.get(code, code)
    file = Path(spacy.origin).parent / "lang" / folder / "stop_words.py"
    return frozenset(map(fold, runpy.run_path(str(file))["STOP_WORDS"] if file.is_file() else ()))
