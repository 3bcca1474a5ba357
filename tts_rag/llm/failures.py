"""What went wrong with an LLM server, in plain words."""

from __future__ import annotations

import re
from typing import Any

from tts_rag.errors import LLMError

# A schema error says "In context=(…)", which is no overflow.
_OVERFLOW = re.compile(r"context[ _](?:length|size|window)|too long|too large", re.I)
_FIXES = {
    r"content[ _](?:filter|management|policy)|moderation|flagged": (
        "Its content filter stopped a source or the question. Relax the filter, or exclude it."
    ),
    r"schema|response_format": "It does not accept the reply's JSON schema. Update the server.",
    r"context[ _](?:length|size|window)|too long": "Set llm_context to the model's context size.",
    r"_tokens": "Lower llm_max_tokens.",
}
_BUSY = (429, 502, 503)


class Unavailable(LLMError):
    """The server as a whole cannot serve, so further requests are pointless."""


class Refused(LLMError):
    """The server answered one request with an error."""

    def __init__(self, url: str, status: int, reason: str) -> None:
        fix = "Check its log."
        if status == 404:
            fix = "Check the URL, which usually ends in /v1, and llm_model."
        elif status in _BUSY:
            fix = "Try again later, or lower llm_concurrency."
        else:
            fix = next(
                (own for cause, own in _FIXES.items() if re.search(cause, reason, re.I)), fix
            )
        answered = "failed" if status == 200 else f"answered HTTP {status}"
        super().__init__(f"The LLM at {url} {answered}: {reason[:300]}. {fix}")
        self.reason = reason
        self.is_about_a_field = status in (400, 422) and not _OVERFLOW.search(reason)


def explained(url: str, status: int, error: Any, key: str) -> LLMError:
    """`error` is the reply's error object. It may come with status 200, as from OpenRouter."""
    if isinstance(error, dict):
        parts = (error.get(name) for name in ("message", "detail", "metadata"))
        error = " ".join(map(str, filter(None, parts))) or error
    reason = in_one_line(str(error), key)
    is_filtered = re.search(next(iter(_FIXES)), reason, re.I)
    if status == 401 or (status == 403 and not is_filtered):
        return Unavailable(
            f"The LLM at {url} refused access (HTTP {status}). Put its key in TTS_RAG_LLM_API_KEY."
        )
    if 300 <= status < 400:
        return Unavailable(
            f"The LLM at {url} redirects, and redirects are not followed. Give its final URL."
        )
    return Refused(url, status, reason)


def in_one_line(text: str, key: str) -> str:
    text = text.replace(key, "***") if key else text
    return " ".join(text.split())[:1000].rstrip(".") or "no reason given"
