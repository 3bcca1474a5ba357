"""Completing a follow-up with words of the question before it, without an LLM or a grammar.

The result need not be good prose: it is for the search and the reader.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import regex

from tts_rag.conversation.probe import SAME_WORD, Embed, Word, read_words
from tts_rag.conversation.wording import Kind, Wording
from tts_rag.text.words import SPACELESS

Languages = tuple[str, str]  # of the follow-up, and of the earlier question

_ALIKE = 0.45  # cosine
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
    meaningful = [word for word in words if word.meaningful and not word.joining]
    if not meaningful or not before:
        return with_subject(question, earlier, "", languages, embed)
    new = [word for word in meaningful if word.topical or _likeness(word, before) > SAME_WORD]
    new = new or meaningful
    asked = Wording(question, words, languages[0], embed)
    old = Wording(earlier, before, languages[1], embed)
    preposition = asked.preposition_of(new[0])
    replaced = _counterpart(new, asked, old)
    if preposition and replaced and (its_own := old.preposition_of(replaced[0])):
        new, replaced = [preposition, *new], [its_own, *replaced]
    if replaced:
        return _replaced(earlier, replaced[0].start, replaced[-1].end, _span(question, new))
    narrowing = _span(question, [preposition or new[0], new[-1]])
    if SPACELESS.search(earlier):
        return f"{narrowing} {earlier}"
    return _replaced(earlier, before[-1].end, before[-1].end, narrowing)


def _counterpart(new: Sequence[Word], asked: Wording, old: Wording) -> Sequence[Word]:
    """The earlier words whose place the new ones take, or none if they narrow the question."""

    def nearest(words: Iterable[Word]) -> Word | None:
        return max(words, key=lambda word: _likeness(word, new), default=None)

    candidates = [word for word in old.words if word.meaningful]
    repeated = nearest(word for word in candidates if _likeness(word, new) > SAME_WORD)
    if repeated and len(new) > 1:  # "And sick leave?" after "parental leave"
        again = max(new, key=lambda word: _likeness(word, [repeated]))
        start = old.words.index(repeated) - new.index(again)
        return [word for word in old.words[max(start, 0) : start + len(new)] if word.meaningful]
    kind = asked.kind_of(new[-1])
    if kind and (same := nearest(word for word in candidates if old.kind_of(word) == kind)):
        return old.name_around(same) if kind == Kind.NAME else [same]
    if preposition := asked.preposition_of(new[0]):
        after_it = (
            w for w in candidates if _likeness(preposition, [old.preposition_of(w)]) > SAME_WORD
        )
        same = nearest(word for word in after_it if not (kind and old.kind_of(word)))
        return old.phrase_around(same) if same else []
    if kind in (Kind.TIME, Kind.NUMBER, Kind.COUNTRY):
        return []
    things = [word for word in candidates if old.kind_of(word) in (None, Kind.NAME)]
    strangest = max(things or candidates, key=lambda word: word.strangeness, default=None)
    topical = [word for word in things if word.topical]
    # "Children" stands in for whatever word is most like it, even if that names no topic.
    subject = nearest(things if kind == Kind.PEOPLE else topical) or strangest
    if not subject:
        return []
    # A bus takes the place of the ferry in "the ferry fare", but lunch that of the whole phrase.
    alike = len(new) == 1 and _likeness(subject, new) > _ALIKE
    return old.name_around(subject) if alike else old.phrase_around(subject)


def _likeness(word: Word, others: Iterable[Word | None]) -> float:
    return max((float(word.vector @ other.vector) for other in others if other), default=0.0)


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
