"""Answers such as "1932" or "Yes.", which mean nothing without their question."""

from __future__ import annotations

from tts_rag.parts import Question
from tts_rag.text.words import content_words, split_words

_LONGEST_FRAGMENT = 6  # words


def stand_alone(question: Question, text: str, longest: int = _LONGEST_FRAGMENT) -> str:
    """Put the question before a short text that names nothing of it."""
    if len(split_words(text)) > longest:
        return text
    asked = set(content_words(question.text, question.language))
    said = content_words(text, question.language)
    if asked.intersection(said) and len(split_words(text)) > 2:
        return text
    return f"{' '.join(question.text.split())} {text}"
