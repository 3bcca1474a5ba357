"""A file, and whether another is an edition of it."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence, Set

import regex

from tts_rag.filing.countries import countries_in_path, find_countries
from tts_rag.filing.names import Name, read_name
from tts_rag.filing.paths import split_path
from tts_rag.records import Passage, Source
from tts_rag.text.languages import detect_language
from tts_rag.text.words import content_words, fold

_MUCH = 0.4  # of two pages' words or headings, as Dice's coefficient
_OPENING = 20_000  # characters that are compared

Key = tuple[str, ...]


def keys_of(source_id: str, title: str | None) -> Iterator[Key]:
    """Pages that share none of these are never compared."""
    *folders, name = map(read_name, split_path(source_id))
    yield "name", *name.words
    if (letters := name.letters) and letters != name.words:
        yield "numbered", *letters
    # Where there are too many of one name, such as index.md, the folder tells them apart.
    yield "place", *next((f.words for f in reversed(folders) if f.words), ()), "/", *name.words
    if title and (words := read_name(title).words):
        yield "title", *words


def date_of(source_id: str, date: object) -> str | None:
    """A page's own date, else the year that its name or nearest folder gives."""
    if date:
        return str(date)[:10]
    years = (read_name(part).year for part in reversed(split_path(source_id)))
    return next((str(year) for year in years if year), None)


class Page:
    def __init__(self, source: Source, passages: Sequence[Passage]) -> None:
        self.id, self.trust = source.id, source.trust
        self.date = date_of(source.id, source.date)
        self.path = split_path(source.id) or ("",)
        self.folder = self.path[:-1]
        self.name, self.title = read_name(self.path[-1]), read_name(source.title or "")
        self.publisher = None if source.origin == source.id else source.origin
        # Its path without archives and years: the same for a page and its archived edition.
        self.place = tuple(filter(None, (read_name(part).words for part in self.path)))
        self.outline = {fold(heading) for passage in passages for heading in passage.headings}
        self._source = source
        self._text = "\n".join(passage.text for passage in passages)[:_OPENING]

    @functools.cached_property
    def language(self) -> str:
        return self._source.language or detect_language(self._text[:500])

    @functools.cached_property
    def words(self) -> frozenset[str]:
        return frozenset(filter(str.isalpha, content_words(self._text, self.language)))

    @functools.cached_property
    def countries(self) -> frozenset[str]:
        filed = [tag for part in self.path for tag in countries_in_path(part, self.language)]
        titled = [tag for tag, _ in find_countries(self._source.title or "", self.language)]
        return frozenset(tag.key for tag in (*filed, *titled))

    def is_later_than(self, other: Page) -> bool:
        if self.date and other.date:
            known = min(len(self.date), len(other.date))  # "2025" is not before "2025-03-01"
            if self.date[:known] != other.date[:known]:
                return self.date > other.date
        if self.name.version and other.name.version:
            return self.name.version > other.name.version
        return self.name.age > other.name.age and self.name.words == other.name.words

    def is_edition_of(self, other: Page, *, one_archived: bool) -> bool:
        if self.is_apart_from(other):
            return False
        named = self.name.words == other.name.words
        if one_archived:  # years may have passed, in which it was rewritten or renumbered
            return named or self._resembles(other)
        ordered = self.is_later_than(other) or other.is_later_than(self)
        return (
            (ordered or self.folder != other.folder)
            and self.countries == other.countries
            and _numbers(self.name) == _numbers(other.name)
            and not self.name.is_sibling_of(other.name)
            and not self.title.is_sibling_of(other.title)
            and self._resembles(other)
        )

    def is_apart_from(self, other: Page) -> bool:
        """Whether the two are of different publishers, days, numbers, countries or products."""
        names = self.name, other.name
        return (
            self.publisher != other.publisher
            or _differ(self._days(), other._days())
            or (names[0].words != names[1].words and any(map(_ends_in_number, names)))
            or _differ(self.countries, other.countries)
            or (self._has_subject_unlike(other) and other._has_subject_unlike(self))
        )

    def _days(self) -> set[str]:
        names = [self.name, self.title]
        # The day in an archive's name is when it was put away.
        names += [name for name in map(read_name, self.folder[-1:]) if name.age == 0]
        return {name.day for name in names if name.day}

    def _has_subject_unlike(self, other: Page) -> bool:
        """Whether its path names something, such as a product, that the other's does not."""
        theirs = {word for part in other.place for word in part}
        for parent, part in zip(("", *self.folder), self.path, strict=True):
            name = read_name(part)
            if not (own := [word for word in name.words if word not in theirs]):
                continue
            in_folder = part in self.folder
            if in_folder and (read_name(parent).is_collection or _ends_in_number(name)):
                return True
            if all(self._writes_as_name(word) and word not in other.words for word in own):
                return True
        return False

    def _writes_as_name(self, word: str) -> bool:
        spellings = regex.findall(rf"(?i)(?<!\p{{L}}){regex.escape(word)}(?!\p{{L}})", self._text)
        return bool(spellings) and all(spelling[0].isupper() for spelling in spellings)

    def _resembles(self, other: Page) -> bool:
        # One shared heading is only the title again.
        outlined = len(self.outline & other.outline) > 1 and _share(self.outline, other.outline)
        issued = all("valid_from" in page._source.metadata for page in (self, other))
        reissued = issued and self.title.words == other.title.words != ()
        return outlined or reissued or _share(self.words, other.words)


def _share(one: Set[str], other: Set[str]) -> bool:
    return 2 * len(one & other) >= _MUCH * (len(one) + len(other)) > 0


def _differ(one: Set[str], other: Set[str]) -> bool:
    return bool(one and other) and one.isdisjoint(other)


def _numbers(name: Name) -> Iterable[str]:
    return [word for word in name.words if word.isdigit()]


def _ends_in_number(name: Name) -> bool:
    """The number is what "invoice-17" is about, and only orders "2-book-travel"."""
    return bool(name.words) and name.words[-1].isdigit()
