"""The routes. Those of `keyed` want an API key, where the server has any."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tts_rag.records import Selection
from tts_rag.serving.answering import Result
from tts_rag.serving.bodies import (
    ChatBody,
    DocumentBody,
    FeedbackBody,
    RerankBody,
    ResponsesBody,
    SelectBody,
)
from tts_rag.serving.chat import ChatFormat
from tts_rag.serving.delivery import Delivery, Stream
from tts_rag.serving.intake import KeyedRoute
from tts_rag.serving.refusals import NO_MCP, Refusal
from tts_rag.serving.replies import Reply
from tts_rag.serving.responses import ResponsesFormat
from tts_rag.serving.tasks import Inquiry, Task, TaskReader

MODEL = "tts-rag"
_CARD = {"id": MODEL, "object": "model", "created": int(time.time()), "owned_by": MODEL}
_ERROR = {"description": 'An error: {"error": {"message", "type", "param", "code"}}'}
# Not left to `mimetypes`: Windows' registry often calls scripts plain text.
_MEDIA = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

public = APIRouter()
keyed = APIRouter(
    route_class=KeyedRoute,
    dependencies=[Depends(HTTPBearer(auto_error=False))],  # only tells the schema
    responses={"4XX": _ERROR, "5XX": _ERROR},
)


# FastAPI runs a plain function on a thread: reading a task from a large body takes a while.
@keyed.post("/v1/chat/completions", responses={200: {"model": Reply}})
def chat_completions(body: ChatBody, request: Request) -> Response:
    """Answer the last user message. The full result is in the reply's `tts_rag` field."""
    include_usage = bool(body.stream_options and body.stream_options.include_usage)
    wire = ChatFormat(request.state.id, MODEL, include_usage)
    return _deliver(request, _reader(request).chat(body), wire.whole, wire if body.stream else None)


@keyed.post("/v1/responses", responses={200: {"model": Reply}})
def responses(body: ResponsesBody, request: Request) -> Response:
    """The same in the Responses format: text only, and nothing is stored."""
    task, wire = _reader(request).responses(body), ResponsesFormat(request.state.id, MODEL)
    return _deliver(request, task, wire.whole, wire if body.stream else None)


@keyed.post("/v1/select", responses={200: {"model": Selection}})
def select(body: SelectBody, request: Request) -> Response:
    """Return the claims and a verdict for each source, without an answer."""
    return _deliver(request, _reader(request).select(body))


@keyed.post("/rerank", include_in_schema=False)
@keyed.post("/v2/rerank", include_in_schema=False)
@keyed.post("/v1/rerank")
def rerank(body: RerankBody, request: Request) -> Response:
    """Score documents: 0.25 to 1 if kept, less if they do not answer, 0 if outvoted or repeats."""
    return _deliver(request, _reader(request).rerank(body, request.state.id))


@keyed.post("/v1/document")
def document(body: DocumentBody, request: Request) -> Response:
    """Return a document's stored passages."""
    return _deliver(request, _reader(request).fetch(body.id))


@keyed.post("/v1/feedback")
def feedback(body: FeedbackBody, request: Request) -> Response:
    """Tell the track record that a source was right, wrong or out of date."""
    return _deliver(request, _reader(request).feedback(body))


@keyed.post("/mcp", include_in_schema=False)
async def mcp(request: Request) -> Response:
    if request.app.state.mcp is None:
        raise Refusal(404, "unknown_route", NO_MCP)
    response: Response = request.app.state.mcp(await request.body())
    return response


@keyed.get("/v1/models")
async def models() -> dict[str, Any]:
    return {"object": "list", "data": [_CARD]}


@keyed.get("/v1/models/{name}")
async def model(name: str) -> dict[str, Any]:
    if name != MODEL:
        raise Refusal(404, "model_not_found", f"There is no such model. Use {MODEL}.", "model")
    return _CARD


@keyed.get("/metrics", response_class=Response)
async def metrics(request: Request) -> Response:
    """In Prometheus' text format."""
    text = generate_latest(request.app.state.service.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@public.head("/health", include_in_schema=False)
@public.get("/health")
async def health(request: Request) -> dict[str, Any]:
    """Whether this process serves. The LLM is not asked."""
    return {"status": "ok", "index": request.app.state.service.live.has_index}


@public.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
async def page() -> Response:
    return await page_file("index.html")


@public.get("/page/{name}", include_in_schema=False)
async def page_file(name: str) -> Response:
    if name not in _page_files():
        raise Refusal(404, "unknown_route", "The page has no such file. Load it again.")
    return Response(_page_files()[name], media_type=_MEDIA.get(name.rpartition(".")[2]))


@functools.cache
def _page_files() -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in (files(__package__) / "page").iterdir()}


def _reader(request: Request) -> TaskReader:
    return TaskReader(request.app.state.service.settings, request.state.caller)


def _deliver(
    request: Request,
    task: Task,
    whole: Callable[[Result], Any] = lambda result: result.details,
    stream: Stream | None = None,
) -> Delivery:
    if isinstance(task, Inquiry):
        request.state.question = task.question
    return Delivery(request.app.state.service, task, whole, stream)
