"""What two neighbouring statements seem to be to each other, before NLI is asked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tts_rag.audit.clashes.differences import denies, difference, rival_names
from tts_rag.audit.clashes.gists import Gist
from tts_rag.audit.clashes.neighbours import Pair
from tts_rag.audit.clashes.subjects import Subjects
from tts_rag.text.values.mentions import CODE, COUNT, DATE

# The least likeness for each.
_RELATED = 0.4
_WORTH_A_LOOK = 0.5
_SAME_VALUE = 0.55
_SAME_STATEMENT = 0.85
_ANNOUNCED = 0.55
_DENIED = 0.55
_REWORDED = 0.7
_LEAST_MEANING = 0.3
# What each takes off a likeness.
_WEAK_RIVAL = 0.12
_SWAPPED_WORD = 0.25


class Sort(Enum):
    SAME = auto()
    VALUE = auto()  # rival values
    CHANGE = auto()  # one gives the other's value, and a second that may have replaced it
    NAME = auto()
    WORDING = auto()  # a denial, or a swapped word


@dataclass(frozen=True, slots=True)
class Lead:
    one: int  # gists, by position
    other: int
    sort: Sort
    likeness: float
    values: tuple[str, str] | None = None
    swaps: tuple[tuple[str, str], ...] = ()  # all the rival values of the two statements

    @property
    def is_suspect(self) -> bool:
        return self.sort != Sort.SAME

    @property
    def agrees(self) -> bool:
        return self.sort == Sort.SAME and self.likeness >= _SAME_VALUE

    def both_ways(self) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        yield self.one, self.other, self.values or ()
        yield self.other, self.one, self.values[::-1] if self.values else ()


def find_leads(pairs: Iterable[Pair], gists: Sequence[Gist], subjects: Subjects) -> list[Lead]:
    close = [pair for pair in pairs if _is_close(*pair, gists, subjects)]
    subjects.read_words({number for pair in close for number in pair})
    return [lead for pair in close for lead in _leads(*pair, gists, subjects)]


def _is_close(one: int, other: int, gists: Sequence[Gist], subjects: Subjects) -> bool:
    """What can be told without embedding single words."""
    meaning = subjects.meaning(one, other)
    if subjects.is_paperwork(one) or subjects.is_paperwork(other):
        return False
    own, theirs = gists[one], gists[other]
    if not (own.mentions or theirs.mentions) and subjects.end_differently(one, other):
        return True
    if meaning < _LEAST_MEANING:
        return False
    found = difference(own, theirs)
    if found.apart or found.rivals or found.shared:
        return not found.apart
    opposed = denies(own.text) != denies(theirs.text)
    return meaning >= _REWORDED or opposed or bool(rival_names(own, theirs))


def _leads(one: int, other: int, gists: Sequence[Gist], subjects: Subjects) -> Iterator[Lead]:
    own, theirs = gists[one], gists[other]
    found = difference(own, theirs)
    names = None if found.rivals else rival_names(own, theirs)
    names = names if names and subjects.are_two_people(names) else None
    opposed = denies(own.text) != denies(theirs.text)
    likeness = subjects.likeness(one, other)
    if likeness < _RELATED or subjects.fill_one_form(one, other):
        return
    if subjects.are_two_occasions(one, other):
        return
    if found.rivals:
        likeness -= _SWAPPED_WORD * subjects.differ_by_a_word(one, other)
        swaps = tuple((own.wording(a), theirs.wording(b)) for a, b in found.rivals)
        for (a, b), values in zip(found.rivals, swaps, strict=True):
            # Any sentence may hold a date or a bare number, so a rival of that kind shows less.
            is_weak = a.kind in (DATE, CODE) or (
                a.kind == b.kind == COUNT and not subjects.count_the_same(one, a, other, b)
            )
            if (rest := likeness - _WEAK_RIVAL * is_weak) >= _WORTH_A_LOOK:
                yield Lead(one, other, Sort.VALUE, rest, values, swaps)
        return
    for a, b in found.shared:
        yield Lead(one, other, Sort.SAME, likeness, (own.wording(a), theirs.wording(b)))
    if likeness >= _ANNOUNCED:
        for a, b in found.changes:
            yield Lead(one, other, Sort.CHANGE, likeness, (own.wording(a), theirs.wording(b)))
    if names:
        yield Lead(one, other, Sort.NAME, likeness, names)
    elif (opposed and subjects.overlap(one, other) >= _DENIED) or (
        not (own.mentions or theirs.mentions) and subjects.end_differently(one, other)
    ):
        yield Lead(one, other, Sort.WORDING, likeness)
    elif likeness >= _SAME_STATEMENT and not (own.mentions and theirs.mentions):
        yield Lead(one, other, Sort.SAME, likeness)
