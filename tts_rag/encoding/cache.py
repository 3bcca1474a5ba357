"""Vectors on disk, by text and encoder, so that no text is embedded twice."""

from __future__ import annotations

import hashlib
import itertools
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tts_rag.encoding.encoder import Encoder, Vectors, unit

_BATCH = 512
_ROUNDING = 0.01  # the most that half precision changes a vector's length
_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE TEMP TABLE used (key BLOB PRIMARY KEY) WITHOUT ROWID;
"""


class VectorCache:
    """Each batch is committed, so an interrupted job resumes. A damaged cache starts again."""

    def __init__(self, path: Path, *, any_precision: bool = False) -> None:
        self._path, self._any_precision = path, any_precision
        self._database = sqlite3.connect(path, timeout=60)
        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            self._start_again(error)

    def embed(self, encoder: Encoder, texts: Sequence[str], prompt: str) -> tuple[Vectors, int]:
        """Return the vectors of the texts, and how many had to be computed."""
        keys = self._keys(encoder, texts, prompt)
        found = self._look_up(keys, encoder.width)
        missing = {key: text for key, text in zip(keys, texts, strict=True) if key not in found}
        pending = list(missing)
        for start in range(0, len(pending), _BATCH):
            batch = pending[start : start + _BATCH]
            rows = _rows(batch, encoder.embed([missing[key] for key in batch], prompt))
            self._write("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
            found.update(rows)
        self._write("INSERT OR IGNORE INTO used VALUES (?)", list(zip(found)))
        stored = np.frombuffer(b"".join(found[key] for key in keys), "<f2")
        return unit(stored.reshape(len(keys), encoder.width)), len(missing)

    def missing(
        self, encoder: Encoder, pages: Iterable[Sequence[str]], prompt: str
    ) -> Iterator[list[str]]:
        """Yield, in full batches, the texts that have no vector yet."""
        pending: dict[bytes, str] = {}
        for texts in pages:
            asked = dict(zip(self._keys(encoder, texts, prompt), texts, strict=True))
            for key in self._look_up(list(asked), encoder.width):
                del asked[key]
            pending |= asked
            while len(pending) >= _BATCH:
                yield [pending.pop(key) for key in list(pending)[:_BATCH]]
        if pending:
            yield list(pending.values())

    def store(self, encoder: Encoder, texts: Sequence[str], prompt: str, vectors: Vectors) -> int:
        """Keep vectors that were computed elsewhere, and return how many are new."""
        rows = _rows(self._keys(encoder, texts, prompt), vectors)
        return self._write("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def forget_unused(self) -> None:
        """Remove every vector that `embed` was not asked for since the cache was opened."""
        self._write("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM used)", [()])

    def close(self) -> None:
        self._database.close()

    def _keys(self, encoder: Encoder, texts: Sequence[str], prompt: str) -> list[bytes]:
        start = f"{encoder.revision}{'' if self._any_precision else encoder.variant}\0{prompt}\0"
        return [hashlib.sha256((start + text).encode()).digest()[:20] for text in texts]

    def _look_up(self, keys: list[bytes], width: int) -> dict[bytes, bytes]:
        """A damaged vector is removed, and so is computed again."""
        found = []
        try:
            for start in range(0, len(keys), _BATCH):
                batch = keys[start : start + _BATCH]
                sql = f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(batch))})"
                found += self._database.execute(sql, batch).fetchall()
        except sqlite3.DatabaseError as error:
            self._start_again(error)
        sound = _sound(found, width)
        if damaged := [(key,) for key, _ in found if key not in sound]:
            self._write("DELETE FROM vectors WHERE key = ?", damaged)
        return sound

    def _write(self, sql: str, rows: Sequence[Any]) -> int:
        try:
            with self._database:
                return self._database.executemany(sql, rows).rowcount
        except sqlite3.DatabaseError as error:
            self._start_again(error)
        with self._database:
            return self._database.executemany(sql, rows).rowcount

    def _start_again(self, error: sqlite3.DatabaseError) -> None:
        self._database.close()
        if type(error) is not sqlite3.DatabaseError:  # locked or out of space, but not damaged
            raise error
        self._path.unlink()
        self._database = sqlite3.connect(self._path, timeout=60)
        self._database.executescript(_SCHEMA)


def _sound(rows: list[Any], width: int) -> dict[bytes, bytes]:
    """Keep the rows that hold a vector of this width and of length 1."""
    whole = [row for row in rows if isinstance(row[1], bytes) and len(row[1]) == 2 * width]
    vectors = np.frombuffer(b"".join(row[1] for row in whole), "<f2").reshape(-1, width)
    with np.errstate(invalid="ignore"):
        lengths = np.linalg.norm(vectors.astype(np.float32), axis=1)
    return dict(itertools.compress(whole, abs(lengths - 1) < _ROUNDING))


def _rows(keys: Sequence[bytes], vectors: Vectors) -> list[tuple[bytes, bytes]]:
    """Fresh vectors are rounded like stored ones, so that an update equals a new build."""
    return [(key, row.tobytes()) for key, row in zip(keys, vectors.astype("<f2"), strict=True)]
