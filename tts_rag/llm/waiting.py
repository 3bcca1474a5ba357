"""Waiting for an LLM in a way that a cancelled question can break off."""

from __future__ import annotations

import contextlib
import contextvars
import queue
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

from tts_rag.journal import Journal

_Item = TypeVar("_Item")
_POLL_SECONDS = 0.05
# `complete` takes nothing but requests, and may be wrapped by a user's object.
_JOURNAL: contextvars.ContextVar[Journal] = contextvars.ContextVar("journal")


@contextlib.contextmanager
def on_behalf_of(journal: Journal) -> Iterator[None]:
    journal.stop_if_cancelled()
    token = _JOURNAL.set(journal)
    try:
        yield
    finally:
        _JOURNAL.reset(token)


def stop_if_cancelled() -> None:
    """Call before each request that had to wait for its turn."""
    if journal := _JOURNAL.get(None):
        journal.stop_if_cancelled()


def next_from(items: queue.SimpleQueue[_Item]) -> _Item:
    while True:
        stop_if_cancelled()
        with contextlib.suppress(queue.Empty):
            return items.get(timeout=_POLL_SECONDS)


def in_background(work: Callable[[], None]) -> None:
    """A daemon thread: Ctrl-C would wait for an executor's until its request timed out."""
    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
