"""The files under a folder."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.documents import Doubt, File, Skipped
from tts_rag.ingest.exclusion import Exclusion, is_hidden
from tts_rag.ingest.formats import largest, refusal
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.reading import explain, printable

_DEFAULTS = ReadOptions()

Listed = File | Skipped | Doubt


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
    other_roots: Collection[Path] = (),
) -> Iterator[Listed]:
    """Yield files in name order, except hidden and excluded ones and the folders to `leave_out`."""
    if root.is_dir():
        yield from _Walk(root, options, leave_out, other_roots).folder(root, 0)
    else:
        yield _file(root, root)


def lists(root: Path, inner: Path) -> bool:
    """Whether listing the root covers a path, which a hidden name on the way prevents."""
    return inner.is_relative_to(root) and not any(map(is_hidden, inner.relative_to(root).parts))


class _Walk:
    """A file is listed under its real path: a link's name would carry it past filters."""

    def __init__(
        self,
        root: Path,
        options: ReadOptions,
        leave_out: Callable[[Path], bool],
        other_roots: Collection[Path],
    ) -> None:
        self._root, self._real_root, self._leave_out = root, root.resolve(), leave_out
        self._real_roots = {self._real_root, *(other.resolve() for other in other_roots)}
        self._exclusion = Exclusion(options.exclude, root)
        self._seen: set[Path] = set()
        self._names: set[str] = set()  # the ids that two paths could share

    def folder(self, folder: Path, depth: int) -> Iterator[Listed]:
        try:
            real = folder.resolve()
            listed_elsewhere = depth and real in self._real_roots
            if real in self._seen or listed_elsewhere or self._leave_out(folder):
                return
            self._seen.add(real)
            with os.scandir(folder) as listing:
                entries = sorted((e.name, os.path.isdir(e), e.is_symlink()) for e in listing)  # noqa: PTH112
        except OSError as error:
            if folder == self._root:
                raise InputError(f"Cannot read {folder}: {error.strerror}. Check it.") from None
            yield Skipped(printable(folder), f"cannot be read: {error.strerror}", failed=True)
            return
        if not entries and depth and folder.is_symlink():
            yield Skipped(printable(folder), "it links to an empty folder. Is it mounted?", True)
        beyond_a_link = folder != self._root and not real.is_relative_to(self._real_root)
        for name, is_folder, is_link in entries:
            path = folder / name
            if is_hidden(name) or self._exclusion.matches(path, is_folder):
                continue
            if is_link:
                yield from self._link(path, is_folder, depth)
            elif not (beyond_a_link and self._exclusion.matches(real / name, is_folder)):
                yield from self._entry(path, is_folder, depth)

    def _link(self, link: Path, is_folder: bool, depth: int) -> Iterator[Listed]:
        if not os.path.exists(link):  # noqa: PTH110
            if not self._exclusion.matches(link, True):
                yield Skipped(printable(link), "a broken link. Is its target mounted?", True)
            return
        real = link.resolve()
        if any(lists(root, real) for root in self._real_roots):
            return
        if real.is_relative_to(self._real_root):  # in a hidden folder
            path = self._root / real.relative_to(self._real_root)
            if not self._exclusion.covers(path, is_folder):
                yield from self._entry(path, is_folder, depth)
        elif not self._exclusion.covers(real, is_folder):
            yield Doubt(
                printable(
                    f"{link} leads out of {self._root}, to {real}. It is read under the link's "
                    "name, which is what filters and trust see."
                )
            )
            yield from self._entry(link, is_folder, depth)

    def _entry(self, path: Path, is_folder: bool, depth: int) -> Iterator[Listed]:
        if is_folder and depth < limits.DEEPEST_DATA:
            yield from self.folder(path, depth + 1)
        elif is_folder:
            yield Skipped(printable(path), str(limits.too_deep(limits.DEEPEST_DATA)), True)
        elif not isinstance(file := _file(path, self._root), File) or (
            file.name.isascii() and lists(self._root, path)
        ):
            yield file
        elif file.name not in self._names:
            self._names.add(file.name)
            yield file
        elif lists(self._root, path):  # macOS and Windows spell "é" differently
            yield Skipped(str(path), "another file's name looks the same. Rename one.")


def _file(path: Path, root: Path) -> File | Skipped:
    shown = printable(path)
    if reason := refusal(path):
        return Skipped(shown, printable(reason))
    if shown != str(path):
        return Skipped(shown, "its name is not valid Unicode. Rename it.")
    try:
        if not path.is_file():
            return Skipped(shown, "not a regular file, or a broken link", failed=True)
        limits.require_size(path.stat().st_size, largest(path))
    except (OSError, InputError) as error:
        return Skipped(shown, explain(error, path), failed=True)
    return File(path, unicodedata.normalize("NFC", path.relative_to(root.parent).as_posix()))
