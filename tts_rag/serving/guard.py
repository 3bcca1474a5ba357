"""What happens around every request: checks, limits, headers, the log line and the count."""

from __future__ import annotations

import logging
import secrets
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tts_rag.serving.access import Addresses
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.refusals import log, refusal_for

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
