"""The day that a file is about, where only its name or title gives it: minutes, a menu, a log."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from tts_rag.filing.countries import Found
from tts_rag.filing.paths import path_of
from tts_rag.filing.scope import Scope, Tag
from tts_rag.records import Source
from tts_rag.text.values.dates import PartialDate
from tts_rag.text.values.mentions import WEEKDAY, find_mentions

DAY = "day"


def find_days(text: str, language: str) -> list[Found]:
    found = []
    for mention in find_mentions(text, language):
        date, span = mention.value, (mention.start, mention.end)
        if mention.kind == WEEKDAY:
            found.append((Tag(WEEKDAY, str(date), text[slice(*span)]), span))
        elif isinstance(date, PartialDate) and date.day and date.month:
            # As two words, so that a day without a year covers that day of any year.
            key = f"{date.month}-{date.day} {date.year or ''}".strip()
            found.append((Tag(DAY, key, text[slice(*span)]), span))
    return found


def days_of_files(
    sources: Iterable[tuple[Source, str]], question: str, language: str
) -> dict[str, Scope]:
    """Return each file's day, if the question asks for one and the files are kept day by day.

    Otherwise a day in a name says when a notice was written, and it may hold long after.
    """
    if not (asked := Scope.of(tag for tag, _ in find_days(question, language))):
        return {}
    days = {}
    for source, code in {source.id: (source, code) for source, code in sources}.values():
        if path := path_of(source):
            labels = (label.replace("_", " ") for label in (path[-1], source.title or ""))
            found = (Scope.of(t for t, _ in find_days(label, code)) for label in labels)
            if own := next(filter(None, (scope.on(asked.axes) for scope in found)), None):
                days[source.id] = own
    near = Counter(_stretch(tag) for scope in set(days.values()) for tag in scope.tags)
    is_series = any(near[_stretch(tag)] > 1 for tag in asked.tags)
    return days if is_series or any(not own.differs(asked) for own in days.values()) else {}


def _stretch(tag: Tag) -> str:
    """A day's month, or for a weekday the week."""
    return tag.key.partition("-")[0] if tag.axis == DAY else tag.axis
