"""Sources and passages in SQLite. A passage's number is its row in every array of the index."""

from __future__ import annotations

import hashlib
import json
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from tts_rag.errors import StorageError
from tts_rag.index.folder import REBUILD
from tts_rag.records import Hit, Passage, Source

FILE = "catalog.sqlite"

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE sources (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, root TEXT, digest BLOB NOT NULL,
    origin TEXT NOT NULL, title TEXT, url TEXT, date TEXT, day TEXT, language TEXT,
    trust REAL NOT NULL, metadata TEXT NOT NULL
);
CREATE TABLE passages (
    number INTEGER PRIMARY KEY, source INTEGER NOT NULL, text TEXT NOT NULL, location TEXT,
    language TEXT NOT NULL, headings TEXT
);
CREATE INDEX passages_by_source ON passages (source);
"""
_SOURCE_COLUMNS = "id, root, digest, origin, title, url, date, day, language, trust, metadata"
_PAGE = 512


class SourceRow(NamedTuple):
    id: str
    root: str | None  # the path that it was read from; None if it was given as an object
    digest: bytes  # of all that its passages depend on
    origin: str
    title: str | None
    url: str | None
    date: str | None
    day: str | None
    language: str | None
    trust: float
    metadata: str

    @classmethod
    def of(cls, source: Source, root: str | None, location: str | None) -> SourceRow:
        # orjson raises TypeError for broken Unicode, before SQLite or the tokenizer meets it.
        orjson.dumps([source.id, source.origin, source.title, source.url])
        digest = hashlib.sha256(orjson.dumps([source.text, source.language, location])).digest()
        day = source.day.isoformat() if source.day else None
        return cls(
            *(source.id, root, digest, source.origin or source.id, source.title, source.url),
            date=source.date if isinstance(source.date, str) else day,
            day=day,
            language=source.language,
            trust=source.trust,
            metadata=json.dumps(_storable(source.metadata)),
        )


class PassageRow(NamedTuple):
    text: str
    location: str | None
    language: str
    headings: str | None  # a JSON list


class StoredSource(NamedTuple):
    source: Source  # its details; the text is in the passages
    passages: tuple[Passage, ...]
    numbers: tuple[int, ...]  # of the passages, in this generation
    languages: tuple[str, ...]  # of the passages


class Catalog:
    """Threads may share it."""

    def __init__(self, generation: Path, *, create: bool = False) -> None:
        self._path = generation / FILE
        address = self._path.absolute().as_uri() + ("" if create else "?mode=ro&immutable=1")
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._lock = threading.Lock()
        self._added = 0
        if create:
            self._database.executescript(_SCHEMA)
        columns = {row[1] for row in self.query("PRAGMA table_info(passages)")}
        self._headings = "headings" if "headings" in columns else "NULL"

    def add(self, source: SourceRow, passages: Sequence[PassageRow]) -> None:
        number = self._database.execute(
            f"INSERT INTO sources ({_SOURCE_COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?,?)", source
        ).lastrowid
        self._database.executemany(
            "INSERT INTO passages VALUES (?,?,?,?,?,?)",
            [(self._added + offset, number, *row) for offset, row in enumerate(passages)],
        )
        self._added += len(passages)

    def source(self, source_id: str) -> SourceRow | None:
        rows = self.query(f"SELECT {_SOURCE_COLUMNS} FROM sources WHERE id = ?", source_id)
        return SourceRow(*rows[0]) if rows else None

    def sources(self) -> Iterator[SourceRow]:
        for page in self._pages(f"SELECT {_SOURCE_COLUMNS} FROM sources ORDER BY number"):
            yield from (SourceRow(*row) for row in page)

    def passages_of(self, source_id: str) -> list[PassageRow]:
        rows = self.query(
            f"SELECT text, location, p.language, {self._headings} FROM passages p "
            "JOIN sources s ON s.number = p.source WHERE id = ? ORDER BY p.number",
            source_id,
        )
        return [PassageRow(*row) for row in rows]

    def texts(self) -> Iterator[list[Any]]:
        """Yield pages of each passage's text, title and language, in number order."""
        return self._pages(
            f"SELECT text, title, p.language, {self._headings} FROM passages p "
            "JOIN sources s ON s.number = p.source ORDER BY p.number"
        )

    def hits(self, numbers: Sequence[int], scores: Sequence[float]) -> list[Hit]:
        rows = self.query(
            "SELECT s.id, text, origin, title, url, date, coalesce(s.language, p.language), trust, "
            f"metadata, location, {self._headings} FROM json_each(?) wanted "
            "JOIN passages p ON p.number = wanted.value JOIN sources s ON s.number = p.source "
            "ORDER BY wanted.key",
            json.dumps(numbers),
        )
        hits = []
        for (*fields, metadata, location, headings), score in zip(rows, scores, strict=True):
            source = Source(*[*fields, orjson.loads(metadata)])
            hits.append(
                Hit(source.id, source.text, score, location, source, read_headings(headings))
            )
        return hits

    def stored(self, condition: str, values: Sequence[Any]) -> Iterator[StoredSource]:
        """Yield each source that has passages that meet the condition, with those passages."""
        found = self.query(
            "SELECT DISTINCT s.number FROM sources s JOIN passages p ON s.number = p.source "
            f"WHERE {condition} ORDER BY s.number",
            *values,
        )
        for (number,) in found:
            [(source_id, *details, metadata)] = self.query(
                "SELECT id, origin, title, url, date, language, trust, metadata FROM sources "
                "WHERE number = ?",
                number,
            )
            rows = self.query(
                f"SELECT text, location, {self._headings}, p.number, p.language FROM sources s "
                f"JOIN passages p ON s.number = p.source WHERE s.number = ? AND ({condition}) "
                "ORDER BY p.number",
                number,
                *values,
            )
            yield StoredSource(
                Source(source_id, "", *[*details, orjson.loads(metadata)]),
                tuple(Passage(row[0], row[1], read_headings(row[2])) for row in rows),
                tuple(row[3] for row in rows),
                tuple(row[4] for row in rows),
            )

    def count(self, table: str) -> int:
        return int(self.query(f"SELECT count(*) FROM {table}")[0][0])

    def query(self, sql: str, *values: Any) -> list[Any]:
        try:
            with self._lock:
                return self._database.execute(sql, values).fetchall()
        except sqlite3.ProgrammingError:
            raise StorageError("This index is closed. Open it again with Index.open.") from None
        except sqlite3.OperationalError:  # such as a full disk
            raise
        except sqlite3.DatabaseError as error:
            raise StorageError(f"{self._path} is damaged ({error}). {REBUILD}") from None

    def commit(self) -> None:
        self._database.commit()

    def close(self) -> None:
        with self._lock:
            self._database.close()

    def _pages(self, sql: str) -> Iterator[list[Any]]:
        cursor = self._database.execute(sql)
        while page := cursor.fetchmany(_PAGE):
            yield page


def read_headings(stored: str | None) -> tuple[str, ...]:
    return tuple(orjson.loads(stored)) if stored else ()


def _storable(value: Any) -> Any:
    """Metadata is stored as JSON. What JSON lacks, such as a date, becomes its text."""
    if hasattr(value, "items"):
        return {str(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [_storable(item) for item in value]
    try:
        return orjson.loads(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))
    except TypeError:
        return str(value).encode("utf-8", "replace").decode()
