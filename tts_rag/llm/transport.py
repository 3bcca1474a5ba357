"""HTTP to one OpenAI-compatible server. The OpenAI SDK retries requests and parses streams."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from tts_rag.errors import InputError, LLMError
from tts_rag.llm.addresses import base_url, is_loopback
from tts_rag.llm.failures import Unavailable, explained, in_one_line
from tts_rag.settings import Settings

if TYPE_CHECKING:
    import openai

Document = dict[str, Any]

_CHAT = "/chat/completions"
_CONNECT_SECONDS = 5.0
_CHAT_RETRIES = 4  # about seven seconds, unless the server names its own pause
_LOOK_UP_RETRIES = 2  # a look-up comes first, so a wrong URL fails soon
_RESTART_PAUSE = 0.25
_SENT_HEADERS = {
    "accept",
    "accept-encoding",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}


class Transport:
    """All its methods run on one event loop."""

    def __init__(self, url: str, settings: Settings) -> None:
        self.url = base_url(url)
        self.root = self.url.removesuffix("/v1")
        self._key = settings.llm_api_key.get_secret_value().strip() if settings.llm_api_key else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("llm_api_key holds characters that no key has. Copy the key again.")
        self._timeout = settings.llm_timeout
        self._restart_wait = settings.llm_restart_wait
        self._has_replied = False
        self._down_since: float | None = None
        self._client: openai.AsyncOpenAI | None = None

    async def fetch(self, url: str, body: Document | None = None) -> Document:
        """GET, or POST `body`."""
        client = self._open()
        if body is None:
            return await self._sent(
                lambda: client.get(url, cast_to=object, options={"max_retries": _LOOK_UP_RETRIES})
            )
        return await self._sent(lambda: client.post(url, cast_to=object, body=body))

    async def chat(self, body: Document, on_chunk: Callable[[Document], None]) -> None:
        """Hand on each chunk of the reply. A reply that is not streamed is one chunk."""
        import httpx2
        import openai

        client = self._open()

        async def read() -> Document:
            response = await client.post(_CHAT, cast_to=httpx2.Response, body=body, stream=True)
            try:
                if "event-stream" not in response.headers.get("content-type", ""):
                    await response.aread()
                    on_chunk(self._checked(response.json()))
                    return {}
                async for chunk in openai.AsyncStream(
                    cast_to=object, response=response, client=client
                ):
                    on_chunk(self._checked(chunk))
                return {}
            except (httpx2.HTTPError, openai.APIConnectionError):  # too late to send it again
                raise LLMError("The LLM's reply broke off. Check the server's log.") from None
            finally:
                await response.aclose()

        await self._sent(read)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            await client.close()

    async def _sent(self, send: Callable[[], Awaitable[object]]) -> Document:
        import openai

        while True:
            try:
                # The SDK's time-out restarts with every byte, so a trickle would never trip it.
                async with asyncio.timeout(self._timeout):
                    document = self._checked(await send())
            except TimeoutError:
                raise Unavailable(
                    f"The LLM at {self.url} did not answer within {self._timeout:g} seconds. "
                    "Raise llm_timeout, or lower llm_concurrency."
                ) from None
            except openai.APIConnectionError as error:
                if not self._may_be_restarting():
                    cause = in_one_line(str(error.__cause__ or "") or str(error), self._key)
                    raise Unavailable(
                        f"Cannot reach the LLM at {self.url} ({cause}). "
                        "Start the server, or correct the URL."
                    ) from None
            except openai.APIError as error:
                status = getattr(error, "status_code", 200)
                is_loading = status == 503 and self._down_since and self._may_be_restarting()
                if not is_loading:
                    raise explained(self.url, status, error.body, self._key) from None
            except ValueError:
                raise self._foreign() from None
            else:
                self._has_replied, self._down_since = True, None
                return document
            await asyncio.sleep(_RESTART_PAUSE)

    def _may_be_restarting(self) -> bool:
        """The wait is counted from the outage's start, so it is not repeated for each question."""
        now = time.monotonic()
        self._down_since = since = self._down_since or now
        return self._has_replied and now - since < self._restart_wait

    def _checked(self, document: object) -> Document:
        if not isinstance(document, dict):
            raise self._foreign()
        if error := document.get("error"):
            raise explained(self.url, 200, error, self._key)
        return document

    def _foreign(self) -> LLMError:
        return LLMError(
            f"The reply from {self.url} is not in the OpenAI format. "
            "Check the URL, which usually ends in /v1."
        )

    def _open(self) -> openai.AsyncOpenAI:
        import httpx2
        import openai

        self._client = self._client or openai.AsyncOpenAI(
            base_url=self.url,
            api_key="unused",
            max_retries=_CHAT_RETRIES,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=not is_loopback(self.url),  # local documents never pass a proxy
                event_hooks={"request": [self._set_headers]},
                # Shorter than servers keep a connection, so that none is found just closed.
                limits=httpx2.Limits(max_connections=None, keepalive_expiry=2),
            ),
        )
        return self._client

    async def _set_headers(self, request: Any) -> None:
        """The SDK fills headers from OPENAI_* variables, which were not meant for this host."""
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
