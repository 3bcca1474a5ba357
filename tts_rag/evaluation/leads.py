"""Reading an answer as someone in a hurry does: what does it say first?

Matching is stricter here than in `measures`, since a first mention decides: "5%" is not "$5".
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

LONGEST_LEAD = 400  # characters
OPENING_QUOTE = "“"
_ENOUGH_WORDS = 0.7  # of a phrase, for a text to cover it

_DISPUTE_NOTICE = "The sources disagree."
_END_OF_CITED_SENTENCE = re.compile(r"\[\d+\] *(?![^.。\n])")
_VERDICT = re.compile(r"(yes|no)\s*(?![^,.:;!(–—])", re.IGNORECASE)
_SIGNS = str.maketrans({"%": " percent ", "$": " dollar "})
_SEPARATOR = re.compile(r"(?<=\d)(?:(?P<thousands>,)(?=\d{3})|\.(?=\d))")
_WORD = re.compile(r"[^\W_]+")
_LATIN = frozenset("abcdefghijklmnopqrstuvwxyz0123456789")


def lead(text: str) -> str:
    """The text up to the end of its first cited sentence."""
    text = text.removeprefix(_DISPUTE_NOTICE)
    end = _END_OF_CITED_SENTENCE.search(text)
    return text[: end.start() if end else None].strip()[:LONGEST_LEAD]


def yes_or_no(opening: str) -> str | None:
    """The word that a lead opens with, after any labels and before any quote."""
    rest = opening.split(OPENING_QUOTE)[0]
    while rest:
        if said := _VERDICT.match(rest):
            return said[1].lower()
        rest = rest.partition(": ")[2]
    return None


def leads_with(opening: str, answers: Sequence[str], rivals: Sequence[str]) -> bool:
    """Whether a lead gives one of the answers, and no rival before it."""
    given = [a for a in answers if mentions(opening, a) and _asserts_nothing_else(opening, a)]
    # "1973" is no rival of "1 January 1973".
    others = [rival for rival in rivals if not any(mentions(a, rival) for a in given)]
    own, other = _earliest(opening, given), _earliest(opening, others)
    return own is not None and (other is None or own < other)


def mentions(text: str, phrase: str) -> bool:
    return _earliest(text, [phrase]) is not None


def covers(text: str, phrase: str) -> bool:
    """Whether most of the phrase's words are in the text, in any order."""
    spelled, words = _spelling(text), _spelling(phrase).split()
    found = sum(_place(spelled, word) is not None for word in words)
    return found >= _ENOUGH_WORDS * len(words)


def _asserts_nothing_else(opening: str, answer: str) -> bool:
    """A wrong value is not rescued by a quote after it that happens to hold the right one."""
    if OPENING_QUOTE not in opening:
        return True
    asserted = opening[: opening.index(OPENING_QUOTE)]
    after_labels = next(filter(_spelling, reversed(asserted.split(": "))), None)
    return after_labels is None or mentions(asserted, answer) or covers(answer, after_labels)


def _earliest(text: str, phrases: Iterable[str]) -> int | None:
    spelled = _spelling(text)
    places = (_place(spelled, _spelling(phrase)) for phrase in phrases)
    return min((place for place in places if place is not None), default=None)


def _place(text: str, phrase: str) -> int | None:
    """The first match that cuts no number or Latin word. Both are already spelled alike."""
    start = text.find(phrase) if phrase else -1
    while start >= 0:
        end = start + len(phrase)
        edges = ((phrase[0], text[start - 1 : start]), (phrase[-1], text[end : end + 1]))
        if not any(inner.isascii() and outer in _LATIN for inner, outer in edges):
            return start
        start = text.find(phrase, start + 1)
    return None


def _spelling(text: str) -> str:
    """Bare words. Only those in ASCII keep spaces between them: other scripts may have none."""
    text = unicodedata.normalize("NFKD", re.sub(r"\[\d+\]", " ", text).casefold())
    # A decimal point becomes a letter, so that the number stays one word.
    text = _SEPARATOR.sub(lambda found: "" if found["thousands"] else "p", text.translate(_SIGNS))
    spelled = ""
    for word in _WORD.findall("".join(c for c in text if not unicodedata.combining(c))):
        apart = spelled and spelled[-1].isascii() and word[0].isascii()
        spelled += f" {word}" if apart else word
    return spelled
