"""From a conversation to the one question that it now asks."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence

from tts_rag.conversation.probe import Embed, Lack, chances_of, read_words
from tts_rag.conversation.rewording import reworded
from tts_rag.conversation.splicing import with_question, with_subject
from tts_rag.errors import InputError
from tts_rag.journal import Journal
from tts_rag.limits import checked_question
from tts_rag.llm import LLM, Message
from tts_rag.models.toolkit import Toolkit
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import word_spans

_TURNS = 12
_LONGEST_TURN = 600  # characters
_LONGEST_FOLLOW_UP = 30  # words
_FOLLOWS_UP = 0.35
_MAY_FOLLOW_UP = 0.8  # a question less likely than this to stand alone is put to an LLM
_COURTESIES = ("Thank you!", "OK.", "Hello!", "Great, thanks.", "I see.")
_SAME_COURTESY = 0.75  # cosine


def last_turns(history: Iterable[Message]) -> list[Message]:
    """The end of a conversation, without system turns and empty ones."""
    turns: collections.deque[Message] = collections.deque(maxlen=_TURNS)
    for turn in history if isinstance(history, Iterable) else [history]:
        if not isinstance(turn, Message) or not isinstance(turn.content, str):
            raise InputError("`history` is not a list of turns. Give each as Message(role, text).")
        if turn.role in ("user", "assistant") and turn.content.strip():
            turns.append(turn)
    return [Message(turn.role, checked_question(_shortened(turn))) for turn in turns]


def _shortened(turn: Message) -> str:
    """A question usually ends its turn, and an answer begins it."""
    text = turn.content.strip()
    return text[-_LONGEST_TURN:] if turn.role == "user" else text[:_LONGEST_TURN]


def resolve(
    question: str, turns: Sequence[Message], llm: LLM | None, settings: Settings, journal: Journal
) -> str:
    """A question that stands alone is returned as it is, and costs no LLM call."""
    embed = Toolkit(settings).embed
    first = next((at for at, turn in enumerate(turns) if turn.role == "user"), None)
    if first is None:
        return question
    earlier, answer = turns[first].content, ""
    chances = _chances(question, earlier, embed)
    stands_alone = _lack(chances) == Lack.NOTHING
    if llm and chances[Lack.NOTHING] < _MAY_FOLLOW_UP:
        worded = reworded(question, turns, llm, settings, journal)
        if worded and (worded != question or stands_alone):
            return worded
    if stands_alone:
        return question
    for turn in turns[first + 1 :]:  # the last question may itself have been a follow-up
        if turn.role == "assistant":
            answer = turn.content
        elif not _is_courtesy(turn.content, embed):
            earlier, answer = _spliced(turn.content, earlier, answer, embed), ""
    return _spliced(question, earlier, answer, embed)


def _is_courtesy(text: str, embed: Embed) -> bool:
    """A word of thanks between two questions changes no subject."""
    return bool((embed(_COURTESIES) @ embed([text])[0]).max() > _SAME_COURTESY)


def _last_with_a_subject(text: str, embed: Embed) -> str:
    """Of a turn's sentences, the one that a follow-up refers to."""
    language = detect_language(text)
    sentences = reversed(split_sentences(text, language))
    named = (s for s in sentences if any(word.topical for word in read_words(s, language, embed)))
    return next(named, text)


def _spliced(question: str, earlier: str, answer: str, embed: Embed) -> str:
    lack = _lack(_chances(question, earlier, embed))
    if lack == Lack.NOTHING:
        return question
    earlier = _last_with_a_subject(earlier, embed)
    languages = _language(question, earlier), detect_language(earlier)
    if lack == Lack.QUESTION:
        return with_question(question, earlier, languages, embed)
    return with_subject(question, earlier, answer, languages, embed)


def _lack(chances: dict[Lack, float]) -> Lack:
    """In doubt a question has its subject: to add a wrong one does more harm than to add none."""
    if chances[Lack.NOTHING] >= _FOLLOWS_UP > chances[Lack.QUESTION]:
        return Lack.NOTHING
    return max(Lack.QUESTION, Lack.SUBJECT, key=chances.__getitem__)


def _chances(question: str, earlier: str, embed: Embed) -> dict[Lack, float]:
    if not 0 < len(word_spans(question)) <= _LONGEST_FOLLOW_UP:
        return {lack: float(lack == Lack.NOTHING) for lack in Lack}
    return chances_of(question, _language(question, earlier), embed)


def _language(question: str, earlier: str) -> str:
    return detect_language(question, likely=[detect_language(earlier)])
