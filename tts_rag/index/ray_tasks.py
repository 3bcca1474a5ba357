"""What runs on Ray's workers. Each task is one row, and so is each result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import orjson
import pyarrow as pa

from tts_rag.encoding.encoder import Encoder, load_encoder
from tts_rag.errors import ModelError
from tts_rag.index.preparing import prepare_file
from tts_rag.ingest.documents import File
from tts_rag.ingest.options import ReadOptions
from tts_rag.loading import Precision
from tts_rag.settings import Settings

_PART = 4_000_000  # bytes of entries in one result
_LENGTH = 8  # bytes before each entry

Batch = dict[str, Any]


@dataclass(frozen=True, slots=True)
class EncoderChoice:
    name: str
    revision: str
    precision: Precision

    @classmethod
    def of(cls, encoder: Encoder, settings: Settings) -> EncoderChoice:
        return cls(encoder.name, encoder.revision, settings.precision)

    def load(self, device: str = "cpu") -> Encoder:
        """Return the worker's one copy."""
        is_folder = Path(self.name).is_absolute()
        revision = None if is_folder else self.revision
        encoder = load_encoder(self.name, device, revision, self.precision)
        if encoder.revision != self.revision:
            raise ModelError(f"{self.name} holds other weights on this node. Copy it there again.")
        return encoder


@dataclass(frozen=True, slots=True)
class Reader:
    choice: EncoderChoice
    options: ReadOptions

    def read(self, batch: Batch) -> Iterator[pa.Table]:
        for number, path, name, size in orjson.loads(batch["files"][0]):
            if size < 0 or file_size(Path(path)) != size:
                yield _row(number=number, seen=False, entries=b"", last=True)
                continue
            part = bytearray()
            for entry in prepare_file(File(Path(path), name), self.options, self.choice.load()):
                part += len(entry).to_bytes(_LENGTH) + entry
                if len(part) > _PART:
                    yield _row(number=number, seen=True, entries=bytes(part), last=False)
                    part.clear()
            yield _row(number=number, seen=True, entries=bytes(part), last=True)


@dataclass(frozen=True, slots=True)
class Embedder:
    choice: EncoderChoice
    device: str = "cpu"

    def embed(self, batch: Batch) -> pa.Table:
        encoder = self.choice.load(self.device)
        vectors = encoder.embed(orjson.loads(batch["texts"][0]), encoder.prompts.passage)
        return _row(number=int(batch["number"][0]), vectors=vectors.astype(np.float32).tobytes())

    __call__ = embed


def unpack(spool: IO[bytes]) -> Iterator[bytes]:
    """Yield the entries of a file's joined parts."""
    spool.seek(0)
    while length := spool.read(_LENGTH):
        yield spool.read(int.from_bytes(length))


def file_size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return -1


def _row(**columns: Any) -> pa.Table:
    # Not NumPy's columns, which drop the zero bytes at the end of a value.
    return pa.table({name: [value] for name, value in columns.items()})
