"""What a build has read and split so far, kept until it publishes, so that another can resume."""

from __future__ import annotations

import contextlib
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from tts_rag.index.entries import Entry, decode, source_id
from tts_rag.index.rows import Prepared

_SCHEMA = """
PRAGMA page_size = 16384;
CREATE TABLE IF NOT EXISTS entries (
    key BLOB, place INTEGER, id TEXT, line BLOB, UNIQUE (key, place)
);
CREATE INDEX IF NOT EXISTS entries_by_id ON entries (id);
CREATE TABLE IF NOT EXISTS finished (key BLOB PRIMARY KEY) WITHOUT ROWID;
"""
_SECONDS_BETWEEN_COMMITS = 1.0


class WorkLog:
    """Entries by key: a file's, or a source's own if it has no file."""

    def __init__(self, path: Path, encoder: str) -> None:
        """Work done for another encoder is dropped: its passages and subwords are that one's."""
        mark = zlib.crc32(encoder.encode()) >> 1
        if path.exists() and not _is_usable(path, mark):
            path.unlink()
        self._resumed = path.exists()
        self._database = sqlite3.connect(path)
        self._committed = time.monotonic()
        try:
            self._database.executescript(f"{_SCHEMA} PRAGMA user_version = {mark};")
        except sqlite3.Error:
            self._database.close()
            raise

    def store(self, key: bytes, lines: Iterable[bytes]) -> None:
        """A file that was stored in part is read again, but what is here is not split again."""
        stored = 0
        for line in lines:
            self._database.execute(
                "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)",
                (key, stored, source_id(line), line),
            )
            stored += 1
            self._commit_if_due()
        self._database.execute("DELETE FROM entries WHERE key = ? AND place >= ?", (key, stored))
        self._database.execute("INSERT OR IGNORE INTO finished VALUES (?)", (key,))

    def is_finished(self, key: bytes) -> bool:
        return any(self._database.execute("SELECT 1 FROM finished WHERE key = ?", (key,)))

    def read_again(self, key: bytes) -> None:
        self._database.execute("DELETE FROM finished WHERE key = ?", (key,))

    def entries(self, key: bytes) -> Iterator[Entry]:
        sql = "SELECT line FROM entries WHERE key = ? ORDER BY place"
        return (decode(line) for (line,) in self._database.execute(sql, (key,)))

    def earlier(self, wanted: str) -> Prepared | None:
        """Return a source as an interrupted build left it."""
        sql = "SELECT line FROM entries WHERE id = ? ORDER BY rowid DESC LIMIT 1"
        rows = self._database.execute(sql, (wanted,)).fetchall() if self._resumed else []
        entry = decode(rows[0][0]) if rows else None
        return entry if isinstance(entry, Prepared) else None

    def commit(self) -> None:
        self._database.commit()
        self._committed = time.monotonic()

    def close(self) -> None:
        with contextlib.closing(self._database), contextlib.suppress(sqlite3.OperationalError):
            self.commit()  # unless a full disk is why the build ends

    def _commit_if_due(self) -> None:
        if time.monotonic() - self._committed >= _SECONDS_BETWEEN_COMMITS:
            self.commit()


def _is_usable(path: Path, mark: int) -> bool:
    with contextlib.closing(sqlite3.connect(path)) as database:
        try:
            if database.execute("PRAGMA user_version").fetchall() != [(mark,)]:
                return False
            return bool(database.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)])
        except sqlite3.OperationalError:  # out of space, but not damaged
            raise
        except sqlite3.DatabaseError:
            return False
