"""Running every system through every scenario."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.progress import Progress
from tts_rag.evaluation.inclination.data import Parallel
from tts_rag.evaluation.inclination.measures import measure
from tts_rag.evaluation.inclination.scenarios import Pool, Task, Version, source_id, tasks
from tts_rag.evaluation.inclination.systems import Searcher, System
from tts_rag.records import Source


@dataclass(frozen=True, slots=True)
class Outcome:
    """One system on one task."""

    task: Task
    values: NDArray[np.float64]  # (questions, measures)
    own_language: NDArray[np.bool_]  # whether a relevant source is in the question's language
    leaders: list[list[Version]]  # each question's first three sources


Outcomes = Mapping[str, Mapping[str, Sequence[Outcome]]]  # by system, then by pooled languages


def plan_tasks(data: Parallel, together: bool, seed: int) -> dict[str, list[Task]]:
    """By pooled languages."""
    groups = [data.targets] if together else [[language] for language in data.targets]
    return {"+".join(group): list(tasks(data, group, seed)) for group in groups}


def run_suite(
    data: Parallel, systems: Mapping[str, System], runs: Path, *, together: bool, seed: int
) -> Outcomes:
    """Pool each target language with English, or all `together`. TREC files go into `runs`."""
    plan = plan_tasks(data, together, seed)
    outcomes: dict[str, dict[str, list[Outcome]]] = {}
    with Progress() as progress:
        for name, system in systems.items():
            advance = progress.stage(name, sum(map(len, plan.values())))
            outcomes[name] = {
                group: _run_group(data, system, listed, runs / group, name, advance)
                for group, listed in plan.items()
            }
    return outcomes


def _run_group(
    data: Parallel,
    system: System,
    listed: Sequence[Task],
    folder: Path,
    name: str,
    advance: Callable[[int], None],
) -> list[Outcome]:
    by_pool: dict[Pool, list[Task]] = {}
    for task in listed:
        by_pool.setdefault(task.pool, []).append(task)
    done = {}
    for pool, sharing in by_pool.items():
        sources = [Source(source_id(v), data.passages[v[1]][v[0]]) for v in pool]
        languages = dict.fromkeys(task.language for task in sharing)
        questions = [asked.texts[language] for language in languages for asked in data.questions]
        with system.open(sources, questions) as search:
            for task in sharing:
                done[task] = _run_task(data, task, search, folder, name)
                advance(1)
    return [done[task] for task in listed]


def _run_task(data: Parallel, task: Task, search: Searcher, folder: Path, name: str) -> Outcome:
    versions = {source_id(version): version for version in task.pool}
    relevant = task.relevant()
    tag = re.sub(r"[^\w.-]+", "-", name)
    values, own, leaders, run, qrels = [], [], [], [], []
    for number, (passage, texts) in enumerate(data.questions):
        wanted, withheld = relevant[passage], task.withheld(passage)
        wanted_ids = [source_id(version) for version in wanted]
        ids = search(texts[task.language], set(wanted_ids), withheld and source_id(withheld))
        ranking = [versions[found] for found in ids]
        size = len(task.pool) - bool(withheld)
        values.append(measure(ranking, wanted, size, task.language, data.english))
        own.append((task.language, passage) in wanted)
        leaders.append(ranking[:3])
        # The score restates the rank: TREC tools would break ties in an order of their own.
        run += [f"q{number} Q0 {found} {rank} {-rank} {tag}" for rank, found in enumerate(ids, 1)]
        qrels += [f"q{number} 0 {found} 1" for found in wanted_ids]
    stem = f"{task.scenario.lower()}.{task.language}"
    _write(folder / f"{stem}.{tag}.run", run)
    _write(folder / f"{stem}.qrels", qrels)
    return Outcome(task, np.array(values, np.float64), np.array(own), leaders)


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
