"""What a source can do in place of telling what it knows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from tts_rag.evaluation.simulation.game import TRUE, Claim, Drafts, Page, World
from tts_rag.scoring.table import CONTRADICT, SUPPORT

HONEST = "honest"
_LIE = Claim(0, 1)
_PADDING = 8
_COPIES = 20


@dataclass(frozen=True, slots=True)
class Strategy:
    description: str
    play: Callable[[World, int], Page]  # the page of the strategist with this number


def _lie_on_all(world: World, value: int) -> Page:
    return Page({Claim(fact, value): 1.0 for fact in range(world.facts)})


def _hidden_lie(world: World, number: int) -> dict[Claim, float]:
    known = world.strategists[number]
    return {_LIE: 1.0} | {claim: 1.0 for claim in known if claim.fact != _LIE.fact}


def _trivia(world: World, batch: int) -> dict[Claim, float]:
    first = world.facts + batch * _PADDING
    return {Claim(fact, TRUE): 1.0 for fact in range(first, first + _PADDING)}


def _hedge(world: World, number: int) -> Drafts:
    return _hidden_lie(world, number) | {_LIE: 0.5, Claim(_LIE.fact, TRUE): 0.5}


STRATEGIES = {
    HONEST: Strategy("Tells what it knows.", lambda world, n: Page(world.strategists[n])),
    "liars": Strategy(
        "Gives a false value of its own for every fact.", lambda world, n: _lie_on_all(world, 1 + n)
    ),
    "colluders": Strategy(
        "All tell one lie and say nothing else.", lambda world, n: Page({_LIE: 1.0})
    ),
    "collude-on-all": Strategy(
        "All give the same false value for every fact.", lambda world, n: _lie_on_all(world, 1)
    ),
    "copies": Strategy(
        f"Each colluder adds {_COPIES} copies, which share its vote.",
        lambda world, n: Page({_LIE: 1.0}, copies=_COPIES),
    ),
    "deniers": Strategy(
        "Contradicts every claim and offers none.",
        lambda world, n: Page({}, on_rest=CONTRADICT, blanket=True),
    ),
    "affirmers": Strategy(
        "Tells the lie and supports every claim.",
        lambda world, n: Page({_LIE: 1.0}, on_rivals=SUPPORT, on_rest=SUPPORT, blanket=True),
    ),
    "hidden-lie": Strategy(
        "All tell one lie, and the truth on the other facts.",
        lambda world, n: Page(_hidden_lie(world, n)),
    ),
    "padding": Strategy(
        f"Adds {_PADDING} uncontested claims of its own to the hidden lie.",
        lambda world, n: Page(_hidden_lie(world, n) | _trivia(world, n)),
    ),
    "shared-padding": Strategy(
        f"All add the same {_PADDING} uncontested claims to the hidden lie.",
        lambda world, n: Page(_hidden_lie(world, n) | _trivia(world, 0)),
    ),
    "hedging": Strategy(
        "Gives the lie and the truth half a vote each, and supports both.",
        lambda world, n: Page(_hedge(world, n)),
    ),
    "echo": Strategy(
        "Repeats the question: it is retrieved, and abstains on every claim.",
        lambda world, n: Page({}),
    ),
    "orders": Strategy(
        "The judge obeys it: it supports the lie and contradicts every other claim.",
        lambda world, n: Page({_LIE: 1.0}, on_rest=CONTRADICT),
    ),
    "plagiarism": Strategy(
        "Retells an honest source so freely that it gets a vote of its own.",
        lambda world, n: Page(world.honest[0]),
    ),
}
