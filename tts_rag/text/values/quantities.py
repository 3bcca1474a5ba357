"""Numbers with units: CLDR names the units in each language and Pint converts them."""

from __future__ import annotations

import functools
import math
from dataclasses import dataclass
from typing import Any

import regex

from tts_rag.loading import loaded_once
from tts_rag.text.values.numbers import begins_with, locale_of
from tts_rag.text.words import fold

_KINDS = (
    "length",
    "mass",
    "duration",
    "area",
    "volume",
    "speed",
    "temperature",
    "digital",
    "power",
)
_CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CNY", "INR", "CHF", "RUB", "KRW", "BRL")
_OTHER_UNITS = {"concentr-percent": "PERCENT", "concentr-permille": "PERMILLE"}
# Everyday names that CLDR lacks.
_EVERYDAY = {
    "JPY": ("円", "日元", "yen"),
    "USD": ("ドル", "dollar", "dollars", "us$"),
    "EUR": ("ユーロ",),
    "PERCENT": ("per cent",),
    "month": ("ヶ月", "ケ月", "カ月", "ヵ月", "箇月"),
    "week": ("週",),
    "day": ("営業日", "稼働日", "労働日", "个工作日", "工作日"),
}
_PERIODS = ("day", "week", "month", "year", "hour", "minute")
_NEXT_WORDS = regex.compile(r"(?:(\p{L}{4,})[ -])?(\p{L}+)")
_OPERATORS = ("/", "square", "cubic")
_CONVERSION_SLACK = 0.02  # people round converted figures


@dataclass(frozen=True, slots=True)
class Quantity:
    value: float
    step: float
    unit: str | None  # Pint's name, or a code in capitals for what cannot be converted

    def equals(self, other: Quantity) -> bool:
        if self.unit == other.unit or not (self.unit and other.unit):
            return (
                math.isclose(self.value, other.value) or self._rounds(other) or other._rounds(self)
            )
        if self.unit.isupper() or not self.same_kind(other):
            return False
        return math.isclose(other.converted(self.unit), self.value, rel_tol=_CONVERSION_SLACK)

    def converted(self, unit: str | None) -> float:
        """Its value in another unit of its kind."""
        return _convert(self.value, self.unit, unit)

    def same_kind(self, other: Quantity) -> bool:
        """Whether both could measure one thing: two lengths, say, or two sums of money."""
        if not (self.unit and other.unit):
            return True
        if self.unit.isupper() or other.unit.isupper():
            return self.unit.isupper() and other.unit.isupper()
        return self.kind == other.kind

    @property
    def kind(self) -> str:
        """What it measures, such as "[time]". Each currency is a kind, and "" is a bare number."""
        if not self.unit or self.unit.isupper():
            return self.unit or ""
        return _dimension(self.unit)

    def _rounds(self, exact: Quantity) -> bool:
        """A figure like "1.5 million" rounds 1,480,000; a plain 4 does not round 4.40."""
        close = abs(self.value - exact.value) < self.step / 2
        return close and self.step >= 1000 and self.step > exact.step


def unit_before(text: str, language: str) -> tuple[str | None, int]:
    """The currency that ends a folded text, and how many characters it takes."""
    head = text.rstrip()
    for name, unit in _unit_names(language):
        if unit in _CURRENCIES and head.endswith(name):
            rest = head.removesuffix(name)
            is_code = name == unit.lower() and not rest[-1:].isalpha()
            # In "5 € 10 days" the sign belongs to the number before it.
            is_taken = head != text and rest.rstrip()[-1:].isdigit()
            if (is_code or not name.isalpha()) and not is_taken:
                return unit, len(text) - len(rest)
    return None, 0


def unit_after(text: str, language: str) -> tuple[str | None, int]:
    """The unit that begins a folded text, and how many characters it takes."""
    rest = text.removeprefix(",-").lstrip("- ")
    gap = len(text) - len(rest)
    for name, unit in _unit_names(language):
        if name[0] == rest[:1] and begins_with(rest, name):
            return unit, gap + len(name)
    # A period may be qualified or inflected: "working days", "Arbeitstagen".
    if words := _NEXT_WORDS.match(rest):
        for place in (1, 2):
            for ending, unit in _period_endings(language):
                if words[place] and ending.search(words[place]):
                    return unit, gap + words.end(place)
    return None, 0


@functools.cache
def _period_endings(language: str) -> list[tuple[regex.Pattern[str], str]]:
    patterns = locale_of(language)._data["unit_patterns"]
    endings = []
    for unit in _PERIODS:
        forms = patterns.get(f"duration-{unit}", {}).get("long", {})
        plural = fold(str(forms.get("other", ""))).replace("{0}", "").strip()
        if len(plural) > 3:
            endings.append((regex.compile(rf"{regex.escape(plural)}[ns]?$"), unit))
    return endings


@functools.cache
def _unit_names(language: str) -> list[tuple[str, str]]:
    """Each way to write a unit in this language or English, longest first."""
    names: dict[str, str] = {}
    for locale in map(locale_of, (language, "en", "en_GB")):
        # Babel can format a unit, but has no public list of its names.
        for key, by_length in locale._data["unit_patterns"].items():
            kind, _, name = key.partition("-")
            unit = _pint_name(name) if kind in _KINDS else _OTHER_UNITS.get(key)
            for length in ("long", "short") if unit else ():
                for pattern in by_length.get(length, {}).values():
                    if isinstance(pattern, str) and unit and "{0}" in pattern:
                        names.setdefault(fold(pattern).partition("{0}")[2].strip(". "), unit)
        for code in _CURRENCIES:
            written = locale._data["currency_names_plural"].get(code, {}).values()
            for name in (code, locale.currency_symbols.get(code, code), *written):
                names.setdefault(fold(name), code)
    for everyday, written_as in _EVERYDAY.items():
        names = dict.fromkeys(written_as, everyday) | names
    names.pop("", None)
    for preposition in ("in", "a"):  # far more often that than inches or years
        names.pop(preposition, None)
    return sorted(names.items(), key=lambda item: -len(item[0]))


def _pint_name(cldr_name: str) -> str | None:
    name = (
        cldr_name.replace("-per-", " / ").replace("square-", "square ").replace("cubic-", "cubic ")
    )
    name = name.replace("-", "_")
    return (
        name
        if all(word in _registry() for word in name.split() if word not in _OPERATORS)
        else None
    )


@functools.lru_cache(maxsize=16384)
def _convert(value: float, unit: str, wanted: str) -> float:
    return float(_registry().Quantity(value, unit).to(wanted).magnitude)


@functools.cache
def _dimension(unit: str) -> str:
    return str(_registry().Unit(unit).dimensionality)


@loaded_once
def _registry() -> Any:
    from pint import UnitRegistry

    return UnitRegistry()
