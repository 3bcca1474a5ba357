"""The pages that could be editions of each other, found without reading the rest."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from tts_rag.filing.names import read_name
from tts_rag.filing.pages import Key, Page, keys_of
from tts_rag.filing.paths import split_path
from tts_rag.filing.trust import matches, with_trust
from tts_rag.records import Passage, Source
from tts_rag.settings import Settings

Reader = Callable[[str], tuple[Source, Sequence[Passage]] | None]
Folder = tuple[str, ...]

_REMEMBERED = 2048  # pages, or pairs of them


class Candidates:
    largest_group = 32  # more pages of one name are a series; also the sample of an archive

    def __init__(
        self, titles: Iterable[tuple[str, str | None]], read: Reader, settings: Settings
    ) -> None:
        self._read, self._trust, self._patterns = read, settings.trust, settings.superseded
        self.guesses_archives = settings.superseded is None
        groups: dict[Key, list[str]] = defaultdict(list)
        self._inside: dict[Folder, list[str]] = defaultdict(list)
        for source_id, title in titles:
            if split_path(source_id) and not _is_row(source_id):
                for key in keys_of(source_id, title):
                    groups[key].append(source_id)
                for folder in self.old_folders(source_id):
                    self._inside[folder].append(source_id)
        self._groups: dict[str, list[list[str]]] = defaultdict(list)
        for group in groups.values():
            for source_id in group if 1 < len(group) <= self.largest_group else ():
                self._groups[source_id].append(group)
        remembered = functools.lru_cache(_REMEMBERED)
        self.page = remembered(self._page)
        self.is_put_away = remembered(self._is_put_away)
        self.are_apart = remembered(Page.is_apart_from)
        self._are_editions = remembered(Page.is_edition_of)

    def may_have_edition(self, source_id: str) -> bool:
        return source_id in self._groups or self.is_put_away(source_id)

    def old_folders(self, source_id: str) -> list[Folder]:
        """The folders around it that are named like archives."""
        folders = split_path(source_id)[:-1]
        return [folders[: at + 1] for at, name in enumerate(folders) if read_name(name).age < 0]

    def sample(self, folder: Folder) -> list[str]:
        inside = self._inside.get(folder, [])
        return inside[:: len(inside) // self.largest_group + 1]

    def are_alike(self, one: Page, other: Page) -> bool:
        """Whether they are editions even if neither is archived."""
        return self._are_editions(one, other, one_archived=False)

    def editions(self, page: Page, visible: Callable[[str], bool]) -> list[Page]:
        """Its editions, supposing that whatever is named like an archive is one."""
        # Where an archive mirrors a folder, a namesake in a third place has to resemble it.
        return [
            other
            for other in self._linked(page, visible)
            if self.are_alike(page, other)
            or other.place == page.place
            or not (self._has_mirror(page, visible) or self._has_mirror(other, visible))
        ]

    def _linked(self, page: Page, visible: Callable[[str], bool]) -> list[Page]:
        ids = {other for group in self._groups.get(page.id, ()) for other in group} - {page.id}
        return [
            other
            for other in map(self.page, filter(visible, sorted(ids)))
            if other
            and self._are_editions(
                page, other, one_archived=self._depth(page) != self._depth(other)
            )
        ]

    def _depth(self, page: Page) -> int:
        """How many archives lie around it."""
        return (
            len(self.old_folders(page.id)) if self.guesses_archives else self.is_put_away(page.id)
        )

    def _has_mirror(self, page: Page, visible: Callable[[str], bool]) -> bool:
        return any(
            other.place == page.place and self._depth(other) < self._depth(page)
            for other in self._linked(page, visible)
        )

    def _is_put_away(self, source_id: str) -> bool:
        if self._patterns is None:
            return bool(self.old_folders(source_id))
        found = self._read(source_id) if self._patterns else None
        return bool(found and any(matches(found[0], pattern) for pattern in self._patterns))

    def _page(self, source_id: str) -> Page | None:
        found = self._read(source_id)
        return found and Page(with_trust(found[0], self._trust), found[1])


def _is_row(source_id: str) -> bool:
    return "#" in source_id.rpartition("/")[2]
