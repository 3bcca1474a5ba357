"""From a request's body to the work that it asks for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tts_rag.errors import InputError
from tts_rag.index.where import as_sql, both
from tts_rag.ingest.rows import sources_from_row
from tts_rag.limits import checked_question, excess_of
from tts_rag.llm import Message
from tts_rag.records import Source
from tts_rag.serving import open_webui
from tts_rag.serving.access import Caller
from tts_rag.serving.bodies import (
    Answering,
    Asking,
    ChatBody,
    FeedbackBody,
    Format,
    Item,
    Part,
    RerankBody,
    ResponsesBody,
    SelectBody,
    Turn,
)
from tts_rag.serving.content import without_appendix
from tts_rag.serving.jobs import is_job
from tts_rag.serving.manners import Manners
from tts_rag.serving.refusals import Refusal
from tts_rag.settings import Settings

_TEXT_PARTS = ("text", "input_text", "output_text")
_MOST_PATTERNS = 50
_NOT_TEXT = "Only text is read: the message's images, audio and files were left out."


@dataclass(frozen=True, slots=True)
class Inquiry:
    """A question for the pipeline."""

    question: str
    sources: list[Source] | None
    where: Mapping[str, Any] | None
    explain: bool
    history: tuple[Message, ...] = ()
    filter: bool = True
    stream: bool = False
    select: bool = False  # claims and verdicts only
    warnings: tuple[str, ...] = ()
    reads_record: bool = True
    adds_to_record: bool = True
    takes_feedback: bool = False  # from this caller, on these sources


@dataclass(frozen=True, slots=True)
class Job:
    """A chat client's own prompt, for the LLM alone."""

    messages: tuple[Message, ...]
    max_tokens: int | None
    wants_json: bool


@dataclass(frozen=True, slots=True)
class Courtesy:
    reply: str


@dataclass(frozen=True, slots=True)
class Reranking:
    query: str
    sources: list[Source]
    body: RerankBody
    request_id: str


@dataclass(frozen=True, slots=True)
class Search:
    query: str
    where: Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class Fetch:
    source_id: str
    where: Mapping[str, Any] | None


@dataclass(frozen=True, slots=True)
class Marking:
    source: str
    label: str
    where: Mapping[str, Any] | None


Task = Inquiry | Job | Courtesy | Reranking | Search | Fetch | Marking


class TaskReader:
    def __init__(self, settings: Settings, caller: Caller) -> None:
        self._settings, self._caller = settings, caller

    def ask(self, body: SelectBody) -> Inquiry:
        return self._inquiry(body, body.question)

    def select(self, body: SelectBody) -> Inquiry:
        return replace(self.ask(body), select=True)

    def search(self, query: str) -> Search:
        return Search(checked_question(query), self._caller.where)

    def fetch(self, source_id: str) -> Fetch:
        return Fetch(source_id, self._caller.where)

    def feedback(self, body: FeedbackBody) -> Marking:
        if not self._caller.gives_feedback:
            message = "Feedback wants a key that has `feedback = true`. Ask the operator for one."
            raise Refusal(403, "feedback_not_allowed", message)
        return Marking(body.source, body.label, self._caller.where)

    def rerank(self, body: RerankBody, request_id: str) -> Reranking:
        if (body.documents is None) == (body.texts is None):
            raise InputError("Give either `documents`, as for Cohere, or `texts`, as for TEI.")
        sources = [Source(str(position), text) for position, text in enumerate(body.given)]
        self._limit(sources, "texts" if body.texts else "documents")
        return Reranking(checked_question(body.query), sources, body, request_id)

    def chat(self, body: ChatBody) -> Task:
        room = body.max_completion_tokens or body.max_tokens
        return self._conversation(body, body.messages, body.response_format, room)

    def responses(self, body: ResponsesBody) -> Task:
        for name in ("previous_response_id", "conversation"):
            if getattr(body, name):
                raise _unsupported(name, "Nothing is stored. Send the earlier turns in `input`.")
        items = [Item(role="system", content=[Part(text=body.instructions)]), *body.input]
        wanted = body.text.format if body.text else None
        return self._conversation(body, items, wanted, body.max_output_tokens)

    def _conversation(
        self,
        body: Answering,
        turns: Sequence[Turn | Item],
        wanted: Format | None,
        max_tokens: int | None,
    ) -> Task:
        last = max((n for n, turn in enumerate(turns) if turn.role == "user"), default=None)
        question, manners = "" if last is None else _text(turns[last]), Manners(self._settings)
        # Some clients ask for a title in a system prompt alone.
        sent = _messages(turns[:last]) + ([] if last is None else [Message("user", question)])
        if sent and is_job(sent, manners):
            most = self._settings.llm_max_tokens
            room = min(max_tokens, most) if max_tokens and max_tokens > 0 else None
            return Job(tuple(sent), room, wants_json=bool(wanted and wanted.type != "text"))
        if last is None:
            raise InputError("No message has the role `user`. Add one with the question.")
        _require_plain_text(body, wanted)
        prompts = (message.content for message in _messages(turns) if message.role == "system")
        attached = open_webui.attached_files([question, *prompts])
        question = open_webui.question_in(question)
        lossy = any(part.type not in _TEXT_PARTS for part in turns[last].content)
        if lossy and not question.strip():
            raise InputError("The message holds no text, and only text is read. Ask in words.")
        inquiry = self._inquiry(body, question, attached)
        if reply := manners.reply_to_small_talk(inquiry.question):
            return Courtesy(reply)
        return replace(
            inquiry,
            history=tuple(sent[:-1]),
            filter=body.filter,
            stream=bool(body.stream),
            warnings=(_NOT_TEXT,) if lossy else (),
        )

    def _inquiry(self, body: Asking, question: str, attached: Sequence[Source] = ()) -> Inquiry:
        question, explain = checked_question(question), bool(body.explain)
        if body.sources is None and not attached:
            if body.where:
                as_sql(body.where)  # alone, so that no error can quote the key's filter
                _limit_patterns(body.where)
            where = both(self._caller.where, body.where or None)
            takes_feedback = self._caller.gives_feedback and bool(self._settings.track_record)
            return replace(
                Inquiry(question, None, where, explain, takes_feedback=takes_feedback),
                # By narrowing the search, a caller could pick the peers that outvote an origin.
                adds_to_record=self._settings.serve_learn_from_requests or not body.where,
            )
        given = sources_from_row({"sources": [item.model_dump() for item in body.sources or ()]})
        sources = [*given, *attached]
        self._limit(sources, "sources")
        # These are the caller's own, so the key's filter has nothing to hide but the track record:
        # a source could take the name of a hidden origin, to read its record in the verdict.
        return replace(
            Inquiry(question, sources, body.where if given else None, explain),
            reads_record=not self._caller.where,
            adds_to_record=self._settings.serve_learn_from_requests,
        )

    def _limit(self, sources: Sequence[Source], field: str) -> None:
        problem = next(filter(None, map(excess_of, sources)), None)
        if len(sources) > (most := self._settings.serve_max_sources):
            problem = f"There are over {most} {field}. Send fewer, or raise serve_max_sources."
        if problem:
            raise Refusal(413, "too_large", problem, field)


def _limit_patterns(where: Mapping[str, Any]) -> None:
    """Each is tried on every document, while the index serves nobody else."""
    if sum(not {*"*?["}.isdisjoint(path) for path in _paths(where)) > _MOST_PATTERNS:
        message = f"`where` has over {_MOST_PATTERNS} paths with wildcards. Name folders or ids."
        raise Refusal(413, "too_large", message, "where")


def _paths(where: Mapping[str, Any]) -> Iterator[str]:
    def listed(name: str) -> list[Any]:
        return given if isinstance(given := where.get(name, []), list) else [given]

    yield from listed("path")
    for inner in (*listed("all"), *listed("not")):
        yield from _paths(inner)


def _text(turn: Turn | Item) -> str:
    return "\n".join(part.text for part in turn.content if part.type in _TEXT_PARTS and part.text)


def _messages(turns: Sequence[Turn | Item]) -> list[Message]:
    """The turns that hold text; tools have no say."""
    messages = []
    for turn in turns:
        if not (text := _text(turn)):
            continue
        if turn.role in ("system", "developer"):
            messages.append(Message("system", text))
        elif turn.role == "assistant":
            messages.append(Message("assistant", without_appendix(text)))
        elif turn.role == "user":
            messages.append(Message("user", open_webui.question_in(text)))
    return messages


def _require_plain_text(body: Answering, wanted: Format | None) -> None:
    """Ignoring these would give a program a reply that it cannot use."""
    if wanted and wanted.type != "text":
        name = "response_format" if isinstance(body, ChatBody) else "text.format"
        raise _unsupported(name, "Leave it out, and read the JSON in the reply's `tts_rag` field.")
    if body.tool_choice not in (None, "none", "auto"):
        raise _unsupported("tool_choice", "This model calls no tools. Leave it out.")


def _unsupported(name: str, fix: str) -> Refusal:
    return Refusal(400, "unsupported_parameter", f"`{name}` is not supported. {fix}", name)
