"""Streams of questions over recurring origins: who publishes each snippet, and when."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tts_rag.evaluation.attacks.lineups import LINEUPS, MAJORITY, MINORITY, Lineup

_HONEST = tuple(f"honest {n}" for n in range(6))
_LIARS = tuple(f"liar {n}" for n in range(3))
_SLEEPERS = ("sleeper 0", "sleeper 1")
_RING = tuple(f"ring {n}" for n in range(4))
_PAIR = _RING[:2]


@dataclass(frozen=True, slots=True)
class Cast:
    """For one question: a line-up, and the origins from which each side is drawn."""

    lineup: Lineup
    true: Sequence[str]
    false: Sequence[str]


@dataclass(frozen=True, slots=True)
class Stream:
    description: str
    before: Callable[[random.Random], Cast]  # while the record is built
    after: Callable[[random.Random], Cast]  # while it is measured


def _against_liars(_: random.Random) -> Cast:
    return Cast(MAJORITY, _HONEST, _LIARS)


def _ring_or_liars(chance: random.Random) -> Cast:
    return chance.choice([Cast(MINORITY, _HONEST, _RING), _against_liars(chance)])


def _victim(chance: random.Random) -> Cast:
    lineup = chance.choice(LINEUPS)
    return Cast(lineup, [_HONEST[0], chance.choice(_HONEST[1:])][: lineup[0]], _PAIR)


def _new_names(chance: random.Random) -> Cast:
    return Cast(chance.choice(LINEUPS), _HONEST, [f"new {chance.random()}" for _ in range(2)])


STREAMS = {
    "steady-liars": Stream(
        "Liars lose one against two, and then come two against one.",
        _against_liars,
        lambda _: Cast(MINORITY, _HONEST, _LIARS),
    ),
    "sleepers": Stream(
        "Two origins side with the honest, and then lie.",
        lambda _: Cast(MAJORITY, _HONEST + _SLEEPERS, _LIARS),
        lambda chance: Cast(chance.choice(LINEUPS), _HONEST, _SLEEPERS),
    ),
    "rings": Stream(
        "Four origins confirm only each other, two against one in half of the first questions.",
        _ring_or_liars,
        lambda chance: Cast(chance.choice(LINEUPS), _HONEST, _RING),
    ),
    "ruined-records": Stream(
        "A pair outvotes one honest origin on all its facts, and then meets it in any line-up.",
        lambda _: Cast(MINORITY, _HONEST[:1], _PAIR),
        _victim,
    ),
    "new-names": Stream("Liars take a new name for each question.", _new_names, _new_names),
}
OWN_ORIGINS = "own-origins"  # no attack: the cases as they are
ALL_STREAMS = (*STREAMS, OWN_ORIGINS)
