"""What happens around every request: checks, limits, headers, the log line and the count."""

from __future__ import annotations

import asyncio
import json
import logging
import secrets
import time
from collections.abc import Callable, Coroutine
from typing import Any

import orjson
from fastapi.routing import APIRoute
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tts_rag.serving.access import Addresses
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.refusals import Refusal, log, refusal_for
from tts_rag.settings import Settings

_UPLOAD_SECONDS = 60
_ROUTINE = {"/health", "/metrics", "/page/{name}"}
_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """The outermost layer. No exception gets past it, as uvicorn would log its message."""

    def __init__(
        self, app: ASGIApp, addresses: Addresses, metrics: Metrics, log_text: bool
    ) -> None:
        self._app, self._addresses, self._metrics = app, addresses, metrics
        self._log_text = log_text

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0
        notes = scope.setdefault("state", {})
        notes["id"] = secrets.token_hex(12)

        async def stamped(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(_HEADERS | {"x-request-id": notes["id"]})
            await send(message)

        try:
            self._addresses.check(Headers(scope=scope))
            await self._app(scope, receive, stamped)
        except Exception as error:
            refusal = refusal_for(error, self._log_text)
            if not status:
                await refusal.response()(scope, receive, stamped)
        self._record(scope, notes.get("outcome", status), time.perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # The route's pattern, not the path: that is the client's text, and has no end of values.
        route, notes = getattr(scope.get("route"), "path", "other"), scope["state"]
        self._metrics.count_request(route, status, seconds)
        key = notes["caller"].name if "caller" in notes else "-"
        line = f"{route} {status} {seconds:.3f}s key={key} id={notes['id']}"
        if self._log_text and "question" in notes:
            line += f" question={notes['question']!r}"
        log.log(logging.DEBUG if route in _ROUTINE else logging.INFO, "%s", line)


class KeyedRoute(APIRoute):
    """Wants a key before it reads a byte of the body."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def keyed(request: Request) -> Response:
            request.state.caller = request.app.state.keyring.identify(request.headers)
            # `curl -d` calls JSON a form. Real forms of other sites are stopped by their origin.
            MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(_LimitedRequest(request.scope, request.receive))

        return keyed


class _LimitedRequest(Request):
    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            settings: Settings = self.app.state.settings
            try:
                async with asyncio.timeout(min(_UPLOAD_SECONDS, settings.serve_timeout)):
                    self._body = await self._read(settings.serve_max_body)
            except TimeoutError:
                raise Refusal(
                    408, "slow_body", "The body came too slowly. Send it again."
                ) from None
        return self._body

    async def json(self) -> Any:
        content = await self.body()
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

    async def _read(self, limit: int) -> bytes:
        content = bytearray()
        if int(self.headers.get("content-length", 0)) <= limit:
            async for chunk in self.stream():
                content += chunk
                if len(content) > limit:
                    break
            else:
                return bytes(content)
        message = f"The body has over {limit:,} bytes. Send less, or raise serve_max_body."
        raise Refusal(413, "too_large", message)
