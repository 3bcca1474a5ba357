"""The queue of questions and the threads that work on them, so that the event loop stays free."""

from __future__ import annotations

import asyncio
import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from tts_rag.journal import Cancelled, Journal
from tts_rag.serving.answering import Result, Work
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.refusals import Refusal, refusal_for
from tts_rag.settings import Settings

Event = str | Result | Refusal


class Run:
    """One task. Its events are pieces of text, and last a result or a refusal."""

    def __init__(self, work: Callable[[Journal], Work]) -> None:
        self.events: asyncio.Queue[Event] = asyncio.Queue()
        self.work, self.journal, self.queued = work, Journal(), time.perf_counter()

    def abort(self, status: int, code: str, message: str) -> None:
        self.journal.cancel()
        self.events.put_nowait(Refusal(status, code, message))

    async def outcome(self) -> Result | Refusal:
        while isinstance(item := await self.events.get(), str):
            pass
        return item


class Workers:
    """First come, first served. All but `_work` and `close` run on the event loop."""

    def __init__(self, count: int, settings: Settings, metrics: Metrics) -> None:
        self._count, self._settings, self._metrics = count, settings, metrics
        self._threads = ThreadPoolExecutor(count, "tts-rag-worker")
        self._waiting: list[Run] = []
        self._running: set[Run] = set()  # a run that was given up stays until its thread is free
        self._arriving = 0
        metrics.waiting.set_function(lambda: len(self._waiting))
        metrics.running.set_function(lambda: len(self._running))

    @contextlib.contextmanager
    def place(self) -> Iterator[None]:
        """Count a request whose body is still arriving."""
        self._require_room()
        self._arriving += 1
        try:
            yield
        finally:
            self._arriving -= 1

    @contextlib.contextmanager
    def run(self, work: Callable[[Journal], Work]) -> Iterator[Run]:
        """Queue the work. Leaving the block cancels whatever is left of it."""
        self._require_room()
        run, seconds = Run(work), self._settings.serve_timeout
        late = f"There was no answer within {seconds:g} seconds. Ask again, or raise serve_timeout."
        timer = asyncio.get_running_loop().call_later(seconds, run.abort, 504, "timeout", late)
        self._waiting.append(run)
        try:
            self._start_next()
            yield run
        finally:
            timer.cancel()
            run.journal.cancel()
            if run in self._waiting:
                self._waiting.remove(run)

    def abort_all(self) -> None:
        waiting, self._waiting = self._waiting, []
        for run in (*waiting, *self._running):
            run.abort(503, "shutting_down", "The server is shutting down. Ask again shortly.")

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)

    def _require_room(self) -> None:
        taken = self._arriving + len(self._waiting) + len(self._running)
        if taken >= self._count + self._settings.serve_queue:
            raise Refusal(429, "queue_full", "Too many questions are waiting. Ask again shortly.")

    def _start_next(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting and len(self._running) < self._count:
            run = self._waiting.pop(0)
            self._running.add(run)
            self._metrics.count_wait(time.perf_counter() - run.queued)
            done = loop.run_in_executor(self._threads, self._work, run, loop)
            done.add_done_callback(functools.partial(self._finish, run))

    def _work(self, run: Run, loop: asyncio.AbstractEventLoop) -> Result | Refusal | None:
        result = None
        try:
            with run.journal.in_charge():
                for item in run.work(run.journal):
                    if isinstance(item, Result):
                        result = item
                    elif not loop.is_closed():
                        loop.call_soon_threadsafe(run.events.put_nowait, item)
        except Cancelled:
            return None
        except Exception as error:
            return refusal_for(error, self._settings.serve_log_text)
        return result

    def _finish(self, run: Run, done: asyncio.Future[Result | Refusal | None]) -> None:
        """Free the place before the client hears: its next question must not meet a full queue."""
        self._running.remove(run)
        if not done.cancelled() and (last := done.result()):
            run.events.put_nowait(last)
        self._start_next()
