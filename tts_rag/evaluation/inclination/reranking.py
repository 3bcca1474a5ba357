"""Whether reranking brings a preference for English back. It is slow, so queries are sampled."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.progress import Progress
from tts_rag.evaluation.inclination.data import Parallel
from tts_rag.evaluation.inclination.measures import MEASURES, measure
from tts_rag.evaluation.inclination.scenarios import Pool, Scenario, Task, source_id
from tts_rag.evaluation.inclination.systems import SearchSystem, hits_reaching
from tts_rag.evaluation.intervals import Estimate, bootstrap_ratio
from tts_rag.evaluation.report import Cell, Grid, Number, Report, Section
from tts_rag.index import Index
from tts_rag.records import Hit, Source
from tts_rag.settings import Settings

DEPTH = 16  # passages that are reranked; the rest keep their order
_COLUMNS = ("search", "reranked", "difference")


class Query(NamedTuple):
    task: Task
    question: int


@dataclass(frozen=True, slots=True)
class Comparison:
    queries: int
    figures: dict[str, dict[str, Estimate | None]]  # by measure, then by _COLUMNS


def sample_queries(data: Parallel, tasks: Sequence[Task], count: int, seed: int) -> list[Query]:
    """Draw in turn from each scenario, language of the question and language of the answer.

    Only questions in a target language can show inclination, so they get two turns.
    """
    strata: dict[tuple[Scenario, bool, bool], list[Query]] = {}
    for task in dict.fromkeys(tasks):  # English alone is the same task in every pool
        relevant = task.relevant()
        for number, (passage, _) in enumerate(data.questions):
            own = (task.language, passage) in relevant[passage]
            stratum = (task.scenario, task.language == data.english, own)
            strata.setdefault(stratum, []).append(Query(task, number))
    draw = random.Random(seed)
    turns = []
    for (_, in_english, _), queries in strata.items():
        draw.shuffle(queries)
        turns += [queries] if in_english else [queries[::2], queries[1::2]]
    draw.shuffle(turns)
    return [query for turn in itertools.zip_longest(*turns) for query in turn if query][:count]


def compare_reranked(data: Parallel, queries: Sequence[Query], system: SearchSystem) -> Comparison:
    by_pool: dict[Pool, list[Query]] = {}
    for query in queries:
        by_pool.setdefault(query.task.pool, []).append(query)
    measured = {}
    with Progress() as progress:
        advance = progress.stage("reranking", len(queries))
        for pool, sharing in by_pool.items():
            sources = [Source(source_id(v), data.passages[v[1]][v[0]]) for v in pool]
            with system.index_of(sources) as index:
                for query in sharing:
                    measured[query] = _both_orders(data, query, index, system.settings)
                    advance(1)
    values = np.array([measured[query] for query in queries])  # (queries, orders, measures)
    passages = np.array([data.questions[query.question].passage for query in queries])
    foreign = np.array([_answered_only_abroad(data, query) for query in queries])
    chosen = {
        name: values[:, :, MEASURES.index(name)]
        for name in ("nDCG@10", "MRR", "Complete@10", "Inclination")
    }
    chosen["nDCG@10, no English answer"] = np.where(foreign[:, None], chosen["nDCG@10"], np.nan)
    return Comparison(len(queries), {name: _paired(v, passages) for name, v in chosen.items()})


def with_comparison(report: Report, comparison: Comparison) -> Report:
    """Add it as the report's second section."""
    rows: list[list[Cell]] = []
    for name, figures in comparison.figures.items():
        search, reranked, difference = figures.values()
        count = search.count if search else 0
        rows.append([name, count, search, reranked, Number(difference, "+.1%")])
    columns = ["Measure", "Queries", *map(str.capitalize, _COLUMNS)]
    grid = Grid(f"Reranked, on {comparison.queries} queries of all scenarios", columns, rows)
    note = f"The same queries before and after the first {DEPTH} passages are reranked."
    summary, *rest = report.sections
    return replace(
        report,
        sections=[summary, Section("Reranked", note, [grid]), *rest],
        data={**report.data, "reranked": comparison},
    )


def _both_orders(
    data: Parallel, query: Query, index: Index, settings: Settings
) -> list[list[float]]:
    from tts_rag.retrieve.ranking import reranked

    task, (passage, texts) = query.task, data.questions[query.question]
    question, wanted, withheld = (
        texts[task.language],
        task.relevant()[passage],
        task.withheld(passage),
    )
    versions = {source_id(version): version for version in task.pool}

    def values(hits: Sequence[Hit]) -> list[float]:
        ranking = list(dict.fromkeys(versions[hit.source_id] for hit in hits))
        size = len(task.pool) - bool(withheld)
        found = measure(ranking, wanted, size, task.language, data.english)
        if task.scenario is Scenario.MONO_SAME:  # its pool has no English rival
            found[MEASURES.index("Inclination")] = math.nan
        return found

    ids = set(map(source_id, wanted))
    hits = hits_reaching(index, question, ids, withheld and source_id(withheld))
    return [values(hits), values([*reranked(question, hits[:DEPTH], settings), *hits[DEPTH:]])]


def _answered_only_abroad(data: Parallel, query: Query) -> bool:
    relevant = query.task.relevant()[data.questions[query.question].passage]
    return all(language != data.english for language, _ in relevant)


def _paired(values: NDArray[np.float64], passages: NDArray[np.int64]) -> dict[str, Estimate | None]:
    applies = ~np.isnan(values[:, 0])
    before, after = values[applies].T
    groups = passages[applies]
    return {
        name: bootstrap_ratio(np.bincount(groups, column), np.bincount(groups))
        for name, column in zip(_COLUMNS, (before, after, after - before), strict=True)
    }
