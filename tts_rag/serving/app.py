"""Putting the endpoint together."""

from __future__ import annotations

from importlib.metadata import version
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from tts_rag.errors import TTSRagError
from tts_rag.serving import routes
from tts_rag.serving.access import Addresses, Keyring
from tts_rag.serving.answering import Answerer
from tts_rag.serving.guard import Guard
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.refusals import refusal_for
from tts_rag.serving.reloading import LivePipeline
from tts_rag.serving.workers import Workers
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.pipeline import Pipeline

# Local models use every core themselves, while an LLM's server wants many requests to batch.
_WORKERS_FOR_LOCAL_MODELS = 2
_WORKERS_FOR_AN_LLM = 16


def create_app(pipeline: Pipeline, index: Index | None, settings: Settings) -> FastAPI:
    """`pipeline` has no index of its own, or it would keep that generation in memory."""
    app = FastAPI(
        title="tts-rag",
        version=version("tts-rag"),
        docs_url=None,  # these two pages load scripts from another host
        redoc_url=None,
    )
    parts = app.state
    parts.settings, parts.keyring, parts.metrics = settings, Keyring(settings), Metrics()
    parts.live = LivePipeline(pipeline, index, settings, parts.metrics)
    parts.answerer = Answerer(parts.live, settings, parts.metrics)
    usual = _WORKERS_FOR_LOCAL_MODELS if pipeline.llm is None else _WORKERS_FOR_AN_LLM
    parts.workers = Workers(settings.serve_workers or usual, settings, parts.metrics)

    async def refuse(_: Request, error: Exception) -> Response:
        return refusal_for(error, settings.serve_log_text).response()

    for expected in (HTTPException, RequestValidationError, TTSRagError):
        app.add_exception_handler(expected, refuse)
    app.include_router(routes.keyed)
    app.include_router(routes.public)

    addresses = Addresses(settings, keyed=bool(parts.keyring))
    if addresses.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=addresses.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["retry-after", "x-request-id", "x-should-retry"],
        )
    app.add_middleware(Guard, addresses, parts.metrics, settings.serve_log_text)
    return app
