"""The word lists that planning and follow-ups need: one TOML file a language, beside this module.

Each entry is a regular expression for whole words. `en.toml` says what each list is for.
"""

from __future__ import annotations

import functools
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

import regex

_FOLDER = Path(__file__).parent
# Chinese and Japanese mark no word's end.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}ー]]"
_EDGE = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"


@dataclass(frozen=True, slots=True)
class Lexicon:
    question_words: regex.Pattern[str]
    conjunctions: regex.Pattern[str]
    prepositions: regex.Pattern[str]
    genitives: regex.Pattern[str]
    pronouns: regex.Pattern[str]
    summary_framing: regex.Pattern[str]
    comparison_framing: regex.Pattern[str]
    comparison_links: regex.Pattern[str]


@functools.lru_cache(maxsize=64)
def lexicon(language: str) -> Lexicon:
    """A language without a file gets the English one, as a few words are often misidentified."""
    files = {file.stem: file for file in _FOLDER.glob("*.toml")}
    lists = tomllib.loads(files.get(language, files["en"]).read_text("utf-8"))
    return Lexicon(*(_any_of(lists[field.name]) for field in fields(Lexicon)))


def _any_of(entries: list[str]) -> regex.Pattern[str]:
    return regex.compile(f"{_EDGE}(?:{'|'.join(entries) or '(?!)'}){_EDGE}", regex.I | regex.V1)
