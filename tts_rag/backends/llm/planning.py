"""What a message asks, as an LLM reads it. No source is in this prompt, so none can sway it."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import BaseModel, Field, ValidationError

from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.prompting import Prompter
from tts_rag.journal import Journal
from tts_rag.llm.chat import Message
from tts_rag.llm.quoting import inert_line, restored, source_block
from tts_rag.llm.replies import ask_one, read_object
from tts_rag.parts import Form, Question
from tts_rag.text.languages import base_language, detect_language

_Asks = Literal["value", "yes-no", "steps", "summary"]
_MOST_PARTS = 4
_TURNS_SHOWN = 6
_LONGEST = 2000  # characters


class _Part(BaseModel):
    query: str = Field(pattern=r"\S", max_length=_LONGEST)
    form: _Asks


class _Plan(BaseModel):
    language: str = ""
    question: str = ""
    parts: list[_Part] = Field(min_length=1)


def plan(prompter: Prompter, message: str, turns: Sequence[Message], journal: Journal) -> Question:
    conversation = "\n".join(f"{turn.role}: {turn.content}" for turn in turns[-_TURNS_SHOWN:])
    request = prompter.request(
        prompts.PLAN,
        journal,
        schema=prompts.plan_schema(list(get_args(_Asks)), _MOST_PARTS, bool(turns)),
        tokens=len(message) * bool(turns),
        conversation=f"{source_block(conversation)}\n" if turns else "",
        message=inert_line(message),
        field='"question", ' if turns else "",
        question=prompts.PLAN_FOLLOW_UP if turns else "",
    )
    reply = ask_one(prompter.llm, request, journal)
    with contextlib.suppress(ValidationError):
        return _question(_Plan.model_validate(read_object(reply)), message, bool(turns))
    journal.warn("The LLM's plan is unreadable, so the message was searched for as it stands.")
    return Question(message, detect_language(message))


def _question(planned: _Plan, message: str, is_follow_up: bool) -> Question:
    text = restored(planned.question.strip()) if is_follow_up else ""
    parts = {restored(part.query.strip()): part.form for part in planned.parts[:_MOST_PARTS]}
    forms = tuple(Form.VALUE if asks == "yes-no" else Form(asks) for asks in parts.values())
    code = base_language(planned.language)
    return Question(
        text or message,
        code if code.isascii() and code.isalpha() and len(code) <= 3 else detect_language(message),
        forms[0] if len(forms) == 1 else Form.COMPARISON,
        yes_no=list(parts.values()) == ["yes-no"],
        queries=tuple(parts),
        forms=forms,
    )
