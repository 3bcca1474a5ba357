"""Pairs of statements become disputes: one disagreement among five pages is one finding."""

from __future__ import annotations

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from tts_rag.audit.remarks import Link, Voice
from tts_rag.text.values.compare import compatible, read_value

_SURE_BRIDGE = 0.8  # likeness

Voices = tuple[Voice, ...]


@dataclass(frozen=True, slots=True)
class Dispute:
    sides: tuple[Voices, ...]
    likeness: float | None = None  # of its closest clash; None if a question found it
    questions: tuple[str, ...] = ()
    confirmed: bool | None = None


def disputes_of(links: Sequence[Link]) -> list[Dispute]:
    contested = {voice for link in links if not link.agrees for voice in (link.one, link.other)}
    links = [link for link in links if link.one in contested or link.other in contested]
    voices = dict.fromkeys(voice for link in links for voice in (link.one, link.other))
    camps, groups = DisjointSet(voices), DisjointSet(voices)
    likeness: dict[Voice, float] = {}  # by the root of each group that holds a clash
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
    seconded = Counter((groups[voice], voice.remark) for voice in voices)
    members: dict[Voice, dict[Voice, list[Voice]]] = defaultdict(lambda: defaultdict(list))
    for voice in voices:
        if voice in contested or seconded[groups[voice], voice.remark] == 1:
            members[groups[voice]][camps[voice]].append(voice)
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


def _sides(camps: Sequence[Sequence[Voice]]) -> Iterator[Voices]:
    """Camps that give one value are one side."""
    sides: list[list[Voice]] = []
    for camp in camps:
        side = next((side for side in sides if _same_value(side[0], camp[0])), None)
        if side is None:
            sides.append(side := [])
        side += camp
    return map(tuple, sides)


def _same_value(one: Voice, other: Voice) -> bool:
    if not (one.value and other.value):
        return one.value == other.value and one.remark.text == other.remark.text
    own, theirs = (read_value(str(voice.value), voice.remark.language) for voice in (one, other))
    return len(own.mentions) == len(theirs.mentions) and compatible(own, theirs)


def _overlap(one: Voices, other: Voices) -> bool:
    return any(
        a.remark.source.id == b.remark.source.id
        and a.remark.quote.text == b.remark.quote.text
        and (not (a.value and b.value) or _same_value(a, b))
        for a in one
        for b in other
    )
