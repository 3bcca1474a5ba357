"""Putting the endpoint together."""

from __future__ import annotations

import contextlib
import importlib.util
from collections.abc import AsyncIterator
from importlib.metadata import version
from typing import TYPE_CHECKING

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import Lifespan

from tts_rag.errors import TTSRagError
from tts_rag.serving import routes
from tts_rag.serving.access import Addresses, Keyring
from tts_rag.serving.guard import Guard
from tts_rag.serving.intake import Intake
from tts_rag.serving.refusals import refusal_for
from tts_rag.serving.service import Service
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.pipeline import Pipeline


def create_app(pipeline: Pipeline, index: Index | None, settings: Settings) -> FastAPI:
    app = FastAPI(
        title="tts-rag",
        version=version("tts-rag"),
        docs_url=None,  # these two pages load scripts from another host
        redoc_url=None,
        lifespan=_mcp_lifespan(),
    )
    service, keyring = Service(pipeline, index, settings), Keyring(settings)
    app.state.service, app.state.keyring = service, keyring
    app.state.intake, app.state.mcp = Intake(settings, service.workers), None

    async def refuse(_: Request, error: Exception) -> Response:
        return refusal_for(error, settings.serve_log_text).response()

    for expected in (HTTPException, RequestValidationError, TTSRagError):
        app.add_exception_handler(expected, refuse)
    app.include_router(routes.keyed)
    app.include_router(routes.public)

    addresses = Addresses(settings, keyed=bool(keyring))
    if addresses.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=addresses.origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["retry-after", "x-request-id", "x-should-retry"],
        )
    app.add_middleware(Guard, addresses, service.metrics, settings.serve_log_text)
    return app


def _mcp_lifespan() -> Lifespan[FastAPI] | None:
    """The SDK is an extra. It takes a second to import, so that is done before the port opens."""
    if not importlib.util.find_spec("mcp"):
        return None
    from tts_rag.serving.mcp import over_http

    @contextlib.asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        async with over_http(app.state.service) as app.state.mcp:
            yield

    return lifespan
