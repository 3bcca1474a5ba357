"""The sentences of a message, cut so that each question is one."""

from __future__ import annotations

from collections.abc import Iterator

import regex

from tts_rag.text.lexicon import lexicon
from tts_rag.text.sentences import QUESTION_MARKS, split_sentences
from tts_rag.text.words import SPACELESS, content_words, word_spans

# The sentence splitter takes the reply "No." for the abbreviation of "number".
_MISSED_END = regex.compile(r"(?<=\bNo\.)\s+(?=\p{Lu}\p{L}*\b)|(?<=[?؟])\s+|(?<=？)(?=\w)")
_SHORTEST_CLAUSE = 3  # words


def sentences_of(text: str, language: str) -> list[str]:
    sentences: list[str] = []
    for sentence in split_sentences(text, language):
        for piece in filter(None, _MISSED_END.split(sentence)):
            if sentences and _continues(piece, sentences[-1], language):
                sentences[-1] += " " * piece[0].isalnum() + piece
            else:
                sentences.append(piece)
    return sentences


def is_question(sentence: str) -> bool:
    return sentence.rstrip("!！ ").endswith(QUESTION_MARKS)


def clauses_of(question: str, language: str) -> Iterator[str]:
    """Cut "When does it open and how much is it?" in two, but not "When and where is it?"."""
    words = lexicon(language)
    start = 0
    for joint in words.conjunctions.finditer(question):
        first, rest = question[start : joint.start()].strip(", "), question[joint.end() :].lstrip()
        opening = words.question_words.match(rest)
        # "WHO" is a name. In Chinese and Japanese a question word opens no clause.
        if not opening or opening[0].isupper() or SPACELESS.match(rest):
            continue
        # In "Who decides what is paid and what is not?" the conjunction joins two inner clauses.
        if any(word.start() > 1 for word in words.question_words.finditer(first)):
            break
        if min(len(word_spans(first)), len(word_spans(rest))) >= _SHORTEST_CLAUSE:
            yield f"{first}?"
            start = len(question) - len(rest)
    yield question[start:]


def leans_on_earlier(question: str, language: str) -> bool:
    """ "How long is it?", "And for children?" and "How much?" mean nothing alone."""
    words = lexicon(language)
    question = question.lstrip("¿")
    if joint := words.conjunctions.match(question):
        question = question[joint.end() :].lstrip(", ")
        if not words.question_words.match(question):
            return True
    named = content_words(words.question_words.sub(" ", question), language)
    terse = len(named) <= 1 and len(word_spans(question)) <= _SHORTEST_CLAUSE
    return terse or not named or bool(words.pronouns.search(question))


def _continues(piece: str, before: str, language: str) -> bool:
    """A question mark may end a title or a quotation inside a sentence."""
    if not word_spans(piece):
        return True
    words = lexicon(language)
    opens = words.question_words.search(piece) or words.conjunctions.match(piece)
    marked = is_question(before.rstrip("\"”’'»)"))
    return marked and piece[0].islower() and before[0].isupper() and not opens
