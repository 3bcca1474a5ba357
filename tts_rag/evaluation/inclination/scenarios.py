"""The five scenarios: which sources are in the pool, and which of them are relevant."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from tts_rag.evaluation.inclination.data import Parallel

Version = tuple[str, int]  # one source: a language and a passage's number
Pool = tuple[Version, ...]


class Scenario(StrEnum):
    MULTI = "Multi"
    MULTI_1 = "Multi-1"
    MONO_SAME = "Mono-Same"
    MONO_CROSS = "Mono-Cross"
    NO_TWINS = "No-twins"


@dataclass(frozen=True, slots=True)
class Task:
    """Every question in one language, asked of one pool."""

    scenario: Scenario
    language: str
    pool: Pool

    def withheld(self, passage: int) -> Version | None:
        """The source that is taken out of the pool for a question on this passage."""
        return (self.language, passage) if self.scenario is Scenario.MULTI_1 else None

    def relevant(self) -> dict[int, list[Version]]:
        """By passage."""
        versions: dict[int, list[Version]] = {}
        for version in self.pool:
            if version != self.withheld(version[1]):
                versions.setdefault(version[1], []).append(version)
        return versions


def tasks(data: Parallel, targets: Sequence[str], seed: int) -> Iterator[Task]:
    """Yield every scenario for a pool of English and these languages."""
    languages = [data.english, *targets]
    numbers = range(len(data.passages))

    def pool(*chosen: str) -> Pool:
        return tuple((language, number) for language in chosen for number in numbers)

    translated = random.Random(seed).sample(numbers, len(numbers) // 5)
    only_in = {number: targets[turn % len(targets)] for turn, number in enumerate(translated)}
    no_twins = tuple((only_in.get(number, data.english), number) for number in numbers)
    for language in languages:
        yield Task(Scenario.MULTI, language, pool(*languages))
        yield Task(Scenario.MULTI_1, language, pool(*languages))
        yield Task(Scenario.MONO_SAME, language, pool(language))
        yield Task(Scenario.MONO_CROSS, language, pool(*(x for x in languages if x != language)))
        yield Task(Scenario.NO_TWINS, language, no_twins)


def source_id(version: Version) -> str:
    return f"{version[0]}/{version[1]}"
