"""The files under a folder, and the documents in a file."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.documents import Doubt, File, Reading, Skipped
from tts_rag.ingest.formats import largest, reader_for, refusal
from tts_rag.ingest.options import ReadOptions

__all__ = ["File", "explain", "find_root", "list_files", "lists", "read_file"]

_DEFAULTS = ReadOptions()
_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information")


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


def list_files(
    root: Path,
    options: ReadOptions = _DEFAULTS,
    leave_out: Callable[[Path], bool] = lambda _: False,
) -> Iterator[File | Skipped]:
    """Yield files in name order, except hidden and excluded ones and the folders to `leave_out`."""
    patterns = [form for pattern in options.exclude for form in _forms(pattern, root)]
    seen: set[Path] = set()
    accented: set[str] = set()  # ids that two names can share

    def walk(folder: Path, depth: int) -> Iterator[File | Skipped]:
        try:
            if (real := folder.resolve()) in seen or leave_out(folder):  # links can form a loop
                return
            seen.add(real)
            with os.scandir(folder) as listing:
                entries = sorted((entry.name, os.path.isdir(entry)) for entry in listing)  # noqa: PTH112
        except OSError as error:
            if folder == root:
                raise InputError(f"Cannot read {root}: {error.strerror}. Check it.") from None
            yield Skipped(_printable(folder), f"cannot be read: {error.strerror}", failed=True)
            return
        for name, is_folder in entries:
            path = folder / name
            if _is_hidden(name) or (patterns and _is_excluded(path, is_folder, root, patterns)):
                continue
            if not is_folder:
                yield _unless_taken(_file(path, root), accented)
            elif depth < limits.DEEPEST_DATA:
                yield from walk(path, depth + 1)
            else:
                yield Skipped(_printable(path), str(limits.too_deep(limits.DEEPEST_DATA)), True)

    yield from walk(root, 0) if root.is_dir() else [_file(root, root)]


def lists(root: Path, inner: Path) -> bool:
    """Whether listing the root covers a path, which a hidden name on the way prevents."""
    return inner.is_relative_to(root) and not any(map(_is_hidden, inner.relative_to(root).parts))


def read_file(file: File, options: ReadOptions = _DEFAULTS) -> Iterator[Reading]:
    """Yield the file's documents as they are read. Whatever goes wrong becomes a Skipped."""
    found = False
    try:
        if file.path.stat().st_size:
            for reading in reader_for(file.path)(file, options):
                found = found or not isinstance(reading, Doubt)
                yield reading
    except Exception as error:  # each parser has errors of its own, and bugs
        reason = explain(error, file.path)
        yield Skipped(str(file.path), f"the rest of it: {reason}" if found else reason, failed=True)
    else:
        if not found:
            yield Skipped(str(file.path), "empty")


def _file(path: Path, root: Path) -> File | Skipped:
    shown = _printable(path)
    if reason := refusal(path):
        return Skipped(shown, _printable(reason))
    if shown != str(path):
        return Skipped(shown, "its name is not valid Unicode. Rename it.")
    try:
        if not path.is_file():
            return Skipped(shown, "not a regular file, or a broken link", failed=True)
        limits.require_size(path, largest(path))
    except (OSError, InputError) as error:
        return Skipped(shown, explain(error, path), failed=True)
    return File(path, unicodedata.normalize("NFC", path.relative_to(root.parent).as_posix()))


def _unless_taken(file: File | Skipped, taken: set[str]) -> File | Skipped:
    """macOS and Windows spell "é" differently, and a drive that both write to may hold both."""
    if isinstance(file, File) and not file.name.isascii():
        if file.name in taken:
            return Skipped(str(file.path), "another file's name looks the same. Rename one.")
        taken.add(file.name)
    return file


def _forms(pattern: str, root: Path) -> Iterator[str]:
    """A pattern may also lead from the working folder into the root, as a shell completes it."""
    written = _comparable(pattern)
    yield re.sub(r"^\./", "/", written)
    whole, inside = _comparable(os.path.abspath(written)), _comparable(f"{root}/")  # noqa: PTH100
    if "/" in written.rstrip("/") and whole.startswith(inside):
        yield whole + "/" * written.endswith("/")


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def _is_excluded(path: Path, is_folder: bool, root: Path, patterns: list[str]) -> bool:
    """A pattern may give a name, the end of a path, or with a slash in front its start."""
    whole = _comparable(str(path))
    inside = "/" + _comparable(path.relative_to(root).as_posix())
    with_root = f"/{_comparable(root.name)}{inside}"
    for pattern in patterns:
        if pattern.endswith("/") and not is_folder:
            continue
        glob = pattern.removeprefix("**/").removesuffix("/**").rstrip("/")
        if "/" not in glob:
            tries = [(_comparable(path.name), glob)]
        elif glob.startswith("/"):
            tries = [(name, glob) for name in (inside, with_root, whole)]
        else:
            tries = [(with_root, f"*/{form}") for form in (glob, glob.replace("/**/", "/"))]
        if any(name == form or fnmatchcase(name, form) for name, form in tries):
            return True
    return False


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path.strip()).replace("\\", "/").lower()


def explain(error: Exception, path: Path) -> str:
    if isinstance(error, InputError):
        return str(error).removeprefix(f"{path} is ")
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror}"
    if isinstance(error, RecursionError):
        return str(limits.too_deep(limits.DEEPEST_DATA))
    if isinstance(error, ImportError):
        return f"its reader is not installed ({error}). Install tts-rag again."
    cause = _printable(" ".join(str(error).split())[:120] or type(error).__name__)
    return f"damaged, or not a {path.suffix.lower()} file ({cause}). Open it and save it again."


def _printable(path: Path | str) -> str:
    return str(path).encode("utf-8", "replace").decode()
