"""Finding weekdays and times of day in a folded sentence."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import regex

from tts_rag.text.sentences import Span
from tts_rag.text.values.numbers import locale_of
from tts_rag.text.words import SPACELESS, fold

_HAN_HALF = r"(?:(?P<half>午前|午後|上午|下午) ?)?"
_HALF = r" ?(?P<half>[ap])\.?m\b\.?"
_CLOCK = r"(?<![\d.,:])(?P<hour>[01]?\d|2[0-4])"
_MINUTE = r"(?P<minute>[0-5]\d)"
_TIMES = (
    rf"{_CLOCK}(?:[:.]{_MINUTE})?(?: ?uhr\b| o'clock)",
    rf"{_HAN_HALF}{_CLOCK}[時点시](?![間间간])(?:{_MINUTE}[分분]|(?P<past>半))?",
    rf"{_HAN_HALF}{_CLOCK}[:h]{_MINUTE}(?::00)?(?![\d:])",
)


def weekdays(folded: str, language: str) -> Iterator[tuple[Span, int]]:
    pattern, days = _weekdays(language)
    for match in pattern.finditer(folded):
        yield match.span(), days[match["day"]]


def times(folded: str, language: str) -> Iterator[tuple[Span, str]]:
    """Each time of day as "17:30"."""
    for pattern in _times(language):
        for match in pattern.finditer(folded):
            parts = match.groupdict()
            hour = int(parts["hour"])
            if parts.get("half"):
                hour = hour % 12 + 12 * (parts["half"] in ("p", "午後", "下午"))
            yield match.span(), f"{hour}:{parts['minute'] or ('30' if parts.get('past') else '00')}"


@functools.cache
def _weekdays(language: str) -> tuple[regex.Pattern[str], dict[str, int]]:
    days = {fold(name): n for n, name in locale_of(language).days["format"]["wide"].items()}
    edge = "" if SPACELESS.search("".join(days)) else r"\b"
    return regex.compile(rf"{edge}(?P<day>\L<days>)s?{edge}", days=list(days)), days


@functools.cache
def _times(language: str) -> list[regex.Pattern[str]]:
    with_half = [] if language == "de" else [rf"{_CLOCK}(?:[:.]{_MINUTE})?{_HALF}"]
    return [regex.compile(pattern) for pattern in (*with_half, *_TIMES)]
