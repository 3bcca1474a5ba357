"""The documents in a file, and in the files that it holds."""

from __future__ import annotations

import dataclasses
import shutil
import tempfile
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath

from tts_rag.errors import InputError
from tts_rag.ingest import formats, limits
from tts_rag.ingest.decoding import encoding_of
from tts_rag.ingest.documents import Document, Doubt, File, Member, Reading, Skipped
from tts_rag.ingest.exclusion import Exclusion, is_hidden
from tts_rag.ingest.options import ReadOptions, has_ocr

# Change it with what a reader gives for a file, so that updates read their files again.
_VERSION = 3
_DEFAULTS = ReadOptions()


def read_file(file: File, options: ReadOptions = _DEFAULTS) -> Iterator[Reading]:
    """Yield the file's documents as they are read. Whatever goes wrong becomes a Skipped."""
    return _Reader(file, options).read(file, 0)


def fingerprint(file: File, options: ReadOptions) -> str:
    """While this stays the same, an unchanged file gives the same documents."""
    if formats.holds_files(file.path):
        return repr((_VERSION, file, options, has_ocr()))
    own = options.encoding_for(file.name) if formats.is_text(file.path) else has_ocr()
    return repr((_VERSION, file, sorted(options.columns.items()), options.hidden_text, own))


def explain(error: Exception, path: PurePath) -> str:
    if isinstance(error, InputError):
        return str(error).removeprefix(f"{path} is ")
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror}"
    if isinstance(error, RecursionError):
        return str(limits.too_deep(limits.DEEPEST_DATA))
    if isinstance(error, ImportError):
        return f"its reader is not installed ({error}). Install tts-rag again."
    cause = printable(" ".join(str(error).split())[:120] or type(error).__name__)
    return f"damaged, or not a {path.suffix.lower()} file ({cause}). Open it and save it again."


def printable(path: PurePath | str) -> str:
    return str(path).encode("utf-8", "replace").decode()


class _Reader:
    """Reads one file on disk. All that is packed in it, at any depth, shares its limits."""

    def __init__(self, outer: File, options: ReadOptions) -> None:
        self._outer, self._options = outer, options
        self._unpacked = self._members = 0
        self._names: Counter[str] = Counter()

    def read(self, file: File, depth: int) -> Iterator[Reading]:
        found = False
        try:
            for reading in self._parse(file) if file.path.stat().st_size else ():
                found = found or not isinstance(reading, Doubt)
                if isinstance(reading, Member):
                    yield from self._unpack(file, reading, depth + 1)
                else:
                    yield reading
        except Exception as error:  # each parser has errors of its own, and bugs
            if depth and isinstance(error, limits.UnpackingError):
                raise
            reason = explain(error, file.path)
            # A member's own faults cannot change while its holder does not.
            failed = not depth or _may_pass(error)
            yield Skipped(str(file.path), f"the rest of it: {reason}" if found else reason, failed)
        else:
            if not found:
                yield Skipped(str(file.path), "empty")

    def _parse(self, file: File) -> Iterator[Reading | Member]:
        whole = formats.is_text(file.path)
        if whole:
            name, guessed = encoding_of(file.path, self._options.encoding_for(file.name))
            if guessed:
                yield Doubt(
                    f"{file.path}: its encoding is a guess, {name}. If letters are wrong, "
                    "give --encoding or save it as UTF-8."
                )
            file = dataclasses.replace(file, encoding=name)
        for reading in formats.reader_for(file.path)(file, self._options):
            if whole and isinstance(reading, Document) and "\ufffd" in reading.source.text:
                whole = False
                yield Doubt(f"{reading.place}: some characters are broken, and read as \ufffd.")
            yield reading

    def _unpack(self, holder: File, member: Member, depth: int) -> Iterator[Reading]:
        written = unicodedata.normalize("NFC", printable(member.name)).replace("\\", "/")
        inner = PurePosixPath(*(part for part in written.split("/") if part.strip(". ")))
        self._count(member.size)
        name = f"{holder.name}/{inner}"
        if any(map(is_hidden, inner.parts)) or self._is_excluded(name):
            return
        self._names[name] += 1
        if (copy := self._names[name]) > 1:
            name = f"{name.removesuffix(inner.suffix)} ({copy}){inner.suffix}"
        shown = f"{holder.path}{name.removeprefix(holder.name)}"
        if reason := formats.refusal(inner):
            yield Skipped(shown, reason)
            return
        with tempfile.TemporaryDirectory(prefix="tts-rag-") as folder:
            file = File(Path(folder, f"member{inner.suffix}"), name)
            try:
                if depth > limits.DEEPEST_PACKING:
                    raise limits.too_deep(limits.DEEPEST_PACKING)
                limits.require_size(member.size, formats.largest(inner))
                with member.open() as content, file.path.open("wb") as copied:
                    shutil.copyfileobj(content, copied)
                packed = 0 if formats.holds_files(inner) else _unpacked_size(file.path)
            except OSError:  # such as a full disk, which is no fault of the member's
                raise
            except Exception as error:
                yield Skipped(shown, explain(error, inner))
                return
            self._count(packed, members=0)
            for reading in self.read(file, depth):
                yield _as_part(reading, file, shown, member)

    def _count(self, size: int, members: int = 1) -> None:
        self._unpacked, self._members = self._unpacked + size, self._members + members
        limits.require_unpacked(self._unpacked, self._outer.path.stat().st_size, self._members)

    def _is_excluded(self, name: str) -> bool:
        levels = self._outer.name.count("/")
        root = self._outer.path.parents[levels - 1] if levels else self._outer.path
        path = root / name.partition("/")[2]
        return Exclusion(self._options.exclude, root).covers(path)


def _may_pass(error: Exception) -> bool:
    if isinstance(error, OSError):  # parsers raise it for damage too, but without a number
        return error.errno is not None
    return isinstance(error, MemoryError | ImportError)


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return 0
    with zipfile.ZipFile(path) as package:
        return sum(part.file_size for part in package.infolist())


def _as_part(reading: Reading, file: File, shown: str, member: Member) -> Reading:
    """Name the member in the place of its temporary copy."""
    copy = str(file.path)
    if isinstance(reading, Doubt):
        return Doubt(reading.message.replace(copy, shown))
    if isinstance(reading, Skipped):
        path, reason = reading.path.replace(copy, shown), reading.reason.replace(copy, shown)
        return Skipped(path, reason, reading.failed)
    source = reading.source
    if not f"{source.id}#".startswith((f"{file.name}#", f"{file.name}/")):  # a row's own id
        name = f"{file.name}#{source.id}"
        origin = name if source.origin == source.id else source.origin
        source = dataclasses.replace(source, id=name, origin=origin)
    if mail := member.mail:
        metadata = {**mail.metadata, **source.metadata}
        date = source.date or mail.date
        source = dataclasses.replace(source, origin=mail.origin, date=date, metadata=metadata)
    return dataclasses.replace(reading, source=source, place=reading.place.replace(copy, shown))
