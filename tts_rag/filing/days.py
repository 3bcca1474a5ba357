"""The day that a file is about, where only its name or title gives it: minutes, a menu, a log."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from tts_rag.filing.countries import Found
from tts_rag.filing.paths import path_of
from tts_rag.filing.scope import Scope, Tag
from tts_rag.filing.siblings import LONGEST_NAME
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
    days: dict[str, Scope] = {}
    series: dict[tuple[str, str], set[Tag]] = defaultdict(set)  # by name and month
    for source, code in {source.id: (source, code) for source, code in sources}.values():
        for name, tag in _named_days(source, code):
            if tag.axis in asked.axes and source.id not in days:
                days[source.id] = Scope((tag,))
                series[name, _stretch(tag)].add(tag)
    stretches = set(map(_stretch, asked.tags))
    in_series = any(len(tags) > 1 and key[1] in stretches for key, tags in series.items())
    return days if in_series or any(not own.differs(asked) for own in days.values()) else {}


def _named_days(source: Source, language: str) -> Iterator[tuple[str, Tag]]:
    """Yield each day in its name or title, with the rest of that. A sentence is no name."""
    path = path_of(source)
    for label in (path[-1].replace("_", " "), source.title or "") if path else ():
        for tag, (start, end) in find_days(label, language):
            if len((rest := label[:start] + label[end:]).split()) <= LONGEST_NAME + 1:
                yield rest, tag


def _stretch(tag: Tag) -> str:
    """A day's month, or for a weekday the week."""
    return tag.key.partition("-")[0] if tag.axis == DAY else tag.axis
