"""Waiting for an LLM in a way that a cancelled question can break off."""

from __future__ import annotations

import asyncio
import concurrent.futures
import contextlib
import contextvars
import functools
import os
import queue
import threading
from collections.abc import Callable, Coroutine, Iterator
from typing import Any, TypeVar

from tts_rag.journal import Cancelled

_Item = TypeVar("_Item")
_POLL_SECONDS = 0.05
_starting = threading.Lock()
# `complete` takes nothing but requests, and may be wrapped by a user's object.
_STOPS: contextvars.ContextVar[tuple[threading.Event, ...]] = contextvars.ContextVar(
    "stops", default=()
)


@contextlib.contextmanager
def until(*stops: threading.Event) -> Iterator[None]:
    """Within it, every wait ends with `Cancelled` once one of the events is set."""
    token = _STOPS.set(stops)
    try:
        stop_if_cancelled()
        yield
    finally:
        _STOPS.reset(token)


def stop_if_cancelled() -> None:
    if any(stop.is_set() for stop in _STOPS.get()):
        raise Cancelled


def next_from(items: queue.SimpleQueue[_Item]) -> _Item:
    while True:
        stop_if_cancelled()
        with contextlib.suppress(queue.Empty):
            return items.get(timeout=_POLL_SECONDS)


@contextlib.contextmanager
def running(work: Coroutine[Any, Any, _Item]) -> Iterator[concurrent.futures.Future[_Item]]:
    """Leaving the block cancels the work, which closes its connections."""
    with _starting:
        future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        yield future
    finally:
        future.cancel()


def result_of(work: Coroutine[Any, Any, _Item]) -> _Item:
    with running(work) as future:
        while not concurrent.futures.wait([future], _POLL_SECONDS).done:
            stop_if_cancelled()
        return future.result()


def in_background(work: Callable[[], None]) -> None:
    """A daemon thread: Ctrl-C would wait for an executor's until its request timed out."""
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()


@functools.cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork leaves its thread behind."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="tts-rag-llm", daemon=True).start()
    return loop
