"""Vectors on disk, by text and encoder, so that no text is embedded twice."""

from __future__ import annotations

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tts_rag.encoding.encoder import Encoder, Vectors, unit

_BATCH = 512
_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);
CREATE TEMP TABLE used (key BLOB PRIMARY KEY) WITHOUT ROWID;
"""


class VectorCache:
    """Each batch is committed, so an interrupted job resumes where it stopped."""

    def __init__(self, path: Path) -> None:
        try:
            self._database = _connect(path)
        except sqlite3.OperationalError:  # locked or out of space, but not damaged
            raise
        except sqlite3.DatabaseError:
            path.unlink()
            self._database = _connect(path)

    def embed(self, encoder: Encoder, texts: Sequence[str], prompt: str) -> tuple[Vectors, int]:
        """Return the vectors of the texts, and how many had to be computed."""
        keys = [
            hashlib.sha256(f"{encoder.revision}\0{prompt}\0{text}".encode()).digest()[:20]
            for text in texts
        ]
        found: dict[bytes, bytes] = {}
        missing: dict[bytes, str] = {}
        for key, text in zip(keys, texts, strict=True):
            if row := self._database.execute(
                "SELECT vector FROM vectors WHERE key = ?", (key,)
            ).fetchone():
                found[key] = row[0]
            else:
                missing[key] = text
        pending = list(missing)
        for start in range(0, len(pending), _BATCH):
            batch = pending[start : start + _BATCH]
            # Fresh vectors are rounded like stored ones, so that an update equals a new build.
            vectors = encoder.embed([missing[key] for key in batch], prompt).astype("<f2")
            rows = [(key, vector.tobytes()) for key, vector in zip(batch, vectors, strict=True)]
            with self._database:
                self._database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
            found.update(rows)
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO used VALUES (?)", zip(found))
        stored = np.frombuffer(b"".join(found[key] for key in keys), "<f2")
        return unit(stored.reshape(len(keys), encoder.width)), len(missing)

    def forget_unused(self) -> None:
        """Remove every vector that was not asked for since the cache was opened."""
        with self._database:
            self._database.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM used)")

    def close(self) -> None:
        self._database.close()


def _connect(path: Path) -> sqlite3.Connection:
    database = sqlite3.connect(path, timeout=60)
    try:
        database.executescript(_SCHEMA)
    except sqlite3.Error:
        database.close()
        raise
    return database
