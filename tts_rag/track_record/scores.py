"""Each origin's peer score over all its facts, and the weight that its vote has for it.

Take each side of a fact as a claim that its backers support and their rivals contradict. For two
origins that agree on a of the n facts on which they met, `scoring.peer`'s closed form is then
(2a - n) / (2n - 1). Here the divisor is n + 2, so that one meeting says little and a thousand say
hardly more than twenty: an origin is judged by how many peers bear it out, not by the loudest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tts_rag.records import Source
from tts_rag.scoring.table import Flags, Floats, Integers
from tts_rag.track_record.store import Feedback, History, storable

RIGHT, WRONG, OUT_OF_DATE = LABELS = "right", "wrong", "out of date"

_PRIOR = 2  # meetings
_SHARPNESS = 4.0  # as within one question
_REWEIGHTINGS = 8
_ESTABLISHED = 3  # facts, before an origin counts as a peer
_FEWEST_OPPONENTS = 3  # to a record, a pair that lies looks just like a pair that is right
_MARKED = 0.25  # what is left of the vote of a page that is marked wrong or out of date
_MOST_DOUBLINGS = 6


@dataclass(frozen=True, slots=True)
class Standing:
    origin: str
    weight: float  # of its vote: never over 1, so good conduct buys nothing to spend on a lie
    score: float | None  # from -1 to 1; None: it has met no established peer
    facts: int
    outvoted: int
    feedback: tuple[Feedback, ...]

    @property
    def summary(self) -> str:
        marks = Counter(each.label for each in self.feedback)
        parts = [f"outvoted on {self.outvoted} of {_count(self.facts, 'earlier fact')}"]
        parts = parts if self.facts else []
        parts += [f"{_count(n, 'source')} marked {label}" for label, n in marks.items()]
        return ", ".join(parts) or "no record"


class Scores:
    def __init__(self, history: History) -> None:
        self._feedback: dict[str, list[Feedback]] = {}
        for each in history.feedback:
            self._feedback.setdefault(each.origin, []).append(each)
        sides: dict[int, set[int]] = {}
        for entry in history.entries:
            sides.setdefault(entry.fact, set()).add(entry.side)
        entries = [entry for entry in history.entries if len(sides[entry.fact]) > 1]
        self.origins = sorted({entry.origin for entry in entries} | set(self._feedback))
        self._rows = {origin: row for row, origin in enumerate(self.origins)}
        # One item for each entry:
        self._origin = np.array([self._rows[entry.origin] for entry in entries], dtype=np.int64)
        self._fact = _numbered([entry.fact for entry in entries])
        self._side = _numbered([(entry.fact, entry.side) for entry in entries])
        self._trust = np.array([entry.trust for entry in entries], dtype=float)
        self._fresh = 0.5 ** np.array([entry.age for entry in entries], dtype=float)

    def standing(self, origin: str) -> Standing:
        if (row := self._rows.get(storable(origin))) is None:
            return Standing(origin, 1.0, None, 0, 0, ())
        score, own = self._judged[0][row], self._origin == row
        return Standing(
            origin,
            float(self._weights[row]),
            None if np.isnan(score) else round(float(score), 4) + 0.0,
            int(own.sum()),
            int(self._outvoted[own].sum()),
            tuple(self._feedback.get(self.origins[row], ())),
        )

    def weight(self, source: Source) -> float:
        """A source that the user has given a trust keeps just that."""
        if source.trust != 1:
            return 1.0
        standing = self.standing(str(source.origin))
        names = storable(source.id), storable(standing.origin)
        latest = [each for each in standing.feedback if each.source_id in names][-1:]
        marked = sum(0.5**each.age for each in latest if each.label != RIGHT)
        return float(standing.weight * _MARKED**marked)

    def peers(self, origin: str) -> dict[str, tuple[int, int]]:
        """Return on how many facts it agreed and disagreed with each other origin."""
        own = self._origin == self._rows[origin]
        agreed = np.isin(self._side, self._side[own])
        met = np.isin(self._fact, self._fact[own]) & ~own
        yes, no = (Counter(self._origin[met & each].tolist()) for each in (agreed, ~agreed))
        return {self.origins[row]: (yes[row], no[row]) for row, _ in (yes + no).most_common()}

    @cached_property
    def _judged(self) -> tuple[Floats, Flags]:
        """Return each origin's score, and whether enough reputable peers oppose it."""
        met, agreed = self._together(self._fact), self._together(self._side)
        own, peer = met.nonzero()
        own, peer = own[own != peer], peer[own != peer]
        size = len(self.origins)
        if not len(own):
            return np.full(size, np.nan), np.zeros(size, dtype=bool)
        meetings = met[own, peer]
        known = meetings / (meetings + _PRIOR)
        pair_scores = (2 * agreed[own, peer] - meetings) / (meetings + _PRIOR)

        trust = self._sum(self._trust * self._fresh) / np.maximum(self._experience, 1e-9)
        voices = trust * self._doubled
        # By the user's trust, or by more than one click: it needs no record of its own.
        vouched = (trust > 1.001) | (voices >= _FEWEST_OPPONENTS)
        voices *= vouched | (self._sum(np.ones_like(self._fresh)) >= _ESTABLISHED)
        scores = np.zeros(size)
        for _ in range(_REWEIGHTINGS):
            say = (voices * np.exp(_SHARPNESS * np.minimum(scores, 0) * ~vouched))[peer]
            total = np.bincount(own, known * say, size)
            scores = np.bincount(own, pair_scores * say, size) / np.where(total > 0, total, 1)
        reputable = voices * (vouched | (scores > self._margins))
        opponents = np.bincount(own, (pair_scores < 0) * reputable[peer], size)
        return np.where(total > 0, scores, np.nan), np.round(opponents, 1) >= _FEWEST_OPPONENTS

    @cached_property
    def _weights(self) -> Floats:
        scores, opposed = self._judged
        at_best = np.nan_to_num(scores) + self._margins
        earned = np.exp(2 * _SHARPNESS * np.minimum(at_best, 0) * opposed)
        return np.asarray(np.minimum(earned * self._doubled, 1))

    @cached_property
    def _margins(self) -> Floats:
        """A standard error. Sources are misread, and among many origins some are lucky."""
        return np.asarray(1 / np.sqrt(np.maximum(self._experience, 1e-9)))

    @cached_property
    def _doubled(self) -> Floats:
        """Each source marked right doubles its origin's say, and each marked wrong halves it."""
        signs = {RIGHT: 1, WRONG: -1}
        net = [
            sum(signs.get(each.label, 0) * 0.5**each.age for each in self._feedback.get(origin, ()))
            for origin in self.origins
        ]
        return np.asarray(2.0 ** np.clip(net, -_MOST_DOUBLINGS, _MOST_DOUBLINGS))

    @cached_property
    def _experience(self) -> Floats:
        return self._sum(self._fresh)

    @cached_property
    def _outvoted(self) -> Flags:
        """By today's weights."""
        return self._lost(np.where(self._trust == 1, self._weights[self._origin], self._trust))

    def _lost(self, votes: Floats) -> Flags:
        """For each entry: another side of its fact has more of these votes."""
        own = np.bincount(self._side, votes)[self._side]
        best = np.zeros(len(own))
        np.maximum.at(best, self._fact, own)
        return np.asarray(own < best[self._fact])

    def _sum(self, of_entries: Floats) -> Floats:
        return np.bincount(self._origin, of_entries, len(self.origins)).astype(float)

    def _together(self, groups: Integers) -> csr_array:
        """Return (origins, origins): how many groups the two share, an old one counting less."""
        shape = len(self.origins), len(groups)
        members = csr_array((np.sqrt(self._fresh), (self._origin, groups)), shape)
        return members @ members.T


class WinRates(Scores):
    """The baseline of the attack suite: how often an origin's side had the most plain votes."""

    @cached_property
    def _judged(self) -> tuple[Floats, Flags]:
        lost = self._sum(self._lost(self._trust) * self._fresh)
        return 1 - 2 * lost / np.maximum(self._experience, 1e-9), lost > 0


def _numbered(keys: Sequence[object]) -> Integers:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
