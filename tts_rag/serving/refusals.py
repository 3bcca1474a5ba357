"""Every failure as a status and an error in OpenAI's shape."""

from __future__ import annotations

import logging
import traceback
from collections.abc import Mapping, Sequence
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from tts_rag.errors import InputError, LLMError, TTSRagError

log = logging.getLogger(__package__)

NO_MCP = "The MCP SDK is not installed. Add it with `pip install 'tts-rag[mcp]'`."

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_LLM_FAILED = "The LLM gave no answer. Ask again later; the server's log says why."
_SEE_THE_LOG = "The server could not answer. Its log says why."


class Refusal(HTTPException):
    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        param: str | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(status, message, headers)
        self.code, self.param = code, param

    def body(self) -> dict[str, Any]:
        usual = "server_error" if self.status_code >= 500 else "invalid_request_error"
        kind = _TYPES.get(self.status_code, usual)
        error = {"message": self.detail, "type": kind, "param": self.param, "code": self.code}
        return {"error": error}

    def response(self) -> JSONResponse:
        # Left alone, OpenAI's clients would run a failed question three times.
        again = {"retry-after": "1"} if self.status_code in (429, 503) else {}
        headers = {**(again or {"x-should-retry": "false"}), **(self.headers or {})}
        return JSONResponse(self.body(), self.status_code, headers)


def refusal_for(error: Exception, log_text: bool) -> Refusal:
    """Log what is the server's fault. An unforeseen error's text, only if `log_text`."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, HTTPException):
        return _of_router(error)
    if isinstance(error, RequestValidationError):
        return _of_validation(error.errors())
    if isinstance(error, InputError):
        return Refusal(400, "invalid_input", str(error))
    if isinstance(error, LLMError):
        log.warning("The LLM failed: %s", error)
        return Refusal(502, "llm_failed", _LLM_FAILED)
    if isinstance(error, TTSRagError):  # names the server's files and models, and no document
        log.error("%s", error)
    else:
        frames = "".join(traceback.format_tb(error.__traceback__))
        log.error("%s\n%s", repr(error) if log_text else type(error).__name__, frames)
    return Refusal(500, "server_error", _SEE_THE_LOG)


def _of_router(error: HTTPException) -> Refusal:
    if error.status_code == 404:
        return Refusal(
            404,
            "unknown_route",
            "There is no such route. The base URL ends in /v1; under it are /chat/completions, "
            "/responses, /select, /rerank and /models.",
        )
    if error.status_code == 405:
        allowed = (error.headers or {}).get("Allow", "another method")
        return Refusal(405, "wrong_method", f"Use {allowed} here.", headers=error.headers)
    return Refusal(error.status_code, "invalid_request", error.detail)


def _of_validation(problems: Sequence[Any]) -> Refusal:
    problem = problems[0]
    param = ".".join(map(str, problem["loc"][1:]))
    if not param:
        return Refusal(400, "invalid_json", "The body is not a JSON object. Send one.")
    if problem["type"] == "missing":
        return Refusal(400, "missing_field", f"The request has no `{param}`. Add it.", param)
    if problem["type"] == "too_long":
        most = problem["ctx"]["max_length"]
        return Refusal(413, "too_large", f"`{param}` has over {most:,} items. Send fewer.", param)
    return Refusal(400, "invalid_field", f"`{param}` is wrong: {problem['msg']}.", param)
