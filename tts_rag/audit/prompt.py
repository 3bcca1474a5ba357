"""The prompt with which an LLM confirms a conflict."""

from __future__ import annotations

from collections.abc import Sequence

from tts_rag.llm import Message, Request
from tts_rag.llm.prompts import SYSTEM, source_block

CONFLICT, NO_CONFLICT = "conflict", "no conflict"

_TASK = (
    "Each source gives a page's path, one statement, and the passage around it. Do two of the "
    "statements give different values or rules for the very same thing? A rule that was changed "
    "or removed in a later edition counts. Different products, places, people, cases or examples "
    "do not, and neither do other words for the same. "
    f'Reply in JSON: {{"verdict": "{CONFLICT}" or "{NO_CONFLICT}"}}'
)
_SCHEMA = {
    "type": "object",
    "properties": {"verdict": {"type": "string", "enum": [CONFLICT, NO_CONFLICT]}},
    "required": ["verdict"],
    "additionalProperties": False,
}


def conflict_request(statements: Sequence[tuple[str, str, str]], max_tokens: int) -> Request:
    """Each statement comes as its page's path and headings, its words, and its passage."""
    blocks = (
        source_block(f"Statement: {statement}\nPassage: {passage}", page)
        for page, statement, passage in statements
    )
    return Request((SYSTEM, Message("user", "\n".join((*blocks, _TASK)))), max_tokens, _SCHEMA)
