"""Countries in a text or a path, under the names that CLDR gives them in each language."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import regex
from babel.core import get_global

from tts_rag.filing.scope import COUNTRY, Scope, Tag
from tts_rag.text.values.numbers import locale_of
from tts_rag.text.words import SPACELESS, fold

Found = tuple[Tag, tuple[int, int]]

# Everyday names that CLDR lacks.
_ALIASES = {
    "GB": "britain british england großbritannien britisch 英国",
    "US": "american amerikanisch 米国 アメリカ",
    "AT": "austrian österreichisch",
    "CH": "swiss schweizer",
    "CA": "canadian kanadisch",
    "AU": "australian australisch",
    "IN": "indian indisch",
    "BR": "brazilian brasilianisch",
    "MX": "mexican mexikanisch",
}
# Languages whose name is also their country's adjective, as in "the German office".
_ADJECTIVES = "de ja fr es it nl pl sv da fi nb cs el hu ro tr ru uk zh ko vi th ga".split()  # noqa: SIM905
# Codes that are no common word or department, as IT, HR and IN are.
_CODES = {"UK": "GB", "USA": "US"} | {
    code: code
    for code in "GB US DE JP FR ES CN NL CH AU CA NZ BR MX KR SG PL SE DK FI IE".split()  # noqa: SIM905
}
_CODE = regex.compile(rf"(?<![\p{{Latin}}\d])(?:{'|'.join(_CODES)})(?![\p{{Latin}}\d$])")
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ENDING = regex.compile(r"(?:e[mnrs]?|s)$")
_LONGEST_NAME = 4  # words


@functools.lru_cache(maxsize=8192)
def find_countries(text: str, language: str) -> tuple[Found, ...]:
    """Return each country that the text names, and where."""
    return tuple(_countries(text, language))


def _countries(text: str, language: str) -> Iterator[Found]:
    for code in _CODE.finditer(text):
        yield country_tag(_CODES[code[0]]), code.span()
    spaced, unspaced, pattern = _names(language)
    for match in pattern.finditer(text):
        yield country_tag(unspaced[match[0]]), match.span()
    words = list(_WORD.finditer(text))
    folded = [fold(word[0]) for word in words]
    at = 0
    while at < len(words):
        for length in range(min(_LONGEST_NAME, len(words) - at), 0, -1):
            name = " ".join(folded[at : at + length])
            if country := spaced.get(name) or spaced.get(_ENDING.sub("", name)):
                yield country_tag(country), (words[at].start(), words[at + length - 1].end())
                at += length - 1
                break
        at += 1


def countries_in_path(part: str, language: str) -> list[Tag]:
    """A code counts at either end of a name: in "plan-de-viaje" it is a word."""
    words = _WORD.findall(part)
    ends = (word for word in (*words[:1], *words[-1:]) if len(words) == 1 or fold(word) != "us")
    codes = [_CODES.get(word.upper()) for word in ends]
    named = (tag for tag, _ in find_countries(" ".join(words), language))
    return [*(country_tag(code) for code in codes if code), *named]


def describe(scope: Scope, language: str) -> str:
    """Word a scope, with its countries in the reader's language."""
    countries = locale_of(language).territories
    return ", ".join(
        countries.get(t.key, t.key) if t.axis == COUNTRY else t.written for t in scope.tags
    )


def country_tag(code: str) -> Tag:
    return Tag(COUNTRY, code, code)


@functools.cache
def _names(language: str) -> tuple[dict[str, str], dict[str, str], regex.Pattern[str]]:
    """Return countries by folded name, those in scripts without spaces, and their pattern."""
    names = {alias: code for code, aliases in _ALIASES.items() for alias in aliases.split()}
    countries = set(filter(str.isalpha, get_global("zone_territories").values()))
    for locale in map(locale_of, ("en", language)):
        for spoken in _ADJECTIVES:
            if not SPACELESS.search(name := locale.languages.get(spoken, "")):
                names[name] = get_global("likely_subtags")[spoken].rpartition("_")[2]
        names |= {name: code for code, name in locale.territories.items() if code in countries}
    unspaced = {n: code for n, code in names.items() if SPACELESS.search(n) and len(n) > 1}
    spaced = {" ".join(_WORD.findall(fold(n))): c for n, c in names.items() if len(n) > 3}
    # タイ (Thailand) is not in タイム (time), nor 日本 (Japan) in 日本語 (Japanese).
    listed = "|".join(map(regex.escape, sorted(unspaced, key=len, reverse=True)))
    inside = r"(?<=[\p{Katakana}ー])[\p{Katakana}ー]"
    return spaced, unspaced, regex.compile(rf"(?!{inside})(?:{listed})(?!{inside}|[語语])")
