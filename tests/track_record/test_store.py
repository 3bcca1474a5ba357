import contextlib
import shutil
import sqlite3
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.track_record.helpers import fact, steady
from tts_rag import StorageError
from tts_rag.track_record import store
from tts_rag.track_record.scores import Scores
from tts_rag.track_record.store import TrackRecord

WRITER = """
import os, signal, sys
from tts_rag import Source
from tts_rag.track_record.store import TrackRecord

path, name, count, fate = sys.argv[1:]
facts = [[[(Source(o, ""), f"{name} {n}")] for o in "abc"] for n in range(int(count))]

class Fatal(list):
    def __iter__(self):
        os.kill(os.getpid(), signal.SIGKILL)

if fate == "killed":
    TrackRecord(path).add(*facts, Fatal())
for fact in facts:
    TrackRecord(path).add(fact)
"""


@pytest.fixture
def record(tmp_path):
    return TrackRecord(tmp_path / "new folder" / "record.sqlite")


def sizes(record):
    """How many origins each fact has."""
    return list(Counter(entry.fact for entry in record.read().entries).values())


def writer(*arguments):
    return subprocess.Popen([sys.executable, "-c", WRITER, *map(str, arguments)])


def set_clock(monkeypatch, seconds):
    monkeypatch.setattr(store, "time", SimpleNamespace(time=lambda: seconds))


def test_a_fact_that_is_met_again_counts_once_and_in_its_fullest_form(record):
    (a, b, c), liars = whole = fact("abc", "x")

    record.add([[a, b], liars], whole, whole, [[c], liars])

    assert sizes(record) == [4]
    assert record.read(without=[[[a], liars]]).entries == []


def test_a_liar_cannot_wipe_its_record_by_using_one_sentence_for_everything(record):
    _, liars = fact("", "x")

    record.add(*([fact("ab")[0], liars] for _ in range(3)))

    assert sizes(record) == [3, 3, 3]


def test_facts_age_and_are_forgotten(record, monkeypatch):
    set_clock(monkeypatch, 0)
    record.add(fact("a", "x"))
    set_clock(monkeypatch, 2 * store.HALF_LIFE)
    assert {entry.age for entry in record.read().entries} == {2}

    set_clock(monkeypatch, 5 * store.HALF_LIFE)
    assert sizes(record) == []


def test_only_the_newest_facts_are_kept(record, monkeypatch):
    monkeypatch.setattr(store, "MOST_FACTS", 2)

    record.add(fact("a", "x"), fact("ab", "x"), fact("abc", "x"))

    assert sizes(record) == [3, 4]


def test_threads_lose_no_fact(tmp_path):
    path = tmp_path / "record.sqlite"

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda each: TrackRecord(path).add(each), steady(64)))

    assert sizes(TrackRecord(path)) == [3] * 64


def test_processes_lose_no_fact(tmp_path):
    path = tmp_path / "record.sqlite"

    writers = [writer(path, name, 30, "spared") for name in "pqr"]

    assert [each.wait() for each in writers] == [0, 0, 0]
    assert sizes(TrackRecord(path)) == [3] * 90


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL.")
def test_a_writer_that_is_killed_halfway_leaves_the_record_as_it_was(record):
    record.add(*steady(5))
    before = record.path.stat().st_size

    # So many facts that SQLite writes some to the file before it commits.
    assert writer(record.path, "p", 15_000, "killed").wait() == -9
    assert record.path.stat().st_size > before

    record.add(fact("a", "x"))
    assert sizes(record) == [3] * 5 + [2]


def test_format_1_opens_whole(tmp_path, monkeypatch):
    set_clock(monkeypatch, 0)
    record = TrackRecord(shutil.copy(Path(__file__).with_name("format-1.sqlite"), tmp_path))

    scores = Scores(record.read())

    assert scores.standing("x").summary == "outvoted on 12 of 12 earlier facts"
    assert scores.standing("wiki").summary == "1 source marked out of date"
    record.add(fact("a", "x"))
    assert sizes(record) == [3] * 24 + [2]


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 2", "has format 2.*Upgrade"),
        ("PRAGMA application_id = 7", "another program's database"),
        (None, "not a database"),
    ],
)
def test_a_foreign_file_is_refused_and_left_alone(record, statement, message):
    if statement:
        with contextlib.closing(sqlite3.connect(record.path)) as db:
            db.execute(statement)
    else:
        record.path.write_text("My notes.")
    before = record.path.read_bytes()

    with pytest.raises(StorageError, match=message):
        TrackRecord(record.path)

    assert record.path.read_bytes() == before
