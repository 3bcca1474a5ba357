"""Language models: an OpenAI-compatible server, vLLM in this process, or your own object."""

from __future__ import annotations

from tts_rag.llm.chat import LLM, Message, Reply, Request
from tts_rag.llm.engine import InProcessVLLM
from tts_rag.llm.server import ServerLLM
from tts_rag.settings import Settings

__all__ = ["LLM", "Message", "Reply", "Request", "connect"]

_IN_PROCESS = "vllm:"


def connect(target: str, settings: Settings) -> ServerLLM | InProcessVLLM:
    """Return the LLM at a URL or "vllm:MODEL". Nothing is called or loaded until it is used."""
    target = target.strip()
    if target.startswith(_IN_PROCESS):
        return InProcessVLLM(target.removeprefix(_IN_PROCESS), settings)
    return ServerLLM(target, settings)
