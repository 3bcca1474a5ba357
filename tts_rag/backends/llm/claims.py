"""Claims as an LLM gives them: a JSON list of sentences, each with the words that answer."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable
from typing import Any

from tts_rag.backends.llm.fragments import stand_alone
from tts_rag.llm.chat import Reply
from tts_rag.llm.replies import read_object
from tts_rag.parts import Question, Statement
from tts_rag.scoring.table import Role
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language

Row = dict[str, Any]
_TOKENS_PER_CLAIM = 80


def claims_schema(settings: Settings) -> dict[str, Any]:
    claim = {
        "type": "object",
        "properties": {"claim": {"type": "string"}, "value": {"type": ["string", "null"]}},
        "required": ["claim", "value"],
        "additionalProperties": False,
    }
    claims = {"type": "array", "items": claim, "maxItems": settings.claims_per_draft}
    return {
        "type": "object",
        "properties": {"claims": claims},
        "required": ["claims"],
        "additionalProperties": False,
    }


def tokens_for_claims(settings: Settings) -> int:
    return max(settings.llm_max_tokens, _TOKENS_PER_CLAIM * settings.claims_per_draft)


def read_rows(reply: Reply) -> list[Row] | None:
    """The rows of a list of claims, or its finished ones if it was cut off. None: it is no list."""
    rows = read_object(reply).get("claims")
    if rows is None and reply.cut_off:
        finished = reply.text[: reply.text.rfind("}") + 1]
        rows = read_object(dataclasses.replace(reply, text=finished + "]}")).get("claims")
    return rows if isinstance(rows, list) and all(map(_is_claim, rows)) else None


def as_claims(rows: Iterable[Row], question: Question) -> list[Statement]:
    """Answers first. A claim without a value is background: it tests sources and is no answer."""
    claims: dict[tuple[str, str | None], Statement] = {}
    for row in rows:
        if text := " ".join(row["claim"].split()):
            value = _value(row["value"])
            text = stand_alone(question, text)
            language = detect_language(text, [question.language])
            role = Role.CONTEXT if value is None else Role.ANSWER
            claims.setdefault((text, value), Statement(text, language, role, value))
    return sorted(claims.values(), key=lambda claim: claim.role)


def _is_claim(row: Any) -> bool:
    return (
        isinstance(row, dict)
        and isinstance(row.get("claim"), str)
        and isinstance(row.get("value", ()), str | int | float | None)
    )


def _value(value: str | float | None) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    words = "" if value is None else " ".join(str(value).split()).rstrip(".。")
    plain = words.lower()
    if plain in ("yes", "no"):
        return plain
    return None if plain in ("", "null") else words
