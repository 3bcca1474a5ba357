"""The documents in a file or under a folder."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

from tts_rag.errors import InputError
from tts_rag.ingest.documents import Reading, Skipped
from tts_rag.ingest.readers import READERS


def find_root(given: str | os.PathLike[str]) -> Path:
    """Return the absolute path. One that is missing is an error, never an empty collection."""
    if not os.fspath(given):
        raise InputError("A path to index is empty. Give a file or folder.")
    # Not resolve(): a link keeps the name that the user gave it, since ids start with it.
    root = Path(os.path.normpath(Path(given).expanduser().absolute()))
    if not root.exists():
        raise InputError(f"There is no file or folder {given}. Check the path.")
    if not os.access(root, os.R_OK):
        raise InputError(f"Cannot read {given}. Check its permissions.")
    return root


def read_root(root: Path, leave_out: Callable[[Path], bool]) -> Iterator[Reading]:
    """Read every file in name order, except hidden ones and the folders to `leave_out`."""
    for found in _walk(root, leave_out, set()) if root.is_dir() else [root]:
        if isinstance(found, Skipped):
            yield found
        else:
            name = unicodedata.normalize("NFC", found.relative_to(root.parent).as_posix())
            yield from _read_file(found, name)


def _walk(
    folder: Path, leave_out: Callable[[Path], bool], seen: set[Path]
) -> Iterator[Path | Skipped]:
    if (real := folder.resolve()) in seen:  # links can form a loop
        return
    seen.add(real)
    try:
        if leave_out(folder):
            return
        entries = sorted(folder.iterdir())
    except OSError as error:
        yield Skipped(_printable(folder), f"cannot be read: {error.strerror}")
        return
    for entry in entries:
        if entry.name.startswith((".", "~$")):
            continue
        if entry.is_dir():
            yield from _walk(entry, leave_out, seen)
        else:
            yield entry


def _read_file(path: Path, name: str) -> list[Reading]:
    shown = _printable(path)
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        kind = _printable(path.suffix) or "no extension"
        return [Skipped(shown, f"unsupported type ({kind}). Use {', '.join(READERS)}.")]
    if shown != str(path):
        return [Skipped(shown, "its name is not valid Unicode. Rename it.")]
    if not path.is_file():
        return [Skipped(shown, "not a regular file, or a broken link")]
    try:
        return list(reader(path, name)) or [Skipped(shown, "empty")]
    except InputError as error:
        return [Skipped(shown, str(error).removeprefix(f"{path} is "))]


def _printable(path: Path | str) -> str:
    return str(path).encode("utf-8", "replace").decode()
