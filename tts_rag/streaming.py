"""Following an answer while another thread works on it. To stop following cancels the work."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import queue
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from typing import TypeVar

from tts_rag.journal import Journal
from tts_rag.records import Answer

Work = Callable[[], Answer]
_Result = TypeVar("_Result")
_Event = str | Answer | BaseException


def stream_of(work: Work, journal: Journal) -> Generator[str | Answer, None, None]:
    events: queue.SimpleQueue[_Event] = queue.SimpleQueue()
    worker = _start(lambda: _told(work, journal, events.put), events.put)
    try:
        while isinstance(event := events.get(), str):
            yield event
    except BaseException:
        journal.cancel()
        worker.join()  # so that the caller may close the index
        raise
    yield _unless_failed(event)


async def async_stream_of(work: Work, journal: Journal) -> AsyncGenerator[str | Answer, None]:
    events: asyncio.Queue[_Event] = asyncio.Queue()
    put = _from_any_thread(events)
    _start(lambda: _told(work, journal, put), put)
    try:
        while isinstance(event := await events.get(), str):
            yield event
    except BaseException:
        journal.cancel()
        raise
    yield _unless_failed(event)


async def result_of(work: Callable[[], _Result], journal: Journal) -> _Result:
    results: asyncio.Queue[_Result | BaseException] = asyncio.Queue()
    _start(work, _from_any_thread(results))
    try:
        result = await results.get()
    except BaseException:
        journal.cancel()
        raise
    return _unless_failed(result)


def _told(work: Work, journal: Journal, put: Callable[[str], None]) -> Answer:
    """Hand on what the writer adds to the text, and at the end whatever it has not told."""
    told = ""

    def tell(text: str) -> None:
        nonlocal told
        if not text.startswith(told):
            raise RuntimeError("The answer was changed after its beginning had been streamed.")
        if text != told:
            put(text[len(told) :])
        told = text

    journal.listener = tell
    answer = work()
    tell(answer.text)
    return answer


def _start(
    work: Callable[[], _Result], put: Callable[[_Result | BaseException], None]
) -> threading.Thread:
    """Its own thread: the event loop's few would all be taken by questions that wait for an LLM."""

    def run() -> None:
        try:
            put(work())
        except BaseException as error:
            put(error)

    worker = threading.Thread(target=contextvars.copy_context().run, args=(run,))
    worker.start()
    return worker


def _from_any_thread(events: asyncio.Queue[_Result]) -> Callable[[_Result], None]:
    loop = asyncio.get_running_loop()

    def put(event: _Result) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed, so nobody is listening
            loop.call_soon_threadsafe(events.put_nowait, event)

    return put


def _unless_failed(result: _Result | BaseException) -> _Result:
    if isinstance(result, BaseException):
        raise result
    return result
