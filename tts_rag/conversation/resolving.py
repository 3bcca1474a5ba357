"""From a conversation to the one question that it now asks."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence

from tts_rag.conversation.probe import Lack, chances_of
from tts_rag.conversation.rewording import reworded
from tts_rag.conversation.splicing import with_question, with_subject
from tts_rag.errors import InputError
from tts_rag.evidence.embedded.toolkit import Toolkit
from tts_rag.evidence.likeness import Embed
from tts_rag.journal import Journal
from tts_rag.limits import checked_question
from tts_rag.llm import LLM, Message
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language
from tts_rag.text.words import word_spans

_TURNS = 12
_LONGEST_TURN = 600  # characters
_LONGEST_FOLLOW_UP = 30  # words
# The chance that a question stands alone, under which it is spliced, or put to an LLM.
_FOLLOWS_UP = 0.35
_MAY_FOLLOW_UP = 0.8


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
    """A question that stands alone is returned as it is, and costs no LLM call."""
    embed = Toolkit(settings).embed
    first = next((at for at, turn in enumerate(turns) if turn.role == "user"), None)
    if first is None:
        return question
    earlier, answer = turns[first].content, ""
    alone = _chances(question, earlier, embed)[Lack.NOTHING]
    if llm and alone < _MAY_FOLLOW_UP:
        worded = reworded(question, turns, llm, settings, journal)
        if worded and (worded != question or alone >= _FOLLOWS_UP):
            return worded
    if alone >= _FOLLOWS_UP:
        return question
    for turn in turns[first + 1 :]:  # the last question may itself have been a follow-up
        if turn.role == "assistant":
            answer = turn.content
        elif _asks(turn.content):
            earlier, answer = _spliced(turn.content, earlier, answer, embed), ""
    return _spliced(question, earlier, answer, embed)


def _asks(text: str) -> bool:
    """A word of thanks between two questions changes no subject."""
    return len(word_spans(text)) > 3 or not text.endswith(("!", "！", ".", "。"))


def _spliced(question: str, earlier: str, answer: str, embed: Embed) -> str:
    chances = _chances(question, earlier, embed)
    if chances[Lack.NOTHING] >= _FOLLOWS_UP:
        return question
    languages = _language(question, earlier), detect_language(earlier)
    if chances[Lack.QUESTION] > chances[Lack.SUBJECT]:
        return with_question(question, earlier, languages, embed)
    return with_subject(question, earlier, answer, languages, embed)


def _chances(question: str, earlier: str, embed: Embed) -> dict[Lack, float]:
    if not 0 < len(word_spans(question)) <= _LONGEST_FOLLOW_UP:
        return {Lack.NOTHING: 1.0}
    return chances_of(question, _language(question, earlier), embed)


def _language(question: str, earlier: str) -> str:
    return detect_language(question, likely=[detect_language(earlier)])
