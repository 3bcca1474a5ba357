"""Following an index through its rebuilds."""

from __future__ import annotations

import threading
import time
from typing import TYPE_CHECKING

from tts_rag.errors import TTSRagError
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.refusals import log
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.pipeline import Pipeline

_SECONDS_BETWEEN_FAILURES = 5.0


class LivePipeline:
    """A question keeps the generation that it began with, which is freed after the last one."""

    def __init__(
        self, pipeline: Pipeline, index: Index | None, settings: Settings, metrics: Metrics
    ) -> None:
        self._pipeline = pipeline if index is None else pipeline.with_index(index)
        self._index, self._settings, self._metrics = index, settings, metrics
        self._lock = threading.Lock()
        self._next_try = 0.0

    @property
    def has_index(self) -> bool:
        return self._index is not None

    def current(self) -> tuple[Pipeline, Index | None]:
        """Looks before every question, so that none asked after a build sees a removed file."""
        with self._lock:
            if self._index is not None and time.monotonic() >= self._next_try:
                self._follow(self._index)
            return self._pipeline, self._index

    def _follow(self, index: Index) -> None:
        try:
            if not index.is_superseded():
                return
            newer = type(index).open(index.path, settings=self._settings)
        except TTSRagError as error:
            self._next_try = time.monotonic() + _SECONDS_BETWEEN_FAILURES
            self._metrics.reloads.labels("failed").inc()
            log.warning("Still serving the earlier index. %s", error)
            return
        self._index, self._pipeline = newer, self._pipeline.with_index(newer)
        self._metrics.reloads.labels("loaded").inc()
        log.info("Now serving the rebuilt index, of %d passages.", len(newer))
