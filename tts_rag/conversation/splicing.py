"""Completing a follow-up with words of the question before it, without an LLM or a grammar.

The result need not be good prose: it is for the search and the reader.
"""

from __future__ import annotations

from collections.abc import Sequence

import regex

from tts_rag.conversation.probe import SAME_WORD, Embed, Word, read_words
from tts_rag.text.words import SPACELESS

Languages = tuple[str, str]  # of the follow-up, and of the earlier question

_OF_A_KIND = 0.33  # cosine from which one word may take another's place
_ITS_LIKE = 0.52  # and that of a word which names no topic, as "children" that of "adult"
_CIRCUMSTANCES = ("In which year?", "At what time?", "In which place?")
_SAME_QUESTION = 0.8
_PERSONS = ("he", "him", "his", "she", "her")
_SHORT_ANSWER = regex.compile(r"([^\d:\[“]{2,60}?)(?:: “| \[\d)")


def with_subject(
    question: str, earlier: str, answer: str, languages: Languages, embed: Embed
) -> str:
    """ "When did it open?" after "Who built the Orla bridge?" is "When did Orla bridge open?"."""
    words, before = _read(question, earlier, languages, embed)
    meaningful = [word for word in before if word.meaningful] or before
    if not meaningful:
        return question
    topical = [word for word in before if word.topical] or meaningful
    # Without spaces, a name falls into pieces that each look like a common word.
    subject = _span(earlier, [meaningful[0], topical[-1]] if SPACELESS.search(earlier) else topical)
    if subject.casefold() in question.casefold():
        return question
    if pointer := next((word for word in words if word.pointing), None):
        named = _SHORT_ANSWER.match(answer)
        if named and _is_any([pointer], _PERSONS, embed) and _is_any(before, ["who"], embed):
            subject = named[1]
        return _replaced(question, pointer.start, pointer.end, subject)
    nearness = embed(_CIRCUMSTANCES) @ embed([question])[0]
    if not any(word.meaningful for word in words) or nearness.max() > _SAME_QUESTION:
        subject = _span(earlier, meaningful)  # "When?" asks about the deed, and not just the thing
    if SPACELESS.search(question):  # these languages name their topic first
        return f"{subject} {question}"
    return _replaced(question, words[-1].end, words[-1].end, subject)


def with_question(question: str, earlier: str, languages: Languages, embed: Embed) -> str:
    """ "And the museum?" after "When does the library open?" is "When does the museum open?"."""
    words, before = _read(question, earlier, languages, embed)
    new = [word for word in words if word.meaningful and not word.joining]
    if not new or not before:
        return with_subject(question, earlier, "", languages, embed)
    new = [word for word in new if word.topical] or new
    likeness = [max(float(word.vector @ other.vector) for other in new) for word in before]
    nearness = {
        at: near
        for at, (word, near) in enumerate(zip(before, likeness, strict=True))
        if word.topical or (word.meaningful and near > _ITS_LIKE)
    }
    first = last = max(nearness, key=nearness.__getitem__, default=0)
    if nearness.get(first, 0) < _OF_A_KIND:  # it narrows the question: keep its "in" or "for"
        at = next(at for at, word in enumerate(words) if word is new[0])
        lead = [word for word in words[:at][-1:] if not word.joining]
        return _replaced(earlier, before[-1].end, before[-1].end, _span(question, [*lead, *new]))

    def belongs(at: int) -> bool:
        """A name goes with its noun, and several new words replace as many old ones."""
        return at in nearness and (
            earlier[before[at].start].isupper() or last - first + 1 < len(new)
        )

    while belongs(first - 1):
        first -= 1
    while belongs(last + 1):
        last += 1
    return _replaced(earlier, before[first].start, before[last].end, _span(question, new))


def _read(
    question: str, earlier: str, languages: Languages, embed: Embed
) -> tuple[list[Word], list[Word]]:
    return read_words(question, languages[0], embed), read_words(earlier, languages[1], embed)


def _is_any(words: Sequence[Word], english: Sequence[str], embed: Embed) -> bool:
    vectors = embed(english)
    return any((vectors @ word.vector).max() > SAME_WORD for word in words)


def _span(text: str, words: Sequence[Word]) -> str:
    return text[words[0].start : words[-1].end]


def _replaced(text: str, start: int, end: int, words: str) -> str:
    gap = " " if start == end and not SPACELESS.match(words) else ""
    return text[:start] + gap + words + text[end:]
