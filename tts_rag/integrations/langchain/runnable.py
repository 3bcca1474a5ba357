"""The whole pipeline as a step of a chain."""

from __future__ import annotations

import contextlib
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from typing import Any

from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    convert_to_messages,
)
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig

from tts_rag.errors import InputError
from tts_rag.index.where import both
from tts_rag.integrations.chunks import Fields, checked_fields
from tts_rag.integrations.langchain.documents import as_sources
from tts_rag.llm import Message
from tts_rag.pipeline import Options, Pipeline
from tts_rag.records import Answer


class TTSRagRunnable(Runnable[Any, AIMessage]):
    """Answers a question, the last user turn of a list of messages, or a mapping.

    A mapping has a `question`, and may have `documents`, `history`, `filter` and a `where` that
    narrows this one. The whole result is in the message's `response_metadata["tts_rag"]`.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        *,
        where: Mapping[str, Any] | None = None,
        fields: Fields | None = None,
    ) -> None:
        self._pipeline = pipeline
        self._where = where
        self._fields = checked_fields(fields or {})

    def invoke(self, input: Any, config: RunnableConfig | None = None, **_: Any) -> AIMessage:
        def answer(asked: Any) -> AIMessage:
            question, options = self._read(asked)
            return _message(self._pipeline.answer(question, **options))

        return self._call_with_config(answer, input, config)

    async def ainvoke(
        self, input: Any, config: RunnableConfig | None = None, **_: Any
    ) -> AIMessage:
        async def answer(asked: Any) -> AIMessage:
            question, options = self._read(asked)
            return _message(await self._pipeline.aanswer(question, **options))

        return await self._acall_with_config(answer, input, config)

    def stream(
        self, input: Any, config: RunnableConfig | None = None, **_: Any
    ) -> Iterator[AIMessage]:
        def chunks(inputs: Iterator[Any]) -> Iterator[AIMessage]:
            question, options = self._read(next(inputs))
            with contextlib.closing(self._pipeline.stream(question, **options)) as pieces:
                yield from map(_chunk, pieces)

        return self._transform_stream_with_config(iter([input]), chunks, config)

    def astream(
        self, input: Any, config: RunnableConfig | None = None, **_: Any
    ) -> AsyncIterator[AIMessage]:
        async def inputs() -> AsyncIterator[Any]:
            yield input

        async def chunks(inputs: AsyncIterator[Any]) -> AsyncIterator[AIMessage]:
            question, options = self._read(await anext(inputs))
            async with contextlib.aclosing(self._pipeline.astream(question, **options)) as pieces:
                async for piece in pieces:
                    yield _chunk(piece)

        return self._atransform_stream_with_config(inputs(), chunks, config)

    def _read(self, asked: Any) -> tuple[str, Options]:
        if isinstance(asked, str):
            asked = {"question": asked}
        elif not isinstance(asked, Mapping):
            *earlier, last = _turns(asked) or [Message("system", "")]
            if last.role != "user":
                raise InputError("The messages do not end with a question. Add the user's turn.")
            return last.content, Options(history=earlier, where=self._where)
        if "question" not in asked:
            raise InputError(f"The input has the keys {list(asked)}. Add a `question`.")
        if isinstance(history := asked.get("history") or [], str):
            raise InputError("`history` is one string. Give it as a list of messages.")
        options = Options(history=_turns(history))
        if asked.get("filter") is not None:
            options["filter"] = asked["filter"]
        if asked.get("documents") is None:
            options["where"] = both(self._where, asked.get("where"))
        else:
            options["sources"] = as_sources(asked["documents"], self._fields)
            options["where"] = asked.get("where")
        return asked["question"], options


def _turns(messages: Iterable[Any] | PromptValue) -> list[Message]:
    try:
        converted = convert_to_messages(messages)
    except (TypeError, ValueError, NotImplementedError):
        raise InputError(
            "The input is no question, mapping or list of messages. Give one of these."
        ) from None
    return [turn for message in converted if (turn := _turn(message))]


def _turn(message: BaseMessage) -> Message | None:
    role = getattr(message, "role", None)  # of a ChatMessage
    if isinstance(message, HumanMessage) or role in ("user", "human"):
        return Message("user", message.text)
    if isinstance(message, AIMessage) or role in ("assistant", "ai"):
        return Message("assistant", message.text)
    return None


def _message(answer: Answer) -> AIMessage:
    return AIMessage(answer.text, **_details(answer))


def _chunk(piece: str | Answer) -> AIMessageChunk:
    if isinstance(piece, str):
        return AIMessageChunk(content=piece)
    return AIMessageChunk(content="", chunk_position="last", **_details(piece))


def _details(answer: Answer) -> dict[str, Any]:
    read, written = answer.usage.prompt_tokens, answer.usage.completion_tokens
    usage = {"input_tokens": read, "output_tokens": written, "total_tokens": read + written}
    return {"response_metadata": {"tts_rag": answer.to_dict()}, "usage_metadata": usage}
