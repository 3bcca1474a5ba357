"""Text from a file in any common encoding, which chardet tells."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

from tts_rag.errors import InputError
from tts_rag.ingest import limits

_SAMPLE = 2**18  # bytes
_DECLARED = 0.95  # chardet's confidence in what a page says of itself
_COLOURS = re.compile(rb"\x1b\[[0-9;]*m")  # of logs
# chardet takes a short text with one of these for binary. ISO 2022 needs its escapes and shifts.
_STRAY_CONTROL = re.compile(rb"[\x01-\x08\x0b\x0c\x10-\x1a\x1c-\x1f]|\x1b(?![$(])")
_MOST_STRAYS = 8


class Encoding(NamedTuple):
    name: str
    guessed: bool


def read_text(
    path: str | os.PathLike[str], declared: str | None = None, *, encoding: str | None = None
) -> str:
    """Return a file's text, with every line ending as a line feed.

    `declared` holds unless the file is Unicode. `encoding` is known for certain.
    """
    with open_text(path, encoding, declared) as file:
        return _without_marks(file.read())


def open_text(
    path: str | os.PathLike[str], encoding: str | None = None, declared: str | None = None
) -> TextIO:
    try:
        encoding = encoding or encoding_of(path, declared).name
        return Path(path).open(encoding=encoding, errors="replace")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def encoding_of(path: str | os.PathLike[str], chosen: str | None = None) -> Encoding:
    """`chosen` holds for any file that is not Unicode."""
    with Path(path).open("rb") as file:
        found = detect(_sample(file))
    if chosen and not (found and found.name.startswith("utf")):
        return Encoding(chosen, guessed=False)
    if found:
        return found
    raise InputError(f"{path} is binary or in an unknown encoding. Save it as UTF-8 text.")


def detect(content: bytes) -> Encoding | None:
    import chardet

    strays = min(1 + len(content) // 10, _MOST_STRAYS)
    found = chardet.detect(
        _STRAY_CONTROL.sub(b" ", _COLOURS.sub(b"", content), count=strays),
        encoding_era=chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO,
        prefer_superset=True,
        compat_names=False,
    )
    if (name := found["encoding"]) is None:
        return None
    return Encoding(name, not name.startswith("utf") and found["confidence"] < _DECLARED)


def read_lines(file: TextIO) -> Iterator[str | None]:
    """Yield each line, or None for one past the limit, which is never held whole."""
    while line := file.readline(limits.LONGEST_ROW + 1):
        if len(line) <= limits.LONGEST_ROW or line.endswith("\n"):
            yield _without_marks(line)
            continue
        yield None
        while line and not line.endswith("\n"):
            line = file.readline(limits.LONGEST_ROW)


def _sample(file: BinaryIO) -> bytes:
    """A start in plain ASCII says nothing about the accents that come later."""
    start = block = file.read(_SAMPLE)
    while block and block.isascii():
        block = file.read(_SAMPLE)
    accent = re.search(rb"[\x80-\xff]", block)
    if accent is None or b"\0" in start or (block is start and accent.start() < _SAMPLE // 2):
        return start
    return start[:2000] + block[max(accent.start() - 200, 0) :] + file.read(_SAMPLE)


def _without_marks(text: str) -> str:
    """Drop the byte order marks of files joined with `cat`, padding, and DOS's end mark."""
    return text.replace("\ufeff", "").replace("\0", "").removesuffix("\x1a")
