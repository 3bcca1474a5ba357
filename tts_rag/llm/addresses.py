"""An LLM server's URL, as the user gives it."""

from __future__ import annotations

import ipaddress
from urllib.parse import urlsplit

from tts_rag.errors import InputError


def base_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if "@" in url or (valid and (parts.query or parts.fragment)):
        raise InputError(
            "The LLM's URL holds a password or a query. "
            "Give it without, and put the key in TTS_RAG_LLM_API_KEY."
        )
    if not valid or not url.isprintable() or " " in url:
        raise InputError(
            f"The LLM {url!r} is neither a URL nor a vLLM model. "
            "Give one like http://127.0.0.1:8000/v1 or vllm:Qwen/Qwen3-8B."
        )
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return f"{parts.scheme}://{parts.netloc}{path}"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
