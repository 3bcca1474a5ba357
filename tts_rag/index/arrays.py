"""NumPy arrays on disk: written piece by piece, and read without being loaded."""

from __future__ import annotations

import dataclasses
import itertools
import os
import weakref
from collections.abc import Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Arrays:
    """A record of arrays, one file each. The names of its fields are part of the format on disk."""

    prefix: ClassVar[str]
    scattered: ClassVar[tuple[str, ...]] = ()  # fields of which a search reads a few short slices

    @classmethod
    def load(cls, generation: Path) -> Self:
        paths = cls._paths(generation).items()
        return cls(*(open_rows(p) if name in cls.scattered else _mapped(p) for name, p in paths))

    @classmethod
    def join(cls, pieces: Iterable[Self]) -> Self:
        """Put the pieces end to end in memory. There must be at least one."""
        held = list(pieces)
        names = [item.name for item in dataclasses.fields(cls)]
        return cls(*(np.concatenate([getattr(piece, name) for piece in held]) for name in names))

    @classmethod
    def write(cls, generation: Path, pieces: Iterable[Self]) -> None:
        """Put the pieces end to end on disk, holding one at a time."""
        with ExitStack() as stack:
            writers = {
                name: stack.enter_context(closing(ArrayWriter(path)))
                for name, path in cls._paths(generation).items()
            }
            for piece in pieces:
                for name, writer in writers.items():
                    writer.append(getattr(piece, name))

    @classmethod
    def _paths(cls, generation: Path) -> dict[str, Path]:
        names = [item.name for item in dataclasses.fields(cls)]
        return {name: generation / f"{cls.prefix}.{name}.npy" for name in names}


class ArrayWriter:
    """An .npy file that grows by rows. It is not mapped: that makes a full disk a crash."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")
        self._first: NDArray[Any] | None = None
        self._rows = 0

    def append(self, rows: NDArray[Any]) -> None:
        if self._first is None:
            self._first = rows[:0].copy()
            self._write_header()
        self._file.write(rows.astype(self._first.dtype, copy=False).tobytes())
        self._rows += len(rows)

    def close(self) -> None:
        with self._file:
            self._file.seek(0)
            self._write_header()  # NumPy pads it, so that any number of rows fits

    def _write_header(self) -> None:
        if self._first is not None:
            shape = (self._rows, *self._first.shape[1:])
            header = {"descr": self._first.dtype.str, "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(self._file, header)


class _Rows:
    """Slices of an .npy file. A mapping would draw in 64 kB or more around every row read."""

    def __init__(self, path: Path) -> None:
        mapped = np.load(path, mmap_mode="r", allow_pickle=False)
        self.shape, self._type = mapped.shape, mapped.dtype
        self._start, self._stride = mapped.offset, mapped[:1].nbytes
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)

    def __len__(self) -> int:
        return int(self.shape[0])

    def read(self, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[Any]:
        sizes, offsets = (ends - starts) * self._stride, self._start + starts * self._stride
        parts = map(os.pread, itertools.repeat(self._file), sizes.tolist(), offsets.tolist())
        return np.frombuffer(b"".join(parts), self._type).reshape(-1, *self.shape[1:])


def read_spans(rows: Any, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[Any]:
    """Return slices of an array, or of `open_rows`, end to end."""
    if isinstance(rows, _Rows):
        return rows.read(starts, ends)
    return np.concatenate([rows[:0], *(rows[a:b] for a, b in zip(starts, ends, strict=True))])


def read_rows(rows: Any, numbers: NDArray[np.int64]) -> NDArray[Any]:
    return read_spans(rows, numbers, numbers + 1)


def open_rows(path: Path) -> Any:
    """Open an array for `read_spans` and `read_rows`."""
    return _Rows(path) if hasattr(os, "pread") else _mapped(path)


def _mapped(path: Path) -> NDArray[Any]:
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
