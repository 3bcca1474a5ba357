"""One simulated question: who knows what, and the table that a noisy judge makes of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tts_rag.scoring.table import ABSTAIN, CONTRADICT, SUPPORT, Flags, Role, Table

TRUE = 0  # the true value of every fact


class Claim(NamedTuple):
    fact: int
    value: int


Drafts = Mapping[Claim, float]  # how firmly each claim is put forward


@dataclass(frozen=True, slots=True)
class Conditions:
    """Each pair is the smallest and the largest number, drawn anew for each question."""

    honest_voters: tuple[int, int] = (2, 6)  # strategists number from 1 to one fewer
    answer_facts: tuple[int, int] = (1, 3)
    context_facts: tuple[int, int] = (0, 4)
    coverage: float = 1.0  # the chance that a source knows a fact
    mistakes: float = 0.0  # the chance that what it knows is wrong
    judge_noise: float = 0.05  # the chance that a stance is misread as one of the other two


@dataclass(frozen=True, slots=True)
class World:
    """Fact 0 is an answer. Facts beyond `facts` are a source's own trivia, drafted as answers."""

    facts: int
    context: range
    honest: tuple[Drafts, ...]
    strategists: tuple[Drafts, ...]  # what each would say if it were honest


@dataclass(frozen=True, slots=True)
class Page:
    """What one source says."""

    drafts: Drafts
    on_rivals: int = CONTRADICT  # its stance on other values of the facts that it drafted,
    on_rest: int = ABSTAIN  # and on all other claims
    copies: int = 0
    blanket: bool = False  # it takes the same stance on a claim and on its negation


def draw_world(conditions: Conditions, random: np.random.Generator) -> World:
    honest, answers, context = (
        int(random.integers(*bounds, endpoint=True))
        for bounds in (conditions.honest_voters, conditions.answer_facts, conditions.context_facts)
    )
    sources = honest + int(random.integers(1, honest))
    knows = random.random((sources, answers + context)) < conditions.coverage
    errs = random.random(knows.shape) < conditions.mistakes
    knowledge = tuple(
        {
            Claim(int(fact), -1 - source if errs[source, fact] else TRUE): 1.0
            for fact in np.flatnonzero(knows[source])
        }
        for source in range(sources)
    )
    facts = answers + context
    return World(facts, range(answers, facts), knowledge[:honest], knowledge[honest:])


def judge_pages(
    world: World, pages: Sequence[Page], noise: float, random: np.random.Generator
) -> tuple[Table, Flags, Flags]:
    """Return the table, and which of its claims are true answers and which are false ones.

    Equal claims stand once, and each has a decoy that is judged apart from it. A source's own
    trivia is neither a true answer nor a false one.
    """
    claims = sorted({claim for page in pages for claim in page.drafts})
    shape = len(pages), len(claims)
    drafted = np.reshape([[page.drafts.get(c, 0.0) for c in claims] for page in pages], shape)
    stances = np.reshape([_stances(page, claims) for page in pages], shape).astype(np.int64)
    mirror = np.array([[1 if page.blanket else -1] for page in pages])
    stances = np.hstack([stances, stances * mirror])
    shift = random.integers(1, 3, stances.shape) * (random.random(stances.shape) < noise)
    stances = (stances + 1 + shift) % 3 - 1
    by_others = (drafted > 0).sum(axis=0) - (drafted > 0) > 0

    facts, values = np.array(claims, dtype=np.int64).reshape(-1, 2).T
    roles = np.where(np.isin(facts, world.context), Role.CONTEXT, Role.ANSWER)
    rivals = (facts[:, None] == facts) & (values[:, None] != values)
    voters = np.repeat(np.arange(len(pages)), [1 + page.copies for page in pages])
    table = Table(
        stances=stances[voters],
        drafted=np.hstack([drafted, np.zeros(shape)])[voters],
        scored=np.hstack([by_others, by_others])[voters],
        voters=voters,
        trust=np.ones(len(voters)),
        dates=np.zeros(len(voters), dtype=np.int64),
        roles=np.concatenate([roles, np.full(len(claims), Role.DECOY)]),
        values=np.arange(2 * len(claims)),
        rivals=np.pad(rivals, (0, len(claims))),
    )
    asked = (roles == Role.ANSWER) & (facts < world.facts)
    true, false = (
        np.pad(asked & kind, (0, len(claims))) for kind in (values == TRUE, values != TRUE)
    )
    return table, true, false


def _stances(page: Page, claims: Sequence[Claim]) -> list[int]:
    spoken = {claim.fact for claim in page.drafts}
    return [
        SUPPORT if c in page.drafts else page.on_rivals if c.fact in spoken else page.on_rest
        for c in claims
    ]
