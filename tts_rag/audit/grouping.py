"""Pairs of statements become disputes: one disagreement among five pages is one finding."""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from tts_rag.audit.sentences import Assertion, Link
from tts_rag.text.values.compare import compatible, read_value

_SURE_BRIDGE = 0.8  # likeness

Assertions = tuple[Assertion, ...]


@dataclass(frozen=True, slots=True)
class Dispute:
    sides: tuple[Assertions, ...]
    likeness: float | None = None  # of its closest clash; None if a question found it
    questions: tuple[str, ...] = ()
    confirmed: bool | None = None


def disputes_of(links: Sequence[Link]) -> list[Dispute]:
    contested = {
        assertion for link in links if not link.agrees for assertion in (link.one, link.other)
    }
    links = [link for link in links if link.one in contested or link.other in contested]
    assertions = dict.fromkeys(assertion for link in links for assertion in (link.one, link.other))
    camps, groups = DisjointSet(assertions), DisjointSet(assertions)
    likeness: dict[Assertion, float] = {}  # by the root of each group that holds a clash
    for link in sorted(links, key=lambda link: (not link.agrees, -link.likeness)):
        roots = {groups[link.one], groups[link.other]}
        # One doubtful clash must not fuse two disputes that each stand on surer ones.
        if len(roots & likeness.keys()) > 1 and link.likeness < _SURE_BRIDGE:
            continue
        groups.merge(link.one, link.other)
        if link.agrees:
            camps.merge(link.one, link.other)
        else:
            likeness[groups[link.one]] = max(likeness.pop(root, link.likeness) for root in roots)
    # "Raised from 120 to 150" seems to second both sides.
    seconded = Counter((groups[assertion], assertion.sentence) for assertion in assertions)
    members: dict[Assertion, dict[Assertion, list[Assertion]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for assertion in assertions:
        if assertion in contested or seconded[groups[assertion], assertion.sentence] == 1:
            members[groups[assertion]][camps[assertion]].append(assertion)
    disputes = (Dispute(tuple(_sides([*members[r].values()])), likeness[r]) for r in likeness)
    return [dispute for dispute in disputes if len(dispute.sides) > 1]


def merged(found: Sequence[Dispute], asked: Sequence[Dispute]) -> list[Dispute]:
    """A question's dispute that is already listed only adds its question."""
    disputes = list(found)
    for new in asked:
        for place, old in enumerate(disputes):
            shared = [any(_overlap(side, other) for other in old.sides) for side in new.sides]
            if sum(shared) > 1:
                more = (side for side, known in zip(new.sides, shared, strict=True) if not known)
                questions = tuple(dict.fromkeys(old.questions + new.questions))
                sides = *old.sides, *more
                disputes[place] = dataclasses.replace(old, sides=sides, questions=questions)
                break
        else:
            disputes.append(new)
    return disputes


def _sides(camps: Sequence[Sequence[Assertion]]) -> Iterator[Assertions]:
    """Camps that give one value are one side."""
    sides: list[list[Assertion]] = []
    for camp in camps:
        side = next((side for side in sides if _same_value(side[0], camp[0])), None)
        if side is None:
            sides.append(side := [])
        side += camp
    return map(tuple, sides)


def _same_value(one: Assertion, other: Assertion) -> bool:
    if not (one.value and other.value):
        return one.value == other.value and one.sentence.text == other.sentence.text
    own, theirs = (
        read_value(str(assertion.value), assertion.sentence.language) for assertion in (one, other)
    )
    return len(own.mentions) == len(theirs.mentions) and compatible(own, theirs)


def _overlap(one: Assertions, other: Assertions) -> bool:
    return any(
        a.sentence.source.id == b.sentence.source.id
        and a.sentence.quote.text == b.sentence.quote.text
        and (not (a.value and b.value) or _same_value(a, b))
        for a in one
        for b in other
    )
