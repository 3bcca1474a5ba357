"""What two neighbouring statements seem to be to each other, before NLI is asked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from tts_rag.evidence.clashes.differences import denies, difference, rival_names
from tts_rag.evidence.clashes.gists import Gist
from tts_rag.evidence.clashes.subjects import Subjects

# The least likeness for each.
_WORTH_A_LOOK = 0.48
_SAME_VALUE = 0.55
_SAME_STATEMENT = 0.82
_ANNOUNCED = 0.55
_DENIED = 0.55
_REWORDED = 0.7
_LEAST_MEANING = 0.35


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


def leads_of(one: int, other: int, gists: Sequence[Gist], subjects: Subjects) -> Iterator[Lead]:
    own, theirs = gists[one], gists[other]
    if subjects.is_paperwork(one) or subjects.is_paperwork(other):
        return
    found = difference(own, theirs)
    if found.apart or subjects.meaning(one, other) < _LEAST_MEANING:
        return
    names = None if found.rivals else rival_names(own, theirs)
    opposed = denies(own) != denies(theirs)
    if not (found.rivals or found.shared or names or opposed):
        if subjects.meaning(one, other) < _REWORDED:
            return
    likeness = subjects.likeness(one, other)
    if likeness < _WORTH_A_LOOK - 0.1 or subjects.fill_one_form(one, other):
        return
    if found.rivals:
        swaps = tuple((own.wording(a), theirs.wording(b)) for a, b in found.rivals)
        if likeness >= _WORTH_A_LOOK:
            yield from (Lead(one, other, Sort.VALUE, likeness, values, swaps) for values in swaps)
        return
    for a, b in found.shared:
        yield Lead(one, other, Sort.SAME, likeness, (own.wording(a), theirs.wording(b)))
    if likeness >= _ANNOUNCED:
        for a, b in found.changes:
            yield Lead(one, other, Sort.CHANGE, likeness, (own.wording(a), theirs.wording(b)))
    if names:
        if likeness >= _WORTH_A_LOOK:
            yield Lead(one, other, Sort.NAME, likeness, names)
    elif (opposed and likeness >= _DENIED) or (
        likeness >= _REWORDED and subjects.swap_a_word(one, other)
    ):
        yield Lead(one, other, Sort.WORDING, likeness)
    elif likeness >= _SAME_STATEMENT and not found.shared:
        yield Lead(one, other, Sort.SAME, likeness)
