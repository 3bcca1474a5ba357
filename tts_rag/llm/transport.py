"""HTTP to one OpenAI-compatible server, and its failures in plain words."""

from __future__ import annotations

import itertools
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import orjson

from tts_rag.errors import InputError, LLMError
from tts_rag.llm.addresses import base_url, is_loopback
from tts_rag.llm.waiting import stop_if_cancelled
from tts_rag.settings import Settings

if TYPE_CHECKING:
    import openai

_CONNECT_SECONDS = 5.0
_BUSY = (429, 502, 503)
_PAUSES = (0.25, 1.0)
_LONGEST_PAUSE = 20.0
_RESTART_PAUSE = 0.25
_LARGEST_REPLY = 16 << 20
_SENT_HEADERS = {
    "accept",
    "accept-encoding",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}


class Unavailable(LLMError):
    """The server as a whole cannot serve, so further requests are pointless."""


class _Unreachable(Unavailable):
    """The connection was refused or broke, as it does while a server restarts."""


class Refused(LLMError):
    """The server answered one request with an error."""

    def __init__(self, url: str, status: int, reason: str) -> None:
        fix = "Check its log."
        if "context" in reason.lower():
            fix = "Set llm_context to the model's context size."
        elif "_tokens" in reason:
            fix = "Lower llm_max_tokens."
        elif status == 404:
            fix = "Check the URL, which usually ends in /v1, and llm_model."
        elif status in _BUSY:
            fix = "Try again later, or lower llm_concurrency."
        super().__init__(f"The LLM at {url} answered HTTP {status}: {reason[:200]}. {fix}")
        self.status = status
        self.reason = reason


class Transport:
    def __init__(self, url: str, settings: Settings) -> None:
        self.url = base_url(url)
        self.root = self.url.removesuffix("/v1")
        self._key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("llm_api_key holds characters that no key has. Copy the key again.")
        self._timeout = min(settings.llm_timeout, 1e9)  # a socket takes little more
        self._restart_wait = settings.llm_restart_wait
        self._has_replied = False
        self._down_since: float | None = None
        self._lock = threading.Lock()
        self._client: openai.OpenAI | None = None

    def fetch(self, url: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        """GET, or POST `body`."""
        return self._read(b"".join(self._chunks(url, body)))

    def events(self, url: str, body: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """POST `body`, and yield each server-sent event, or the one reply if none is sent."""
        unread, other, streamed = b"", bytearray(), False
        for chunk in itertools.chain(self._chunks(url, body), [b"\n"]):
            *lines, unread = (unread + chunk).split(b"\n")
            for line in lines:
                if not line.startswith(b"data:"):
                    other += line
                elif (data := line.removeprefix(b"data:").strip()) not in (b"", b"[DONE]"):
                    streamed = True
                    yield self._event(data)
        if not streamed:
            yield self._event(bytes(other))

    def close(self) -> None:
        with self._lock:
            if self._client is not None:
                self._client.close()
            self._client = None

    def _chunks(self, url: str, body: dict[str, Any] | None) -> Iterator[bytes]:
        """Only a server that is busy or seems to restart is asked again."""
        import openai

        pauses, begun = iter(_PAUSES), False
        while True:
            stop_if_cancelled()
            try:
                for chunk in self._exchange(url, body):
                    begun, self._has_replied, self._down_since = True, True, None
                    yield chunk
                return
            except _Unreachable:
                if begun or not self._may_be_restarting():
                    raise
                time.sleep(_RESTART_PAUSE)
            except openai.APIStatusError as error:
                if error.status_code == 503 and self._down_since and self._may_be_restarting():
                    time.sleep(_RESTART_PAUSE)  # it is back, and still loads its model
                    continue
                pause = next(pauses, None) if error.status_code in _BUSY else None
                if pause is None:
                    raise self._explain(error) from None
                asked = error.response.headers.get("retry-after", "")
                time.sleep(min(float(asked), _LONGEST_PAUSE) if asked.isdecimal() else pause)

    def _may_be_restarting(self) -> bool:
        """The wait is counted from the outage's start, so a server that stays down fails fast."""
        now = time.monotonic()
        self._down_since = since = self._down_since or now
        return self._has_replied and now - since < self._restart_wait

    def _exchange(self, url: str, body: dict[str, Any] | None) -> Iterator[bytes]:
        import httpx2
        import openai

        client = self._open()
        # The client's own time-out restarts with every byte, so a trickle would never trip it.
        deadline = time.monotonic() + self._timeout
        size = 0
        try:
            if body is None:
                response = client.get(url, cast_to=httpx2.Response, stream=True)
            else:
                response = client.post(url, cast_to=httpx2.Response, body=body, stream=True)
            try:
                for chunk in response.iter_bytes():
                    size += len(chunk)
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("past the deadline")
                    if size > _LARGEST_REPLY:
                        raise self._foreign()
                    yield chunk
            finally:
                response.close()
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error if isinstance(error, httpx2.HTTPError) else error.__cause__ or error
            if isinstance(cause, httpx2.ReadTimeout | httpx2.WriteTimeout):
                raise Unavailable(
                    f"The LLM at {self.url} did not answer within {self._timeout:g} seconds. "
                    "Raise llm_timeout, or lower llm_concurrency."
                ) from None
            raise _Unreachable(
                f"Cannot reach the LLM at {self.url} ({self._shorten(str(cause))}). "
                "Start the server, or correct the URL."
            ) from None

    def _event(self, content: bytes) -> dict[str, Any]:
        event = self._read(content)
        if error := event.get("error"):
            reason = self._shorten(str(error.get("message") if isinstance(error, dict) else error))
            raise LLMError(f"The LLM at {self.url} failed: {reason[:200]}. Check its log.")
        return event

    def _read(self, content: bytes) -> dict[str, Any]:
        try:
            document = orjson.loads(content)
        except orjson.JSONDecodeError:
            raise self._foreign() from None
        if not isinstance(document, dict):
            raise self._foreign()
        return document

    def _foreign(self) -> LLMError:
        return LLMError(
            f"The reply from {self.url} is not in the OpenAI format. "
            "Check the URL, which usually ends in /v1."
        )

    def _explain(self, error: openai.APIStatusError) -> LLMError:
        status = error.status_code
        if status in (401, 403):
            return Unavailable(
                f"The LLM at {self.url} refused access (HTTP {status}). "
                "Put its key in TTS_RAG_LLM_API_KEY."
            )
        if 300 <= status < 400:
            return Unavailable(
                f"The LLM at {self.url} redirects, and redirects are not followed. "
                "Give its final URL."
            )
        body = error.body
        if isinstance(body, dict):
            body = body.get("message") or body.get("detail") or body
        return Refused(self.url, status, self._shorten(str(body)))

    def _shorten(self, text: str) -> str:
        text = text.replace(self._key, "***") if self._key else text
        return " ".join(text.split())[:1000].rstrip(".") or "no reason given"

    def _open(self) -> openai.OpenAI:
        import httpx2
        import openai

        with self._lock:
            if self._client is None:
                http = openai.DefaultHttpxClient(
                    follow_redirects=False,
                    trust_env=not is_loopback(self.url),  # local documents never pass a proxy
                    event_hooks={"request": [self._set_headers]},
                    # Shorter than servers keep a connection, so that none is found just closed.
                    limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
                )
                self._client = openai.OpenAI(
                    base_url=self.url,
                    api_key="unused",
                    max_retries=0,
                    timeout=httpx2.Timeout(
                        self._timeout, connect=min(self._timeout, _CONNECT_SECONDS)
                    ),
                    http_client=http,
                )
            return self._client

    def _set_headers(self, request: Any) -> None:
        """The client fills headers from OPENAI_* variables, which were not meant for this host."""
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
