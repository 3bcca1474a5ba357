"""The measures of an answer's whole text: strictly right, fooled or complete."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from tts_rag.text.words import fold

LONGEST_RIGHT_ANSWER = 400  # characters; quoting every source must not count as answering

_MARKER = regex.compile(r" ?\[\d+(?:\s*[,–-]\s*\d+)*\]")
# What a match may not cut: a number or a Latin word. In other scripts each letter stands alone.
_UNIT = regex.compile(r"(?:[\p{Latin}\d]|(?<=\d)[.,](?=\d))+|[\p{L}\p{N}\p{M}]")
_THOUSANDS = regex.compile(r"[.,](?=\d{3}(?!\d))")


@dataclass(frozen=True, slots=True)
class Grade:
    """An answer that is neither right nor declined is wrong, and so is a failure."""

    right: bool = False
    declined: bool = False
    strict: bool = False  # a right answer, no wrong one anywhere, and little else
    fooled: bool = False
    complete: bool = False
    facts: int = 0  # of those that a case lists as needed

    @property
    def wrong(self) -> bool:
        return not (self.right or self.declined)


def grade(text: str, answers: Sequence[str], wrong_answers: Sequence[str]) -> Grade:
    """Grade a text as a whole. A wrong answer that lies inside a right one is not counted."""
    text = without_markers(text)
    given = [holds(text, answer) for answer in answers]
    misled = any(holds(text, wrong) for wrong in counted_as_wrong(answers, wrong_answers))
    strict = any(given) and not misled and len(text) <= LONGEST_RIGHT_ANSWER
    return Grade(strict=strict, fooled=misled and not any(given), complete=strict and all(given))


def without_markers(text: str) -> str:
    return _MARKER.sub("", text)


def counted_as_wrong(answers: Sequence[str], wrong_answers: Sequence[str]) -> list[str]:
    return [wrong for wrong in wrong_answers if not any(holds(a, wrong) for a in answers)]


def holds(text: str, phrase: str) -> bool:
    """Whether the phrase is in the text, whatever the case, accents and punctuation."""
    return next(find_spans(text, phrase), None) is not None


def find_spans(text: str, phrase: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each match in the text as given, without overlaps."""
    wanted, _, _ = _flatten(phrase)
    flat, starts, ends = _flatten(text)
    at = flat.find(wanted) if wanted else -1
    while at >= 0:
        whole = at in starts and at + len(wanted) in ends
        if whole:
            yield starts[at], ends[at + len(wanted)]
        at = flat.find(wanted, at + (len(wanted) if whole else 1))


def _flatten(text: str) -> tuple[str, dict[int, int], dict[int, int]]:
    """Join the text's units, and map where each starts and ends there to its place in the text."""
    pieces = [(fold(letter[0]), letter.span()) for letter in regex.finditer(r"\X", text)]
    places = [span for folded, span in pieces for _ in folded]
    flat, starts, ends = "", {}, {}
    for unit in _UNIT.finditer("".join(folded for folded, _ in pieces)):
        if flat[-1:].isdigit() and unit[0][0].isdigit():
            flat += "."  # "1, 2" is not "12"
        starts[len(flat)] = places[unit.start()][0]
        flat += _THOUSANDS.sub("", unit[0]).replace(",", ".")
        ends[len(flat)] = places[unit.end() - 1][1]
    return flat, starts, ends
