"""Pairs of statements become disputes: one disagreement among five pages is one finding."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from tts_rag.audit.clashes import Match, Remark
from tts_rag.text.values.mentions import find_mentions
from tts_rag.text.words import fold

Node = tuple[int, str | None]  # a remark, and which of its values is meant

_SURE_BRIDGE = 0.8  # likeness


@dataclass(frozen=True, slots=True)
class Voice:
    remark: Remark
    value: str | None


@dataclass(frozen=True, slots=True)
class Dispute:
    sides: tuple[tuple[Voice, ...], ...]
    questions: tuple[str, ...] = ()


def disputes_of(remarks: Sequence[Remark], matches: Sequence[Match]) -> list[Dispute]:
    links: dict[Node, dict[Node, bool]] = defaultdict(dict)  # to each neighbour: whether it agrees
    contested = {node for match in matches if not match.agrees for node in _nodes(match)}
    relevant = [match for match in matches if not contested.isdisjoint(_nodes(match))]
    for match in _without_weak_bridges(relevant):
        one, other = _nodes(match)
        links[one][other] = links[other][one] = match.agrees
    disputes = []
    seen: set[Node] = set()
    for start in links:
        if start not in seen:
            camps = _walk(start, links)
            seen.update(camps)
            # "Raised from 120 to 150" seems to second both sides.
            voices = Counter(remark for remark, _ in camps)
            clear = {n: camp for n, camp in camps.items() if n in contested or voices[n[0]] == 1}
            if len(sides := _sides(remarks, clear)) > 1:
                disputes.append(Dispute(sides))
    return disputes


def merged(found: Sequence[Dispute], asked: Sequence[Dispute]) -> list[Dispute]:
    """A question's dispute that is already listed only adds its question."""
    disputes = list(found)
    for new in asked:
        for place, old in enumerate(disputes):
            shared = [any(_overlap(side, other) for other in old.sides) for side in new.sides]
            if sum(shared) > 1:
                more = (side for side, known in zip(new.sides, shared, strict=True) if not known)
                questions = tuple(dict.fromkeys(old.questions + new.questions))
                disputes[place] = Dispute((*old.sides, *more), questions)
                break
        else:
            disputes.append(new)
    return disputes


def _nodes(match: Match) -> tuple[Node, Node]:
    own, theirs = match.values or (None, None)
    return (match.one, own), (match.other, theirs)


def _without_weak_bridges(matches: Sequence[Match]) -> Iterator[Match]:
    """One doubtful clash must not fuse two disputes that each stand on surer ones."""
    groups = DisjointSet({node for match in matches for node in _nodes(match)})
    disputed: set[Node] = set()  # the roots of the groups that hold a clash
    for match in sorted(matches, key=lambda match: (not match.agrees, -match.likeness)):
        one, other = (groups[node] for node in _nodes(match))
        if one != other and {one, other} <= disputed and match.likeness < _SURE_BRIDGE:
            continue
        groups.merge(one, other)
        if not match.agrees:
            disputed.add(groups[one])
        yield match


def _walk(start: Node, links: dict[Node, dict[Node, bool]]) -> dict[Node, bool]:
    """All that is linked to a statement, and whether each is in its camp."""
    camps, queue = {start: True}, [start]
    for node in queue:
        for other, agrees in links[node].items():
            if other not in camps:
                camps[other] = camps[node] == agrees
                queue.append(other)
    return camps


def _sides(remarks: Sequence[Remark], camps: dict[Node, bool]) -> tuple[tuple[Voice, ...], ...]:
    sides: dict[object, list[Voice]] = {}
    for (remark, value), camp in sorted(camps.items(), key=lambda item: item[0][0]):
        voice = Voice(remarks[remark], value)
        alike = (key for key, side in sides.items() if _same_value(side[0], voice))
        sides.setdefault(camp if value is None else next(alike, voice), []).append(voice)
    return tuple(map(tuple, sides.values()))


def _same_value(one: Voice, other: Voice) -> bool:
    own, theirs = (find_mentions(v.value or "", v.remark.language) for v in (one, other))
    if own and theirs:
        return any(mention.equals(rival) for mention in own for rival in theirs)
    return fold(one.value or "") == fold(other.value or "")


def _overlap(one: Sequence[Voice], other: Sequence[Voice]) -> bool:
    return any(
        a.remark.source.id == b.remark.source.id
        and (
            a.remark.quote.text in b.remark.quote.text or b.remark.quote.text in a.remark.quote.text
        )
        and (not (a.value and b.value) or _same_value(a, b))
        for a in one
        for b in other
    )
