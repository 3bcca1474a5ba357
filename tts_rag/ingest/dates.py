"""A document's date, from a field of its own."""

from __future__ import annotations

import datetime
import re
import time
import unicodedata

import regex

from tts_rag.errors import InputError
from tts_rag.records import Source
from tts_rag.text.languages import detect_language
from tts_rag.text.values.dates import Context, find_dates

_TELLS_ITS_LANGUAGE = 40  # characters
_ODD_SPACE = re.compile(r"[^\S\n]{2,}|[^\S\n ]")
_TIME_ZONE = regex.compile(r"(?<=\d:\d\d.*) ?[+-][01]\d[034][05]\b")  # "+1000" is no year
# Seconds or milliseconds since 1970, as pandas and many APIs write a date.
_UNIX_TIME = re.compile(r"(1\d{9})(?:\d{3})?(?:\.\d+)?")


def read_date(written: str, language: str | None = None, context: str = "") -> str | None:
    """Read a field that is a date, if it has one reading: 01/02/2024 has two in English."""
    # One in the future is likelier a date with its hour, as 1999123110 is.
    if (stamp := _UNIX_TIME.fullmatch(written)) and int(stamp[1]) <= time.time():
        return datetime.datetime.fromtimestamp(int(stamp[1]), datetime.UTC).date().isoformat()
    written = re.sub(r"^(\d{4})\.0$", r"\1", written)  # a year, in a table with gaps
    try:
        Source("date", "", date=written)
    except InputError:
        pass
    else:
        return written
    written = _TIME_ZONE.sub("", normalise(written[:200]))
    language = language or language_of(context)
    date = _only_date(written, language, Context.LABEL)
    if date is None and regex.search(r"\d{4}", written) and regex.search(r"\p{L}{3}", written):
        # Slow, and so the last resort: a month's name in another language than the text's.
        return _only_date(written, language, Context.FOREIGN_LABEL)
    return date


def _only_date(written: str, language: str, context: Context) -> str | None:
    found = find_dates(written, language, context)
    if len(found) != 1 or found[0].unclear:
        return None
    (date,) = found
    rest = written[: date.start] + written[date.end :]
    return date.iso if date.readings[0].day or not regex.search(r"[\p{L}\d]", rest) else None


def normalise(text: str) -> str:
    """Wide digits and unusual spaces become plain ones."""
    return _ODD_SPACE.sub(" ", unicodedata.normalize("NFKC", text))


def language_of(text: str) -> str:
    return detect_language(text) if len(text.strip()) >= _TELLS_ITS_LANGUAGE else "en"
