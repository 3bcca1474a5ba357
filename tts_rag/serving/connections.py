"""What uvicorn lacks: a time limit for a request's head, and a limit on silent connections."""

from __future__ import annotations

import asyncio
import time
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

IDLE_SECONDS = 75  # longer than clients and proxies keep a connection: none is found just closed
HEAD_SECONDS = 10


class Connection(H11Protocol):
    """Past the limit, the connection that has been idle longest makes room for the new one."""

    def __init__(self, most: int, **options: Any) -> None:
        super().__init__(**options)
        self._most = most

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_request(HEAD_SECONDS)
        if len(self.connections) > self._most:
            idle = (c for c in self.connections if isinstance(c, Connection) and c._is_idle())
            min(idle, key=lambda connection: connection._idle_since)._drop()

    def on_response_complete(self) -> None:
        self._timer.cancel()
        self._await_request(IDLE_SECONDS + HEAD_SECONDS)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _await_request(self, seconds: float) -> None:
        """uvicorn's own timer ends with any byte, so a trickle of them would outlast it."""
        self._idle_since = time.monotonic()
        self._timer = self.loop.call_later(seconds, self._drop)

    def _is_idle(self) -> bool:
        return self.cycle is None or self.cycle.response_complete

    def _drop(self) -> None:
        if self._is_idle():
            self.connections.discard(self)
            self.transport.abort()
