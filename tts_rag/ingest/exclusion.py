"""The files that are passed over: hidden ones, and those that `exclude` matches."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePath

_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "system volume information")


def is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


class Exclusion:
    def __init__(self, patterns: tuple[str, ...], root: Path) -> None:
        self._root = root
        self._patterns = [form for pattern in patterns for form in _forms(pattern, root)]

    def covers(self, path: PurePath, is_folder: bool = False) -> bool:
        """Whether a pattern matches the path or a folder on the way to it."""
        folders = (folder for folder in path.parents if not self._root.is_relative_to(folder))
        return self.matches(path, is_folder) or any(self.matches(f, True) for f in folders)

    def matches(self, path: PurePath, is_folder: bool) -> bool:
        """A pattern may give a name, the end of a path, or with a slash in front its start."""
        if not self._patterns:
            return False
        whole = inside = with_root = _comparable(str(path))
        if path.is_relative_to(self._root):
            inside = "/" + _comparable(path.relative_to(self._root).as_posix())
            with_root = f"/{_comparable(self._root.name)}{inside}"
        for pattern in self._patterns:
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


def _forms(pattern: str, root: Path) -> Iterator[str]:
    """A pattern may also lead from the working folder into the root, as a shell completes it."""
    written = _comparable(pattern)
    yield re.sub(r"^\./", "/", written)
    whole, inside = _comparable(os.path.abspath(written)), _comparable(f"{root}/")  # noqa: PTH100
    if "/" in written.rstrip("/") and whole.startswith(inside):
        yield whole + "/" * written.endswith("/")


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path.strip()).replace("\\", "/").lower()
