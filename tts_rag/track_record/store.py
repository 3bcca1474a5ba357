"""The SQLite file that holds stances and feedback. Scores are computed from it, never stored."""

from __future__ import annotations

import hmac
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tts_rag.errors import StorageError
from tts_rag.records import Source
from tts_rag.text.words import fold, split_words

FORMAT = 1
HALF_LIFE = 180 * 86_400  # seconds
MOST_FACTS = 10_000  # the newest; a question reads them all

_KEPT_FOR = 4 * HALF_LIFE
_APPLICATION = int.from_bytes(b"ttsR")
_LOCK_WAIT = 30  # seconds
_SCHEMA = (
    "CREATE TABLE salt (value BLOB NOT NULL)",
    "INSERT INTO salt VALUES (randomblob(16))",
    "CREATE TABLE facts (id INTEGER PRIMARY KEY, time REAL NOT NULL)",
    """CREATE TABLE stances (
        fact INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE, side INTEGER NOT NULL,
        origin TEXT NOT NULL, source TEXT NOT NULL, trust REAL NOT NULL, digest BLOB NOT NULL,
        PRIMARY KEY (fact, origin)) WITHOUT ROWID""",
    "CREATE INDEX by_digest ON stances (digest)",
    """CREATE TABLE feedback (
        origin TEXT NOT NULL, source TEXT NOT NULL, label TEXT NOT NULL, time REAL NOT NULL,
        PRIMARY KEY (origin, source)) WITHOUT ROWID""",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)

# Two or more rival sides. Each lists its independent sources, with the sentence that says so.
Fact = Sequence[Sequence[tuple[Source, str]]]


class Entry(NamedTuple):
    """The side that an origin took on a fact."""

    fact: int
    side: int
    origin: str
    source_id: str
    trust: float
    age: float = 0.0  # in half-lives


class Feedback(NamedTuple):
    origin: str
    source_id: str  # the origin again, if it is about all of its pages
    label: str
    age: float = 0.0


@dataclass(frozen=True, slots=True)
class History:
    entries: Sequence[Entry] = ()
    feedback: Sequence[Feedback] = ()


class TrackRecord:
    """Each call is one transaction on its own connection, so threads and processes can share it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        with self._transaction():
            pass

    def add(self, *facts: Fact) -> None:
        """Store contested facts. A fact that is met again takes the earlier one's place.

        A mere part of it does not, or a filter on the search could choose an origin's peers.
        """
        with self._transaction(writes=True) as db:
            now = time.time()
            for fact in facts:
                digests = _digests(db, fact)
                earlier = _repeated_by(db, digests)
                if any(set(digests) < _digests_of(db, number) for number in earlier):
                    continue
                db.executemany("DELETE FROM facts WHERE id = ?", zip(earlier))
                number = db.execute("INSERT INTO facts (time) VALUES (?)", (now,)).lastrowid
                rows = zip(entries_of(number or 0, fact), digests, strict=True)
                db.executemany(
                    "INSERT OR IGNORE INTO stances VALUES (?, ?, ?, ?, ?, ?)",
                    [(*entry[:5], digest) for entry, digest in rows],
                )
            db.execute(
                "DELETE FROM facts WHERE time < ? "
                "OR id <= (SELECT id FROM facts ORDER BY id DESC LIMIT 1 OFFSET ?)",
                (now - _KEPT_FOR, MOST_FACTS),
            )
            db.execute("DELETE FROM feedback WHERE time < ?", (now - _KEPT_FOR,))

    def add_feedback(self, origin: str, source_id: str, label: str) -> None:
        """The latest word on a source stands, so a second click adds nothing."""
        with self._transaction(writes=True) as db:
            row = storable(origin), storable(source_id), label, time.time()
            db.execute("INSERT OR REPLACE INTO feedback VALUES (?, ?, ?, ?)", row)

    def read(self, without: Iterable[Fact] = ()) -> History:
        """Return what is not yet forgotten. A fact must not weigh on itself: name it `without`."""
        age, recent = "max(0, :now - time) / :half", "time >= :now - :kept"
        clock = {"now": time.time(), "half": HALF_LIFE, "kept": _KEPT_FOR}
        with self._transaction() as db:
            own = {number for fact in without for number in _repeated_by(db, _digests(db, fact))}
            entries = db.execute(
                f"SELECT fact, side, origin, source, trust, {age} "
                f"FROM facts JOIN stances ON fact = id WHERE {recent} ORDER BY id",
                clock,
            )
            said = f"SELECT origin, source, label, {age} FROM feedback WHERE {recent} ORDER BY time"
            return History(
                [Entry(*row) for row in entries if row[0] not in own],
                [Feedback(*row) for row in db.execute(said, clock)],
            )

    def reset(self, origins: Iterable[str] | None = None) -> None:
        """Forget these origins, or all."""
        with self._transaction(writes=True) as db:
            names = [(storable(origin),) for origin in origins or ()]
            for table in ("stances", "feedback"):
                if origins is None:
                    db.execute(f"DELETE FROM {table}")
                db.executemany(f"DELETE FROM {table} WHERE origin = ?", names)
            db.execute(
                "DELETE FROM facts WHERE id NOT IN "
                "(SELECT fact FROM stances GROUP BY fact HAVING min(side) < max(side))"
            )

    @contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self.path, _LOCK_WAIT, isolation_level=None)) as db:
                db.execute("PRAGMA foreign_keys = ON")
                db.execute("BEGIN IMMEDIATE" if writes or _is_empty(db) else "BEGIN")
                for statement in _SCHEMA if _is_empty(db) else ():
                    db.execute(statement)
                self._check_format(db)
                yield db
                db.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            raise StorageError(
                f"Cannot use the track record {self.path}: {getattr(error, 'strerror', error)}. "
                "Check the file and its folder, or set `track_record` to another path."
            ) from None

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone() != (_APPLICATION,):
            raise sqlite3.DatabaseError("it is another program's database")
        if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
            raise StorageError(
                f"The track record {self.path} has format {found}, and this version reads "
                f"format {FORMAT}. Upgrade tts-rag."
            )


def entries_of(number: int, fact: Fact) -> list[Entry]:
    return [
        Entry(number, side, storable(str(source.origin)), storable(source.id), source.trust)
        for side, backers in enumerate(fact)
        for source, _ in backers
    ]


def storable(name: str) -> str:
    """A file's name may hold bytes that are no text."""
    return name.encode("utf-8", "backslashreplace").decode()


def _is_empty(db: sqlite3.Connection) -> bool:
    return not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def _digests(db: sqlite3.Connection, fact: Fact) -> list[bytes]:
    (salt,) = db.execute("SELECT value FROM salt").fetchone()
    said = (
        f"{source.origin}\n{' '.join(split_words(fold(sentence)))}"
        for side in fact
        for source, sentence in side
    )
    return [hmac.digest(salt, storable(each).encode(), "sha256")[:12] for each in said]


def _repeated_by(db: sqlite3.Connection, digests: Iterable[bytes]) -> set[int]:
    """The facts on which two of these sentences have met before, however they were asked for."""
    query = "SELECT fact FROM stances WHERE digest = ?"
    found = Counter(number for digest in digests for (number,) in db.execute(query, (digest,)))
    return {number for number, shared in found.items() if shared > 1}


def _digests_of(db: sqlite3.Connection, fact: int) -> set[bytes]:
    return {digest for (digest,) in db.execute("SELECT digest FROM stances WHERE fact = ?", [fact])}
