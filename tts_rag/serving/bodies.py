"""The bodies of requests. Fields that are not listed are accepted and ignored."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from tts_rag.limits import LONGEST_DETAIL, MOST_SOURCES
from tts_rag.serving.refusals import Refusal

_MOST_MESSAGES = 2_000
_MOST_PARTS = 200
_MOST_PARTS_IN_ALL = 10_000


class SourceBody(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: str
    id: str | None = Field(None, description="By default its position: 1, 2, …")
    origin: str | None = Field(None, description="Its publisher, whose pages share one vote")
    title: str | None = None
    url: str | None = Field(None, description="Names the publisher; never fetched")
    date: str | None = Field(None, examples=["2024-03-01"])
    language: str | None = None
    trust: float | None = Field(None, ge=0, le=1e6, description="Its vote's weight; by default 1")


class Chunk(BaseModel):
    text: str


class Part(BaseModel):
    type: str = "text"
    text: str | None = None


# A bare string is read as its long form. With a union, every error would name two shapes.
def _as_object(value: Any) -> Any:
    return {"text": value} if isinstance(value, str) else value


def _as_parts(value: Any) -> Any:
    return [value] if isinstance(value, str) else [] if value is None else value


def _as_items(value: Any) -> Any:
    return [{"role": "user", "content": value}] if isinstance(value, str) else value


def _of_few_parts(turns: Any) -> Any:
    """Counted before they are validated, which would take seconds of the event loop."""
    listed = turns[:_MOST_MESSAGES] if isinstance(turns, list) else []
    contents = (turn.get("content") for turn in listed if isinstance(turn, dict))
    if sum(len(parts) for parts in contents if isinstance(parts, list)) > _MOST_PARTS_IN_ALL:
        message = f"The messages have over {_MOST_PARTS_IN_ALL:,} parts in all. Send fewer."
        raise Refusal(413, "too_large", message)
    return turns


Role = Literal["system", "developer", "user", "assistant", "tool", "function"]
Content = Annotated[
    list[Annotated[Part, BeforeValidator(_as_object)]],
    Field(max_length=_MOST_PARTS),
    BeforeValidator(_as_parts, json_schema_input_type=str | list[Part] | None),
]
GivenSource = Annotated[
    SourceBody, BeforeValidator(_as_object, json_schema_input_type=SourceBody | str)
]
GivenChunk = Annotated[Chunk, BeforeValidator(_as_object, json_schema_input_type=Chunk | str)]


class Turn(BaseModel):
    role: Role
    content: Content = []


class Item(BaseModel):
    """Of a response's input. One without a role, such as a tool's output, is passed over."""

    role: Role | None = None
    content: Content = []


class Format(BaseModel):
    type: str = "text"


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class TextOptions(BaseModel):
    format: Format | None = None


class Asking(BaseModel):
    sources: list[GivenSource] | None = Field(
        None, max_length=MOST_SOURCES, description="Read these, not the index"
    )
    where: dict[str, Any] | None = Field(
        None, description="Narrows the search", examples=[{"path": "handbook"}]
    )
    explain: bool | None = Field(None, description="Add the passages read and each step's time")


class SelectBody(Asking):
    question: str = Field(examples=["When did the Orla bridge open?"])


class RerankBody(BaseModel):
    """Cohere's and Jina's request, with `documents`, or TEI's, with `texts`."""

    query: str = Field(examples=["When did the Orla bridge open?"])
    documents: list[GivenChunk] | None = Field(None, max_length=MOST_SOURCES)
    texts: list[str] | None = Field(None, max_length=MOST_SOURCES)
    model: str | None = Field(None, description="`tts-rag-kept` leaves dropped documents out")
    top_n: int | None = Field(None, ge=0, description="By default, or if 0, all")
    return_documents: bool | None = None
    return_text: bool | None = None

    @property
    def given(self) -> list[str]:
        return self.texts or [document.text for document in self.documents or ()]


class DocumentBody(BaseModel):
    id: str = Field(max_length=LONGEST_DETAIL, examples=["handbook/leave.md"])


class FeedbackBody(BaseModel):
    source: str = Field(max_length=LONGEST_DETAIL, description="A source's id, or an origin")
    label: str = Field(max_length=LONGEST_DETAIL, examples=["right", "wrong", "out of date"])


class Answering(Asking):
    model: str | None = Field(None, description="Ignored: there is one", examples=["tts-rag"])
    stream: bool | None = None
    filter: bool = Field(True, description="False keeps every source: plain RAG")
    tool_choice: Any = Field(None, description="No tool is ever called, so none can be required")


class ChatBody(Answering):
    messages: Annotated[
        list[Turn], Field(min_length=1, max_length=_MOST_MESSAGES), BeforeValidator(_of_few_parts)
    ]
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None
    response_format: Format | None = None
    max_tokens: int | None = Field(None, description="Only for a chat client's own jobs")
    max_completion_tokens: int | None = None


class ResponsesBody(Answering):
    input: Annotated[
        list[Item],
        Field(min_length=1, max_length=_MOST_MESSAGES),
        BeforeValidator(_of_few_parts),
        BeforeValidator(_as_items, json_schema_input_type=str | list[Item]),
    ]
    instructions: str | None = None
    text: TextOptions | None = None
    max_output_tokens: int | None = None
    previous_response_id: Any = Field(None, description="Refused: nothing is stored")
    conversation: Any = Field(None, description="Refused: nothing is stored")
