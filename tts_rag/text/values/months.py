"""The names of months, from CLDR."""

from __future__ import annotations

import functools
import pickle
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import regex
from babel import localedata
from rapidfuzz.distance import Prefix

from tts_rag.text.values.numbers import fold_in_place, locale_of

_NOT_IN_CLDR = {"en": {"sept": 9}, "de": {"janner": 1, "maerz": 3, "mrz": 3}}
_PREPOSITION = regex.compile(r"^(?:de |d')")  # Catalan's names include it
LONG_STEM = 5  # letters; a shorter stem begins too many other words


@functools.lru_cache(256)
def month_names(languages: tuple[str, ...]) -> dict[str, int]:
    """Folded names and their months. Where languages differ, the earlier one wins."""
    names: dict[str, int] = {}
    for language in reversed(languages):
        names |= _NOT_IN_CLDR.get(language, {}) | dict(_names(locale_of(language).months))
    return names


@functools.lru_cache(256)
def month_stems(language: str) -> dict[str, int]:
    """CLDR gives two cases of an inflected name. The others, such as "в марте", share a stem."""
    months = locale_of(language).months
    stems = {}
    for number, name in months["format"]["wide"].items():
        inflected, plain = fold_in_place(name), fold_in_place(months["stand-alone"]["wide"][number])
        if inflected != plain and inflected.isalpha():
            shared = plain[: Prefix.similarity(inflected, plain)]
            stems[shared if len(shared) >= LONG_STEM else inflected[:-1]] = number
    return stems


@functools.cache
def month_names_anywhere() -> dict[str, int]:
    """The names that mean one month in every language that has them. This takes a second."""
    meanings: dict[str, set[int]] = {}
    for language in localedata.locale_identifiers():
        if "_" not in language:
            # Babel's own loader would keep all the data of some 300 languages in memory.
            with Path(localedata.resolve_locale_filename(language)).open("rb") as file:
                for name, number in _names(pickle.load(file).get("months", {})):
                    meanings.setdefault(name, set()).add(number)
    return {name: min(numbers) for name, numbers in meanings.items() if len(numbers) == 1}


def _names(months: Mapping[Any, Any]) -> Iterator[tuple[str, int]]:
    for context in ("format", "stand-alone"):
        for width in ("abbreviated", "wide"):
            names = months[context][width] if width in months.get(context, ()) else None
            for number, name in names.items() if isinstance(names, Mapping) else ():
                if not regex.search(r"\d", name):
                    yield _PREPOSITION.sub("", fold_in_place(name)).rstrip("."), number
