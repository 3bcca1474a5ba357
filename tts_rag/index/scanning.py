"""Going through a root's files, and reading only those that have changed."""

from __future__ import annotations

import hashlib
import itertools
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tts_rag.errors import InputError, StorageError
from tts_rag.index.catalog import Catalog
from tts_rag.index.engine import Engine
from tts_rag.index.entries import Note
from tts_rag.index.folder import is_index
from tts_rag.index.rows import FileRow
from tts_rag.index.worklog import WorkLog
from tts_rag.ingest.documents import Skipped
from tts_rag.ingest.files import File, list_files
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.reading import fingerprint

_WINDOW = 10_000  # files that are listed, and handed to the engine, at a time
_CLOCK_TICK = 2 * 10**9  # ns; within it, some file systems give two changes one time


class Scanned(NamedTuple):
    row: FileRow
    unchanged: bool  # then the old catalog has its sources; else the work log has


@dataclass(frozen=True, slots=True)
class Scanner:
    options: ReadOptions
    recipe: str
    old: Catalog | None
    log: WorkLog
    engine: Callable[[], Engine]
    advance: Callable[[int], None]

    def scan(self, root: Path, roots: Collection[Path]) -> Iterator[Scanned | Note]:
        """Yield what is under the root, in name order. `roots` are all that the index will hold."""
        listed = iter(list_files(root, self.options, is_index, roots))
        while window := list(itertools.islice(listed, _WINDOW)):
            found = [self._look_at(root, f) if isinstance(f, File) else f for f in window]
            due = {
                file: item.row.key
                for file, item in zip(window, found, strict=True)
                if isinstance(file, File) and isinstance(item, Scanned) and self._is_due(item)
            }
            self.advance(len(window) - len(due))
            if due:
                for file, lines in self.engine().read(list(due)):
                    self.log.store(due[file], lines)
                    self.advance(1)
                self.log.commit()
            if not all(map(self.log.is_finished, due.values())):
                raise StorageError(f"The engine left files of {root} unread. Run the build again.")
            yield from found

    def _is_due(self, file: Scanned) -> bool:
        return not file.unchanged and not self.log.is_finished(file.row.key)

    def _look_at(self, root: Path, file: File) -> Scanned | Skipped:
        """Size and times can show that a file is unchanged. If they do not, its content decides."""
        before = self.old.file(str(root), file.name) if self.old else None
        method = hashlib.sha256(f"{fingerprint(file, self.options)} {self.recipe}".encode())
        try:
            status = file.path.stat()
            times = status.st_mtime_ns, status.st_ctime_ns
            settled = all(abs(time.time_ns() - then) > _CLOCK_TICK for then in times)
            stamp = f"{status.st_size} {times} {method.hexdigest()[:16]}" if settled else None
            if before and stamp and stamp == before.stamp:
                return Scanned(before, unchanged=True)
            with file.path.open("rb") as content:
                key = hashlib.file_digest(content, method.copy).digest()
        except OSError as error:
            if file.path == root:
                raise InputError(f"Cannot read {root}: {error.strerror}. Check access.") from None
            return Skipped(str(file.path), f"cannot be read: {error.strerror}", failed=True)
        if before and key == before.key:
            return Scanned(before._replace(stamp=stamp), unchanged=True)
        return Scanned(FileRow(str(root), file.name, stamp, key, b""), unchanged=False)
