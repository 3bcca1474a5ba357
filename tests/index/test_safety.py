import json
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

from tests.index.standins import WordEncoder, texts
from tts_rag import Index, Settings, Source, StorageError

pytestmark = pytest.mark.usefixtures("work")

# Updates an index, and stops to be killed at a given call of a given function.
STOPPING_BUILD = """
import sys, time, pytest
from tests.index import standins
from tts_rag.encoding import cache
from tts_rag.index import Index, build, preparing, worklog

docs, out, name, calls = sys.argv[1:]
standins.install(pytest.MonkeyPatch())
worklog._SECONDS_BETWEEN_COMMITS, cache._BATCH, preparing._BATCH_ROWS = 0, 4, 4
owner = {"embed": standins.WordEncoder, "publish": build, "_prepare_batch": preparing}[name]
call, left = getattr(owner, name), iter(range(int(calls)))

def stopping(*arguments):
    if next(left, None) is None:
        print("stopped", flush=True)
        time.sleep(120)
    return call(*arguments)

setattr(owner, name, stopping)
Index.build(docs, out)
"""


def write_rows(docs, count):
    rows = (json.dumps({"id": str(n), "text": f"Row {n} of the list."}) for n in range(count))
    (docs / "rows.jsonl").write_text("\n".join(rows))


@pytest.mark.parametrize(
    ("step", "calls", "left"),
    [("_prepare_batch", 4, (1, 4, 13)), ("embed", 2, (0, 0, 5)), ("publish", 0, (0, 0, 0))],
)
def test_a_killed_build_leaves_the_old_index_and_resumes(docs, out, work, step, calls, left):
    before = texts(Index.build(docs, out))
    (docs / "new.txt").write_text("A new page.")
    write_rows(docs, 12)
    command = [sys.executable, "-c", STOPPING_BUILD, docs, out, step, str(calls)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as child:
        try:
            assert child.stdout.readline().strip() == b"stopped"
            assert texts(Index.open(out)) == before
            with pytest.raises(StorageError, match="Another build"):
                Index.build(docs, out)
        finally:
            child.kill()
    assert texts(Index.open(out)) == before

    work.clear()
    resumed = Index.build(docs, out)
    assert (len(work.read), len(work.split), len(work.embedded)) == left
    assert resumed.search("row 7 page", 20) == Index.build(docs).search("row 7 page", 20)
    assert [path.name for path in out.glob("generations/*")] == ["2"]
    assert not list(out.glob("unfinished*"))


def test_an_interrupted_build_of_source_objects_resumes(out, work, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(WordEncoder, "embed", interrupt)
        Index.build([Source("a", "One."), Source("b", "Two.")], out)
    with pytest.raises(StorageError, match="has not finished"):
        Index.open(out)
    work.clear()
    resumed = Index.build([Source("a", "One."), Source("b", "Changed.")], out)
    assert texts(resumed) == {"a": "One.", "b": "Changed."} and work.split == ["b"]


def test_work_left_by_another_encoder_is_not_resumed(docs, out, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(WordEncoder, "revision", "another")
        patch.setattr(WordEncoder, "subwords", lambda _, texts: [[1]] * len(texts))
        patch.setattr(WordEncoder, "embed", interrupt)
        Index.build(docs, out)
    assert Index.build(docs, out).search("parking") == Index.build(docs).search("parking")


def test_searches_during_updates_see_one_generation(out):
    def edition(number):
        return [Source(str(n), f"Edition {number}") for n in range(10 + number)]

    shared, seen, done = Index.build(edition(0), out), [], threading.Event()

    def search():
        while not done.wait(0.002):
            for index in (shared, Index.open(out)):
                seen.append(list(texts(index).values()))
        seen.append(None)

    reader = threading.Thread(target=search)
    reader.start()
    for number in range(1, 8):
        shared.add(edition(number))
    done.set()
    reader.join()
    assert seen.pop() is None and seen
    assert all(found == [f"Edition {len(found) - 10}"] * len(found) for found in seen)


@pytest.mark.parametrize("kind", ["flat", "hnsw"])
def test_a_full_disk_at_any_point_leaves_the_old_index(docs, out, work, monkeypatch, kind):
    """The system refuses each write in turn: a limit on file sizes, and /dev/full as a file."""
    resource = pytest.importorskip("resource")
    settings = Settings(index_type=kind)
    before = texts(Index.build(docs, out, settings=settings))
    write_rows(docs, 300)
    files = [file.name for file in Index.build(docs, settings=settings).path.glob("*/1/*")]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for size in (0, 20_000, 100_000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
        try:
            with pytest.raises(StorageError, match="free space"):
                Index.build(docs, out)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert texts(Index.open(out)) == before
    if not Path("/dev/full").exists():
        return

    work.clear()
    real_open = Path.open
    for name in [*set(files) - {"catalog.sqlite"}, ".tts-rag-next.json"]:

        def full(path, mode="r", *arguments, name=name, **options):
            path = Path("/dev/full") if path.name == name and "w" in mode else path
            return real_open(path, mode, *arguments, **options)

        with monkeypatch.context() as patch, pytest.raises(StorageError, match="No space left"):
            patch.setattr(Path, "open", full)
            Index.build(docs, out)
        assert texts(Index.open(out)) == before
    assert len(Index.build(docs, out)) == 302
    assert len(work.embedded) <= 300 and len(work.split) <= 300


@pytest.mark.parametrize("damage", ["missing", "cut", "one byte"])
def test_every_damaged_file_is_named(docs, out, damage):
    write_rows(docs, 100)
    Index.build(docs, out, settings=Settings(index_type="hnsw")).close()
    for file in [*out.glob("generations/1/*")]:
        content = file.read_bytes()
        if damage == "missing":
            file.unlink()
        else:
            last = bytes([content[-1] ^ 1]) if damage == "one byte" else b""
            file.write_bytes(content[:-1] + last)
        for attempt in (Index.open, lambda folder: Index.build(docs, folder)):
            with pytest.raises(StorageError, match=f"{file.name} is missing or damaged"):
                attempt(out)
        file.write_bytes(content)
    (out / "tts-rag-index.json").write_text("[]")
    with pytest.raises(StorageError, match=r"tts-rag-index\.json is damaged"):
        Index.open(out)


def test_a_newer_format_is_named_and_left_alone(docs, out):
    Index.build(docs, out).close()
    (out / "generations/1/manifest.json").write_text(json.dumps({"format": 99}))
    before = sorted(out.rglob("*"))
    for attempt in (Index.open, lambda folder: Index.build(docs, folder)):
        with pytest.raises(StorageError, match=r"format 99.*Upgrade"):
            attempt(out)
    assert sorted(out.rglob("*")) == before


@pytest.mark.parametrize("kept", [0, 9000])
def test_damaged_caches_only_cost_time(docs, out, kept):
    write_rows(docs, 300)
    Index.build(docs, out)
    content = (out / "vectors.sqlite").read_bytes()
    (out / "vectors.sqlite").write_bytes(content[:kept].ljust(len(content), b"\xff"))
    shutil.copy(out / "vectors.sqlite", out / "unfinished.sqlite")
    (docs / "parking.md").unlink()
    assert Index.build(docs, out).search("row 7") == Index.build(docs).search("row 7")


@pytest.mark.parametrize("damage", [b"\xff" * 64, bytes(64), b"\x00\x3c", "text"])
def test_a_damaged_cached_vector_is_computed_again(docs, out, damage):
    Index.build(docs, out)
    with closing(sqlite3.connect(out / "vectors.sqlite")) as cache, cache:
        cache.execute("UPDATE vectors SET vector = ?", [damage])
    (docs / "parking.md").unlink()
    index = Index.build(docs, out)
    assert index.report.embedded == 1
    assert index.search("returns") == Index.build(docs).search("returns")
