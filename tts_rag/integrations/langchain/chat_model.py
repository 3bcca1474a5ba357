"""Any LangChain chat model as the pipeline's LLM."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda

from tts_rag.errors import InputError, LLMError
from tts_rag.llm import Reply, Request
from tts_rag.llm.waiting import stop_if_cancelled

# LangGraph keeps the tokens of calls so tagged from its users. These are not yet checked.
_CONFIG = RunnableConfig(tags=["nostream"])
_REASONS = ("finish_reason", "stop_reason", "done_reason", "stopReason", "status")
_CUT_OFF = ("length", "max_tokens", "content_filter", "incomplete")


class ChatModelLLM:
    """The model keeps its own temperature and token limit. Prompts ask for JSON in words."""

    def __init__(self, model: Runnable[Any, BaseMessage], *, concurrency: int = 16) -> None:
        if not isinstance(model, Runnable):
            raise InputError(f"{type(model).__name__} is no LangChain model. Give a chat model.")
        self._model = model
        self._concurrency = concurrency

    def complete(self, requests: Sequence[Request]) -> list[Reply | LLMError]:
        config = RunnableConfig(max_concurrency=self._concurrency)
        return RunnableLambda(self._reply, name="tts-rag").batch(list(requests), config)

    def complete_stream(self, request: Request) -> Iterator[str | Reply]:
        whole: Any = None
        try:
            for chunk in self._model.stream(request.chat(), _CONFIG):
                whole = chunk if whole is None else whole + chunk
                yield _read(chunk).text
        except Exception as error:  # providers' errors share no base class
            raise _failure(error) from error
        yield _read(whole or "")

    def _reply(self, request: Request) -> Reply | LLMError:
        stop_if_cancelled()
        try:
            return _read(self._model.invoke(request.chat(), _CONFIG))
        except Exception as error:
            return _failure(error)


def _read(message: Any) -> Reply:
    if isinstance(message, str):  # a model that only completes text
        return Reply(message)
    usage = getattr(message, "usage_metadata", None) or {}
    reasons = (str(message.response_metadata.get(name)).lower() for name in _REASONS)
    return Reply(
        str(message.text),
        usage.get("input_tokens", 0),
        usage.get("output_tokens", 0),
        cut_off=any(reason in _CUT_OFF for reason in reasons),
    )


def _failure(error: Exception) -> LLMError:
    cause = " ".join(str(error).split())[:200].rstrip(".")
    return LLMError(f"The chat model failed ({type(error).__name__}: {cause}). Check its settings.")
