"""Cities stand for their country: the Kassel handbook is the German one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from importlib.resources import files

import regex

from tts_rag.filing.countries import Found, country_tag
from tts_rag.text.words import fold

_WORD = regex.compile(r"\p{Latin}+")
_SPACELESS_RUN = regex.compile(r"(\p{Han}{2,4})\p{Han}*|[\p{Katakana}ー]{3,}")
_HOME = {"ja": "JP", "zh": "CN"}
_LONGEST_NAME = 3  # words


def find_cities(text: str, language: str, is_name: Callable[[str], bool]) -> Iterator[Found]:
    """Yield the country of each city. `is_name` tells the city Reading from the word."""
    countries = _countries()
    words = list(_WORD.finditer(text))
    folded = [fold(word[0]) for word in words]
    for at in range(len(words)):
        for end in range(min(at + _LONGEST_NAME, len(words)), at, -1):
            country = countries.get(" ".join(folded[at:end]))
            if country and (end - at > 1 or is_name(folded[at])):
                yield country_tag(country), (words[at].start(), words[end - 1].end())
                break
    for run in _SPACELESS_RUN.finditer(text):
        for name in (run[1], run[1][:3], run[1][:2]) if run[1] else (run[0],):
            country = countries.get(fold(name))
            # 開封 is a city in Chinese, and "unsealing" in Japanese.
            if country and (not run[1] or country == _HOME.get(language)):
                yield country_tag(country), (run.start(), run.start() + len(name))
                break


@functools.cache
def _countries() -> dict[str, str]:
    lines = (files("tts_rag.filing") / "cities.txt").read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines if not line.startswith("#"))
    return {name: country for country, names in rows for name in names.split(",")}
