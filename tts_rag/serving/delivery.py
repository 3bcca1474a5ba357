"""Sending a run's events to the client, as one JSON body or as server-sent events."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from tts_rag.serving.answering import Result
from tts_rag.serving.refusals import Refusal
from tts_rag.serving.service import Service
from tts_rag.serving.tasks import Task
from tts_rag.serving.workers import Event, Run

KEEP_ALIVE_SECONDS = 10.0  # proxies close a connection that stays silent
_STREAM_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"x-accel-buffering", b"no"),
]


class Stream(Protocol):
    """A wire format. Each method returns whole events."""

    def opening(self) -> str: ...
    def piece(self, text: str) -> str: ...
    def closing(self, result: Result) -> str: ...
    def failure(self, refusal: Refusal) -> str: ...


def event(data: Mapping[str, Any], name: str | None = None) -> str:
    """In ASCII: some clients also break lines at Unicode's separators."""
    label = f"event: {name}\n" if name else ""
    return f"{label}data: {json.dumps(data, separators=(',', ':'))}\n\n"


class Delivery(Response):
    """A stream starts with its first piece, so that an early failure gets a proper status."""

    def __init__(
        self,
        service: Service,
        task: Task,
        whole: Callable[[Result], Any],
        stream: Stream | None = None,
    ) -> None:
        super().__init__()
        self._service, self._task, self._whole, self._stream = service, task, whole, stream

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self._service.run(self._task) as run:
            watcher = asyncio.create_task(_abort_on_hang_up(run, receive))
            try:
                if self._stream is None:
                    last = await run.outcome()
                else:
                    last = await _send_stream(run, self._stream, send)
            finally:
                watcher.cancel()
        if isinstance(last, Refusal):
            scope["state"]["outcome"] = last.status_code  # a stream has said 200 by now
        if self._stream is None:
            reply = (
                last.response() if isinstance(last, Refusal) else JSONResponse(self._whole(last))
            )
            await reply(scope, receive, send)


async def until_hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


async def _abort_on_hang_up(run: Run, receive: Receive) -> None:
    await until_hang_up(receive)
    run.abort(499, "hung_up", "The client hung up.")


async def _next_event(run: Run) -> Event | None:
    try:
        async with asyncio.timeout(KEEP_ALIVE_SECONDS):
            return await run.events.get()
    except TimeoutError:
        return None


async def _send_stream(run: Run, stream: Stream, send: Send) -> Result | Refusal:
    async def write(text: str, more: bool = True) -> None:
        await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

    item = await _next_event(run)
    if isinstance(item, Refusal):
        raise item
    await send({"type": "http.response.start", "status": 200, "headers": [*_STREAM_HEADERS]})
    await write(stream.opening())
    while not isinstance(item, Result | Refusal):
        await write(": waiting\n\n" if item is None else stream.piece(item))
        item = await _next_event(run)
    await write(stream.closing(item) if isinstance(item, Result) else stream.failure(item), False)
    return item
