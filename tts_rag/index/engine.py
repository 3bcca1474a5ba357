"""Who reads and embeds during a build: this process, or the workers of a Ray cluster."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

from tts_rag.encoding.encoder import Encoder, Vectors
from tts_rag.index.preparing import Earlier, prepare_file
from tts_rag.ingest.files import File
from tts_rag.ingest.options import ReadOptions
from tts_rag.settings import Settings


class Engine(Protocol):
    def read(self, files: Sequence[File]) -> Iterator[tuple[File, Iterable[bytes]]]:
        """Yield each file once, in any order, with what `prepare_file` gives for it."""

    def embed(self, batches: Iterable[list[str]]) -> Iterator[tuple[list[str], Vectors]]:
        """Yield the passages' texts with their vectors, in any order and grouping."""

    def close(self) -> None: ...


class LocalEngine:
    def __init__(self, settings: Settings, encoder: Encoder, earlier: Earlier) -> None:
        self._options = ReadOptions.of(settings)
        self._encoder, self._earlier = encoder, earlier

    def read(self, files: Sequence[File]) -> Iterator[tuple[File, Iterable[bytes]]]:
        for file in files:
            yield file, prepare_file(file, self._options, self._encoder, self._earlier)

    def embed(self, batches: Iterable[list[str]]) -> Iterator[tuple[list[str], Vectors]]:
        for texts in batches:
            yield texts, self._encoder.embed(texts, self._encoder.prompts.passage)

    def close(self) -> None:
        pass


def start_engine(settings: Settings, encoder: Encoder, earlier: Earlier) -> Engine:
    if settings.engine == "ray":
        from tts_rag.index.ray_engine import RayEngine

        return RayEngine(settings, encoder)
    return LocalEngine(settings, encoder, earlier)
