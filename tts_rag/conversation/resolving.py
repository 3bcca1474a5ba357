"""From a conversation to the one question that it now asks."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence

from tts_rag.errors import InputError
from tts_rag.journal import Journal
from tts_rag.limits import checked_question
from tts_rag.llm import LLM, Message
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language
from tts_rag.text.words import content_words

_TURNS = 12
_LONGEST_TURN = 600  # characters


def last_turns(history: Iterable[Message]) -> list[Message]:
    """The end of a conversation, without system turns and empty ones."""
    turns: collections.deque[Message] = collections.deque(maxlen=_TURNS)
    for turn in history if isinstance(history, Iterable) else [history]:
        if not isinstance(turn, Message) or not isinstance(turn.content, str):
            raise InputError("`history` is not a list of turns. Give each as Message(role, text).")
        if turn.role in ("user", "assistant") and turn.content.strip():
            turns.append(turn)
    return [Message(t.role, checked_question(t.content.strip()[:_LONGEST_TURN])) for t in turns]


def resolve(
    question: str, turns: Sequence[Message], llm: LLM | None, settings: Settings, journal: Journal
) -> str:
    earlier = [turn.content for turn in turns if turn.role == "user"]
    if not earlier or len(content_words(question, detect_language(question))) > 1:
        return question
    topic = content_words(earlier[-1], detect_language(earlier[-1]))
    return f"{question.rstrip('?？')} {' '.join(topic)}?"
