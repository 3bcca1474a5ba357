"""What is collected while one question is answered, and the means to follow or stop the work."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

from tts_rag.records import Passage, Source, Usage


class Cancelled(Exception):
    """Nobody waits for the answer any more. It is no TTSRagError, which steps recover from."""


_current: ContextVar[Journal | None] = ContextVar("journal", default=None)


def stop_if_cancelled() -> None:
    """For long work that questions share, such as a model's, and that is given no journal."""
    if journal := _current.get():
        journal.stop_if_cancelled()


@dataclass(slots=True)
class Journal:
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    seconds: dict[str, float] = field(default_factory=dict)  # by step
    question: str = ""  # as it was searched: a follow-up is made to stand alone
    sources: dict[str, Source] = field(default_factory=dict)  # by id, without their text
    passages: dict[str, tuple[Passage, ...]] = field(default_factory=dict)  # what was read of each
    # Told the answer's text whenever it has grown. What it was told is never taken back.
    listener: Callable[[str], None] | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    thinks_unannounced: bool = False  # a reply closed a thinking tag that it had not opened
    reads_record: bool = True  # False: the track record is left out altogether
    adds_to_record: bool = True
    faults: set[str] = field(default_factory=set)  # errors' words that a warning or verdict quotes

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)

    def quoting(self, error: Exception) -> str:
        """An error's words, for a result. A server hides them: they may name the LLM's address."""
        self.faults.add(words := str(error).rstrip("."))
        return words

    def count_call(self, prompt_tokens: int, completion_tokens: int) -> None:
        self.usage = Usage(
            self.usage.llm_calls + 1,
            self.usage.prompt_tokens + prompt_tokens,
            self.usage.completion_tokens + completion_tokens,
        )

    def cancel(self) -> None:
        """From any thread: start no further step, model batch or LLM call."""
        self.cancelled.set()

    def stop_if_cancelled(self) -> None:
        if self.cancelled.is_set():
            raise Cancelled

    @contextlib.contextmanager
    def in_charge(self) -> Iterator[None]:
        """Within the block, this is the journal that the function `stop_if_cancelled` asks."""
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    @contextlib.contextmanager
    def timing(self, step: str) -> Iterator[None]:
        """Time a step, unless the question was cancelled before it."""
        self.stop_if_cancelled()
        start = time.perf_counter()
        try:
            with self.in_charge():
                yield
        finally:
            self.seconds[step] = self.seconds.get(step, 0.0) + time.perf_counter() - start
