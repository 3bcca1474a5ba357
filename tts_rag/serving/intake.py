"""Taking in a request: its key first, then a body that is bounded in size, time and memory."""

from __future__ import annotations

import asyncio
import contextlib
import json
from collections.abc import Callable, Coroutine
from typing import Any

import orjson
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response

from tts_rag.serving.refusals import Refusal
from tts_rag.serving.workers import Workers
from tts_rag.settings import Settings

_UPLOAD_SECONDS = 60
_SMALL = 64 << 10  # bytes; the limit on connections is bound enough for such bodies
_FULL_BODIES_HELD = 8


class KeyedRoute(APIRoute):
    """Wants a key before it reads a byte of the body."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def keyed(request: Request) -> Response:
            request.state.caller = request.app.state.keyring.identify(request.headers)
            # `curl -d` calls JSON a form. Real forms of other sites are stopped by their origin.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            intake: Intake = request.app.state.intake
            return await intake.take(request, handle)

        return keyed


class Intake:
    """A large body holds a place in the queue from its first bytes on."""

    def __init__(self, settings: Settings, workers: Workers) -> None:
        self._settings, self._workers = settings, workers
        self._held = 0  # bytes of large bodies that are not yet tasks
        self._turn = asyncio.Lock()

    async def take(
        self, request: Request, handle: Callable[[Request], Coroutine[Any, Any, Response]]
    ) -> Response:
        async with contextlib.AsyncExitStack() as holding:
            try:
                async with asyncio.timeout(min(_UPLOAD_SECONDS, self._settings.serve_timeout)):
                    content = await self._read(request, holding)
            except TimeoutError:
                message = "The body came too slowly. Send it again."
                raise Refusal(408, "slow_body", message) from None
            if len(content) > _SMALL:  # several being parsed at once would starve the event loop
                await holding.enter_async_context(self._turn)
            return await handle(_ReadRequest(request, content))

    async def _read(self, request: Request, holding: contextlib.AsyncExitStack) -> bytes:
        limit, content, held = self._settings.serve_max_body, bytearray(), 0
        _check_size(int(request.headers.get("content-length", 0)), limit)
        async for chunk in request.stream():
            content += chunk
            _check_size(len(content), limit)
            if len(content) > _SMALL:
                if not held:
                    holding.enter_context(self._workers.place())
                self._hold(len(content) - held, holding)
                held = len(content)
        return bytes(content)

    def _hold(self, size: int, holding: contextlib.AsyncExitStack) -> None:
        if self._held + size > _FULL_BODIES_HELD * self._settings.serve_max_body:
            raise Refusal(429, "queue_full", "Too many bodies are arriving. Ask again shortly.")
        self._held += size
        holding.callback(self._release, size)

    def _release(self, size: int) -> None:
        self._held -= size


class _ReadRequest(Request):
    def __init__(self, request: Request, content: bytes) -> None:
        super().__init__(request.scope, request.receive)
        self._body = content

    async def json(self) -> Any:
        if len(self._body) <= _SMALL:
            return _parsed(self._body)
        return await asyncio.to_thread(_parsed, self._body)


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        message = f"The body has over {limit:,} bytes. Send less, or raise serve_max_body."
        raise Refusal(413, "too_large", message)


def _parsed(content: bytes) -> Any:
    try:
        try:
            return orjson.loads(content)
        except orjson.JSONDecodeError:
            # A byte-order mark, or half an emoji from a client that cut UTF-16 text.
            mended = json.dumps(json.loads(content), ensure_ascii=False)
            return orjson.loads(mended.encode("utf-8", "replace"))
    except (ValueError, RecursionError) as error:
        message = f"The body is not JSON in UTF-8 ({error}). Correct it."
        raise Refusal(400, "invalid_json", message) from None
