"""Reading an LLM's running text."""

from __future__ import annotations

import regex

from tts_rag.backends.llm.prompts import NO_ANSWER
from tts_rag.errors import LLMError
from tts_rag.llm.chat import Reply
from tts_rag.llm.replies import unreadable
from tts_rag.parts import Question
from tts_rag.text.sentences import Span, sentence_spans
from tts_rag.text.words import content_words, split_words

_DECLINES = regex.compile(rf"\A\W*(?i:no[ _]answer)\W*(?:\Z|\n)|\A\W*{NO_ANSWER}|{NO_ANSWER}\W*\Z")
# A line, or its start up to a full stop that the sentence splitter misses before a digit.
_LINE = regex.compile(r".+?(?:[。！？](?=\d)|$)", regex.M)
_BULLET = regex.compile(r"^[ \t]*[-*•][ \t]+", regex.M)
_NUMBERED = regex.compile(r"^[ \t]*\d{1,2}[.)][ \t]+", regex.M)
_LONGEST_FRAGMENT = 6  # words


def declines(text: str) -> bool:
    return bool(_DECLINES.search(text))


def without_echo(text: str, question: str) -> str:
    """Small models first repeat the question, which a judge may take for a supported claim."""
    asked = regex.escape(question.rstrip("?？ "))
    echo = rf"(?:\[\d+\]\s*)?(?:Question:\s*)?{asked} ?[?？][\s→]*"
    return regex.sub(rf"\A(?:{echo})?(?:Answer:\s*)?", "", text, flags=regex.I)


def read_prose(reply: Reply, question: Question) -> str | LLMError:
    """The reply's finished sentences; nothing if the model says that there is no answer."""
    text = without_echo(reply.text, question.text)
    if declines(text):
        return ""
    if reply.cut_off:
        finished = prose_spans(text, question.language)[:-1]
        text = text[: finished[-1][1]] if finished else ""
    return text or unreadable(reply, "an answer")


def without_bullets(text: str) -> str:
    if len(_NUMBERED.findall(text)) > 1:  # a single "1. " may be a German date
        text = _NUMBERED.sub("", text)
    return _BULLET.sub("", text)


def prose_spans(text: str, language: str) -> list[Span]:
    """The sentences of a reply. Models wrap no lines, so a line break ends one."""
    return [
        (line.start() + start, line.start() + end)
        for line in _LINE.finditer(text)
        for start, end in sentence_spans(line[0], language)
    ]


def stand_alone(question: Question, text: str, longest: int = _LONGEST_FRAGMENT) -> str:
    """Put the question before a short text, such as "1932", that names nothing of it."""
    if len(split_words(text)) > longest:
        return text
    asked = set(content_words(question.text, question.language))
    said = content_words(text, question.language)
    if asked.intersection(said) and len(split_words(text)) > 2:
        return text
    return f"{' '.join(question.text.split())} {text}"
