"""Sources and passages in SQLite. A passage's number is its row in every array of the index."""

from __future__ import annotations

import json
import sqlite3
import threading
import weakref
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from tts_rag.errors import StorageError
from tts_rag.filing.editions import Editions
from tts_rag.filing.trust import PartOfFile
from tts_rag.index.folder import REBUILD
from tts_rag.index.rows import FileRow, PassageRow, Prepared, SourceRow, read_headings
from tts_rag.records import Hit, Passage, Source
from tts_rag.settings import Settings

FILE = "catalog.sqlite"

_SCHEMA = """
PRAGMA page_size = 8192;
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE files (
    root TEXT NOT NULL, name TEXT NOT NULL, stamp TEXT, key BLOB NOT NULL, notes BLOB NOT NULL,
    PRIMARY KEY (root, name)
);
CREATE TABLE sources (
    number INTEGER PRIMARY KEY, id TEXT UNIQUE NOT NULL, digest BLOB NOT NULL,
    origin TEXT NOT NULL, title TEXT, url TEXT, date TEXT, day TEXT, language TEXT,
    trust REAL NOT NULL, metadata TEXT NOT NULL, recipe TEXT, root TEXT, file TEXT, place TEXT
);
CREATE TABLE passages (
    number INTEGER PRIMARY KEY, source INTEGER NOT NULL, text TEXT NOT NULL, location TEXT,
    language TEXT NOT NULL, headings TEXT, terms BLOB NOT NULL, subwords BLOB NOT NULL
);
CREATE INDEX sources_by_file ON sources (file);
CREATE INDEX passages_by_source ON passages (source, number, language);
"""
# These hide format 1's tables behind what it lacks. Its file is not changed.
_FORMAT_1_AS_2 = """
PRAGMA temp_store = MEMORY;
CREATE TEMP TABLE files (root, name, stamp, key, notes);
CREATE TEMP VIEW sources AS SELECT *, NULL recipe, NULL file, NULL place FROM main.sources;
CREATE TEMP VIEW passages AS SELECT *, NULL headings, NULL terms, NULL subwords FROM main.passages;
"""
_SOURCE = ", ".join(SourceRow._fields)
_PASSAGE = ", ".join(PassageRow._fields)
_PAGE = 512
_RARE_NAME = 8  # files
JOINED = "sources s JOIN passages p ON s.number = p.source"
# Whether an id is a path. That of an archive's member or an attachment goes on from its file's.
ID_IS_PATH = "(s.file IS NULL OR instr(s.id || '/', s.file || '/') = 1)"


class StoredSource(NamedTuple):
    source: Source  # its details; the text is in the passages
    passages: tuple[Passage, ...]
    languages: tuple[str, ...]  # of the passages


class Catalog:
    """Threads may share it."""

    def __init__(self, generation: Path, *, create: bool = False) -> None:
        self._path = generation / FILE
        address = self._path.absolute().as_uri() + ("" if create else "?mode=ro&immutable=1")
        self._database = sqlite3.connect(address, uri=True, check_same_thread=False)
        self._close = weakref.finalize(self, self._database.close)
        self._lock = threading.Lock()
        self._added, self._writable = 0, create
        if create:
            self._database.executescript(_SCHEMA)
        elif not self.query("SELECT 1 FROM sqlite_master WHERE name = 'files'"):
            self._database.executescript(_FORMAT_1_AS_2)

    def add(self, prepared: Prepared) -> None:
        number = self._database.execute(
            f"INSERT INTO sources ({_SOURCE}, place) VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
            (*prepared.source, prepared.place),
        ).lastrowid
        self._database.executemany(
            f"INSERT INTO passages (number, source, {_PASSAGE}) VALUES (?,?,?,?,?,?,?,?)",
            [(own, number, *row) for own, row in enumerate(prepared.passages, self._added)],
        )
        self._added += len(prepared.passages)

    def rename(self, source_id: str, row: SourceRow) -> None:
        sql = "UPDATE sources SET id = ?, origin = ? WHERE id = ?"
        self._database.execute(sql, (row.id, row.origin, source_id))

    def add_file(self, file: FileRow) -> None:
        self._database.execute("INSERT OR REPLACE INTO files VALUES (?,?,?,?,?)", file)

    def commit(self) -> None:
        self._database.commit()

    def file(self, root: str, name: str) -> FileRow | None:
        rows = self.query("SELECT * FROM files WHERE root = ? AND name = ?", root, name)
        return FileRow(*rows[0]) if rows else None

    def files(self) -> Iterator[FileRow]:
        for page in self.pages("SELECT * FROM files ORDER BY root, name"):
            yield from (FileRow(*row) for row in page)

    def source(self, source_id: str) -> SourceRow | None:
        rows = self.query(f"SELECT {_SOURCE} FROM sources WHERE id = ?", source_id)
        return SourceRow(*rows[0]) if rows else None

    def sources(self, file: FileRow | None = None) -> Iterator[SourceRow]:
        """Yield every source, or those of one file, in order."""
        condition, values = ("root = ? AND file = ?", file[:2]) if file else ("1", ())
        sql = f"SELECT {_SOURCE} FROM sources WHERE {condition} ORDER BY number"
        for page in self.pages(sql, *values):
            yield from (SourceRow(*row) for row in page)

    def place_of(self, source_id: str) -> str | None:
        rows = self.query("SELECT place FROM sources WHERE id = ?", source_id)
        return rows[0][0] or "" if rows else None

    def prepared(self, source: SourceRow) -> Prepared:
        rows = self.query(
            f"SELECT {_PASSAGE} FROM passages "
            "WHERE source = (SELECT number FROM sources WHERE id = ?) ORDER BY number",
            source.id,
        )
        return Prepared(source, [PassageRow(*row) for row in rows], self.place_of(source.id) or "")

    def column(self, names: str) -> Iterator[list[Any]]:
        """Yield pages of these columns of every passage, in number order."""
        return self.pages(f"SELECT {names} FROM passages ORDER BY number")

    def hits(self, numbers: Sequence[int], scores: Sequence[float]) -> list[Hit]:
        rows = self.query(
            "SELECT s.id, text, origin, title, url, date, coalesce(s.language, p.language), trust, "
            "metadata, file, location, headings FROM json_each(?) wanted "
            "JOIN passages p ON p.number = wanted.value JOIN sources s ON s.number = p.source "
            "ORDER BY wanted.key",
            json.dumps(numbers),
        )
        hits = []
        for (*fields, location, headings), score in zip(rows, scores, strict=True):
            source = _source(*fields)
            hits.append(
                Hit(source.id, source.text, score, location, source, read_headings(headings))
            )
        return hits

    def stored(self, condition: str, values: Sequence[Any]) -> Iterator[StoredSource]:
        """Yield each source that has passages that meet the condition, with those passages."""
        sql = (
            f"SELECT s.number, json_group_array(p.number) FROM {JOINED} WHERE {condition} "
            "GROUP BY s.number ORDER BY s.number"
        )
        for number, wanted in (row for page in self.pages(sql, *values) for row in page):
            [fields] = self.query(
                "SELECT id, '', origin, title, url, date, language, trust, metadata, file "
                "FROM sources WHERE number = ?",
                number,
            )
            rows = self.query(
                "SELECT text, location, headings, language FROM passages "
                "WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number",
                wanted,
            )
            yield StoredSource(
                _source(*fields),
                tuple(Passage(row[0], row[1], read_headings(row[2])) for row in rows),
                tuple(row[3] for row in rows),
            )

    def editions(self, settings: Settings) -> Editions:
        # Rows of a file and web pages have no editions, and may be millions.
        sql = (
            "SELECT id, title FROM sources s WHERE id GLOB '*[/.]*' AND id NOT GLOB '*://*' "
            f"AND id NOT GLOB '*#*' AND {ID_IS_PATH}"
        )
        titles = (row for page in self.pages(sql) for row in page)
        return Editions(titles, self._page, settings)

    def files_named(self, words: Iterable[str]) -> list[str]:
        """The ids that hold one of the words, of those words that only a few ids hold."""
        sql = "SELECT id FROM sources WHERE instr(lower(id), ?) AND NOT instr(id, '#') LIMIT ?"
        found = (self.query(sql, word, _RARE_NAME + 1) for word in dict.fromkeys(words))
        return [source_id for rows in found if len(rows) <= _RARE_NAME for (source_id,) in rows]

    def _page(self, source_id: str) -> tuple[Source, Sequence[Passage]] | None:
        stored = next(self.stored("s.id = ?", [source_id]), None)
        return stored and (stored.source, stored.passages)

    def count(self, table: str) -> int:
        return int(self.query(f"SELECT count(*) FROM {table}")[0][0])

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._lock:
            try:
                return self._database.execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                raise self._explained(error) from None

    def pages(self, sql: str, *values: Any) -> Iterator[list[Any]]:
        try:
            with self._lock:
                cursor = self._database.execute(sql, values)
            while True:
                with self._lock:
                    page = cursor.fetchmany(_PAGE)
                if not page:
                    return
                yield page
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def close(self) -> None:
        with self._lock:
            self._close()

    def _explained(self, error: sqlite3.DatabaseError) -> Exception:
        if not self._close.alive:
            return StorageError("This index is closed. Open it again with Index.open.")
        if self._writable:  # such as a full disk
            return error
        return StorageError(f"{self._path} is damaged ({error}). {REBUILD}")


def _source(*columns: Any) -> Source:
    *fields, metadata, file = columns
    fields.append(orjson.loads(metadata))
    return Source(*fields) if file in (None, fields[0]) else PartOfFile(*[*fields, file])
