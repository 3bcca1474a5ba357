"""What every way in shares: the pipeline, the queue in front of it and the counts."""

from __future__ import annotations

import functools
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from tts_rag.serving.answering import Answerer
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.reloading import LivePipeline
from tts_rag.serving.tasks import Task
from tts_rag.serving.workers import Run, Workers
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.pipeline import Pipeline

# Local models use every core themselves, while an LLM's server wants many requests to batch.
_WORKERS_FOR_LOCAL_MODELS = 2
_WORKERS_FOR_AN_LLM = 16


class Service:
    def __init__(self, pipeline: Pipeline, index: Index | None, settings: Settings) -> None:
        """`pipeline` has no index of its own, or it would keep that generation in memory."""
        self.settings, self.metrics = settings, Metrics()
        self.live = LivePipeline(pipeline, index, settings, self.metrics)
        self._answerer = Answerer(self.live, settings, self.metrics)
        usual = _WORKERS_FOR_LOCAL_MODELS if pipeline.llm is None else _WORKERS_FOR_AN_LLM
        self.workers = Workers(settings.serve_workers or usual, settings, self.metrics)

    def run(self, task: Task) -> AbstractContextManager[Run]:
        return self.workers.run(functools.partial(self._answerer.work, task))
