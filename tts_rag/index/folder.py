"""An index folder: immutable generations, and one pointer that is swapped atomically.

tts-rag-index.json   marks the folder as an index and names the current generation
generations/N/       everything that a search needs
vectors.sqlite       a cache for updates; losing it only costs time
unfinished.sqlite    what a build has read, until it publishes; likewise
"""

from __future__ import annotations

import contextlib
import os
import shutil
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import orjson
from filelock import FileLock, Timeout

from tts_rag.errors import StorageError

POINTER = "tts-rag-index.json"
CACHE = "vectors.sqlite"
WORK_LOG = "unfinished.sqlite"
REBUILD = "Delete the index folder and build it again with `tts-rag index`."

_LOCK = ".tts-rag-write.lock"
_NEXT_POINTER = ".tts-rag-next.json"
_GENERATIONS = "generations"
_HARMLESS = {_LOCK, _NEXT_POINTER, ".DS_Store", ".gitkeep", "lost+found"}


def is_index(folder: Path) -> bool:
    return (folder / POINTER).is_file()


def current_generation(folder: Path) -> Path | None:
    """Return the generation that readers should use: None until a first build has finished."""
    if not is_index(folder):
        raise StorageError(
            f"There is no index in {folder}. "
            "Check the path, or build one with `tts-rag index PATH --out DIR`."
        )
    try:
        number = orjson.loads((folder / POINTER).read_bytes())["generation"]
        return None if number is None else folder / _GENERATIONS / str(int(number))
    except OSError as error:
        raise StorageError(f"Cannot read {folder}: {error.strerror}. Check access.") from None
    except (ValueError, KeyError, TypeError):
        raise StorageError(f"{folder / POINTER} is damaged. {REBUILD}") from None


@contextlib.contextmanager
def sole_writer(folder: Path) -> Iterator[None]:
    """Hold the folder's write lock, and mark the folder as an index if it is new."""
    try:
        _refuse_foreign(folder)
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, timeout=0):
            if not is_index(folder):
                _point_to(folder, None)
            yield
    except Timeout:
        raise StorageError(f"Another build is writing {folder}. Wait for it to end.") from None
    except (OSError, sqlite3.Error) as error:
        raise StorageError(
            f"Cannot write the index {folder} ({error}). Check free space and permissions, "
            "and run the build again: it resumes."
        ) from error


@contextlib.contextmanager
def next_generation(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, which is removed unless it is published. Needs the write lock."""
    current = current_generation(folder)
    number = int(current.name) + 1 if current else 1
    fresh = folder / _GENERATIONS / str(number)
    _remove_all_but(folder, current)  # what a killed build left
    fresh.mkdir(parents=True)
    try:
        yield fresh
    finally:
        _remove_all_but(folder, current_generation(folder))


def publish(generation: Path) -> None:
    for path in [*generation.iterdir(), generation, generation.parent]:
        _flush(path)
    _point_to(generation.parents[1], int(generation.name))


def _refuse_foreign(folder: Path) -> None:
    if not folder.exists() or is_index(folder):
        return
    if not folder.is_dir() or any(entry.name not in _HARMLESS for entry in folder.iterdir()):
        raise StorageError(
            f"{folder} exists and is not an index, so it is left alone. "
            "Choose a new or empty folder."
        )


def _point_to(folder: Path, number: int | None) -> None:
    (folder / _NEXT_POINTER).write_bytes(orjson.dumps({"generation": number}))
    _flush(folder / _NEXT_POINTER)
    (folder / _NEXT_POINTER).replace(folder / POINTER)
    _flush(folder)


def _remove_all_but(folder: Path, kept: Path | None) -> None:
    """Readers hold their files open. Where that forbids removal, a later build does it."""
    for generation in (folder / _GENERATIONS).glob("*"):
        if generation != kept:
            shutil.rmtree(generation, ignore_errors=True)


def _flush(path: Path) -> None:
    if os.name == "nt" and path.is_dir():
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
