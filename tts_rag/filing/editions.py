"""Which edition of a page holds: now, or in the year that a question names."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from tts_rag.filing.candidates import Candidates, Reader
from tts_rag.filing.names import read_name
from tts_rag.filing.pages import Page, date_of
from tts_rag.records import Passage, Source
from tts_rag.settings import Settings

Visible = Callable[[str], bool]

_ARCHIVED_SHARE = 1 / 3  # of an archive's pages have an edition outside it


@dataclass(frozen=True, slots=True)
class Edition:
    family: str  # the same for the editions of one page, which are one voter
    superseded: bool
    current: tuple[str, ...]  # the editions that take its place, if any
    date: str | None  # its own, else the year in its path
    premature: bool = False  # it came after the edition of the year that was asked for
    in_force: bool = False  # it is the edition of that year

    @property
    def is_outdated(self) -> bool:
        """Another edition is in force, today or in the year asked about."""
        return self.superseded or self.premature


def _everything(_source_id: str) -> bool:
    return True


class Editions:
    """Pages are read and compared only when asked about. Threads may share it."""

    def __init__(
        self, titles: Iterable[tuple[str, str | None]], read: Reader, settings: Settings
    ) -> None:
        """`titles` gives each page's id and title, and `read` the rest of one."""
        self._pages = Candidates(titles, read, settings)
        self._prefer_newest = settings.prefer_newest

    @classmethod
    def of_pages(
        cls, pages: Iterable[tuple[Source, Sequence[Passage]]], settings: Settings
    ) -> Self:
        by_id = {source.id: (source, passages) for source, passages in pages}
        return cls(((s.id, s.title) for s, _ in by_id.values()), by_id.get, settings)

    def of(
        self, source_id: str, years: Collection[int] = (), visible: Visible = _everything
    ) -> Edition | None:
        """Return None for a page that has no editions and is not archived.

        `years` are those that the question names. A page that is not `visible` counts for nothing.
        """
        return _View(self._pages, self._prefer_newest, visible).edition(source_id, years)

    def superseded(self, source_ids: Iterable[str]) -> Iterator[str]:
        """Yield those that are superseded now."""
        view = _View(self._pages, self._prefer_newest, _everything)
        return (i for i in source_ids if (edition := view.edition(i, ())) and edition.superseded)


class _View:
    """The pages as one reader sees them."""

    def __init__(self, pages: Candidates, prefer_newest: bool, visible: Visible) -> None:
        self._pages, self._prefer_newest = pages, prefer_newest
        self._visible = functools.cache(visible)
        self._archives: dict[tuple[str, ...], dict[str, list[Page]]] = {}

    def edition(self, source_id: str, years: Collection[int]) -> Edition | None:
        if not self._pages.may_have_edition(source_id):
            return None
        if (page := self._pages.page(source_id)) is None:
            return None
        family = self._family(page)
        archived = {member.id for member in family if self._is_archived(member)}
        if len(family) == 1 and not archived:
            return None
        later = {
            old.id: {new.id for new in family if self._replaces(new, old, archived)}
            for old in family
        }
        for middle in later:  # what replaces its successor replaces it too
            for successors in later.values():
                successors |= later[middle] if middle in successors else set()
        stale = archived | {old for old, successors in later.items() if successors}
        name, date, own = family[0].id, page.date, page.id
        in_force = {i for year in years for i in _in_force(year, family, later, archived)}
        if own in in_force:
            return Edition(name, False, (), date, in_force=True)
        if successors := later[own] & in_force:
            return Edition(name, True, tuple(sorted(successors)), date)
        if earlier := sorted(old for old in in_force if own in later[old]):
            return Edition(name, own in stale, tuple(earlier), date, premature=True)
        return Edition(name, own in stale, tuple(sorted(later[own] - stale)), date)

    def _editions(self, page: Page) -> list[Page]:
        return [
            other
            for other in self._pages.editions(page, self._visible)
            # A name alone links a page only to a true archive.
            if self._pages.are_alike(page, other)
            or self._is_archived(page) != self._is_archived(other)
        ]

    def _family(self, page: Page) -> list[Page]:
        """Sorted by id, and the same whichever member is asked about."""
        linked, waiting = {page.id: page}, [page]
        while waiting and len(linked) <= self._pages.largest_group:
            found = [other for other in self._editions(waiting.pop()) if other.id not in linked]
            linked |= {other.id: other for other in found}
            waiting += found
        # A page that resembles the manuals of two products must not make one voter of them.
        families: list[list[Page]] = []
        for _, member in sorted(linked.items()):
            fitting = (f for f in families if not any(self._pages.are_apart(member, m) for m in f))
            if (family := next(fitting, None)) is None:
                families.append(family := [])
            family.append(member)
        return next(family for family in families if any(m.id == page.id for m in family))

    def _replaces(self, new: Page, old: Page, archived: Collection[str]) -> bool:
        if new.id in archived:
            return old.id in archived and new.is_later_than(old)
        if old.id in archived:
            return new.trust > 0
        if not new.is_later_than(old) or new.trust < old.trust or not new.trust:
            return False
        # Anyone can copy a page to another folder and give it a later date.
        return new.folder == old.folder or new.trust > old.trust or self._prefer_newest

    def _is_archived(self, page: Page) -> bool:
        if not self._pages.guesses_archives:
            return self._pages.is_put_away(page.id)
        return any(self._holds(folder, page) for folder in self._pages.old_folders(page.id))

    def _holds(self, folder: tuple[str, ...], page: Page) -> bool:
        """Whether a folder that is named like an archive is one, as far as this page goes."""
        if folder not in self._archives:
            sample = map(self._pages.page, filter(self._visible, self._pages.sample(folder)))
            self._archives[folder] = {p.id: self._outside(p, folder) for p in sample if p}
        found = [editions for editions in self._archives[folder].values() if editions]
        if not found or len(found) < _ARCHIVED_SHARE * len(self._archives[folder]):
            return False
        outside = {edition.id: edition.trust for editions in found for edition in editions}
        if len(found) > 1 and len(outside) > 1:
            rivals = self._outside(page, folder, least_trust=0)
            return page.trust <= max([p.trust for p in rivals] or outside.values())
        # One file could be planted, so it must lie where the archive's successor would.
        return any(_mirrors(edition, page, folder) for edition in self._outside(page, folder))

    def _outside(
        self, page: Page, folder: tuple[str, ...], least_trust: float | None = None
    ) -> list[Page]:
        least = page.trust if least_trust is None else least_trust
        return [
            other
            for other in self._pages.editions(page, self._visible)
            if other.trust >= least
            and not any(len(old) >= len(folder) for old in self._pages.old_folders(other.id))
            and other.folder[: len(folder)] != folder
        ]


def _mirrors(edition: Page, page: Page, archive: tuple[str, ...]) -> bool:
    """Whether it lies in the folder that the archive copies, or in a `current` beside it."""
    beside = edition.folder[: len(archive)]
    if len(beside) == len(archive) and beside[:-1] == archive[:-1]:
        name = read_name(beside[-1])
        if name.age > 0 and not name.words:
            return True
    return edition.place[:-1] == page.place[:-1]


def _in_force(
    year: int, family: Sequence[Page], later: dict[str, set[str]], archived: Collection[str]
) -> set[str]:
    starts = {page.id: int(page.date[:4]) for page in family if page.date}
    if not starts:
        return set()
    # An archive-2019 shows a page as it was in 2019, whenever it was written.
    seen = {i: max(start, int(date_of(i, None) or 0)) for i, start in starts.items()}
    for page in family:
        if not page.date:
            starts[page.id] = max((seen[i] + 1 for i in seen if page.id in later[i]), default=0)
    begun = {i for i, start in starts.items() if start <= year}
    ended = {i for i in archived if not later[i] and seen.get(i, 0) < year}
    return {i for i in begun - ended if not later[i] & begun}
