"""Running the endpoint: the socket, the warm-up and a clean end."""

from __future__ import annotations

import asyncio
import atexit
import functools
import gc
import logging
import os
import signal
import socket
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn
from fastapi import FastAPI

from tts_rag.errors import InputError
from tts_rag.journal import Journal
from tts_rag.records import Source
from tts_rag.serving.access import Keyring, is_loopback
from tts_rag.serving.app import create_app
from tts_rag.serving.connections import IDLE_SECONDS, Connection
from tts_rag.serving.manners import Manners
from tts_rag.serving.refusals import log
from tts_rag.settings import Settings, without_llm

if TYPE_CHECKING:
    from tts_rag.pipeline import Pipeline

_SECONDS_TO_SAY_GOODBYE = 2


class Server(uvicorn.Server):
    """When stopped, it gives open requests `serve_grace` seconds and then tells them why."""

    def __init__(self, app: FastAPI, listener: socket.socket) -> None:
        self._parts, self._listener = app.state.service, listener
        settings = self._parts.settings
        connection: Any = functools.partial(Connection, settings.serve_max_connections)
        config = uvicorn.Config(
            app,
            access_log=False,  # it holds each path and query
            log_config=None,
            http=connection,
            ws="none",
            server_header=False,
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=settings.serve_grace + _SECONDS_TO_SAY_GOODBYE,
        )
        super().__init__(config)
        host, port = listener.getsockname()[:2]
        self._address = host, port
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    def serve_until_stopped(self) -> None:
        try:
            self._listener.listen()
        except OSError as error:  # another server, started meanwhile, was ready first
            raise _cannot_listen(*self._address, error) from None
        try:
            self.run([self._listener])
        finally:
            self._parts.workers.close()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        log.info("Ready. The page is at %s/ and the base URL is %s/v1", self.url, self.url)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("Stopping.")
        abort, grace = self._parts.workers.abort_all, self._parts.settings.serve_grace
        timer = asyncio.get_running_loop().call_later(grace, abort)
        await super().shutdown(sockets)
        timer.cancel()
        abort()  # what a second Ctrl-C did not wait for


def serve(folder: Path | None, settings: Settings) -> None:
    """Serve until Ctrl-C or SIGTERM. Wrong settings fail before any model loads."""
    _log_to_stderr()
    with bind(settings) as listener:
        from tts_rag.pipeline import Pipeline

        with Pipeline(settings=settings) as pipeline:
            server = Server(_warm_app(pipeline, folder, settings), listener)
            for number in (signal.SIGINT, signal.SIGTERM):
                # uvicorn raises the signal again when it is done, which would skip the clean-up.
                signal.signal(number, server.handle_exit)
            server.serve_until_stopped()
    atexit.register(gc.freeze)  # a last collection among the models' objects takes seconds


def bind(settings: Settings) -> socket.socket:
    """Claim the port. Connections are refused, not left hanging, until the server is ready."""
    host, port = settings.serve_host.strip("[]"), settings.serve_port
    if not Keyring(settings) and not is_loopback(host):
        if not settings.serve_without_key:
            raise InputError(
                f"On {host}, anyone who reaches this machine could read the documents. "
                "Set a key in TTS_RAG_API_KEY, or insist with --without-key."
            )
        log.warning("There is no key: anyone who reaches this machine can read the documents.")
    # Without the protocol named, asyncio leaves Nagle's algorithm on: 40 ms for every reply.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        if os.name != "nt":  # there it would let two servers share the port
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise _cannot_listen(host, port, error) from None
    return listener


def _cannot_listen(host: str, port: int, error: OSError) -> InputError:
    return InputError(
        f"Cannot listen on {host}, port {port}: {error.strerror}. "
        "Choose another with --port or --host."
    )


def _warm_app(pipeline: Pipeline, folder: Path | None, settings: Settings) -> FastAPI:
    """Load the local models now, so that the first user neither waits for them nor finds a fault.

    An LLM's server is left alone: it may well start later.
    """
    from tts_rag.index import Index
    from tts_rag.models.toolkit import Toolkit
    from tts_rag.pipeline import Pipeline

    log.info("Loading the models.")
    index = Index.open(folder, settings=settings) if folder else None
    question = "When did the library open?"
    in_process = not settings.llm or settings.llm.strip().startswith("vllm:")
    reads_here = not settings.llm or "embedded" in (settings.judge, settings.drafter)
    if index:
        index.search(question, k=1)
    toolkit = Toolkit(settings)
    toolkit.relevance(question, [question])
    Manners(settings).reply_to_small_talk(question)
    Manners(settings).asks_for_title(question)
    if reads_here:
        toolkit.affirms(question, [question])
    if reads_here or in_process:
        local = pipeline if in_process else Pipeline(settings=without_llm(settings))
        texts = (  # English and other languages have different readers
            "The library opened in 1990.",
            "Die Bibliothek wurde erst im Jahr 1995 für die Leser der Stadt eröffnet.",
        )
        sources = [Source(text, text) for text in texts]
        local.select(question, sources=sources, journal=Journal(reads_record=False))
    return create_app(pipeline, index, settings)


def _log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    for logger, level in ((log, logging.INFO), (logging.getLogger("uvicorn"), logging.WARNING)):
        logger.handlers, logger.propagate = [handler], False
        logger.setLevel(level)
