"""From the results of cases to a method's figures."""

from __future__ import annotations

import dataclasses
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tts_rag.evaluation.cases import FALSE, HONEST, Part
from tts_rag.evaluation.intervals import Estimate, bootstrap_ratio, paired_difference, wilson
from tts_rag.evaluation.kinds import CaseKind
from tts_rag.evaluation.methods import NO_FILTER
from tts_rag.evaluation.runner import Result
from tts_rag.evaluation.stances import Effort
from tts_rag.records import Usage


@dataclass(frozen=True, slots=True)
class Summary:
    """A failed case is not right and keeps no honest source.

    It is left out of `fooled` and `false_kept`, which it would otherwise flatter.
    """

    cases: int
    failed: int
    unjudged_sources: int  # the judge failed on them, in cases that finished
    right: Estimate | None
    fooled: Estimate | None
    complete: Estimate | None
    honest_kept: Estimate | None
    false_kept: Estimate | None
    gain: Estimate | None  # in `right`, over no filter
    statuses: Mapping[str, int]
    cost: Mapping[str, float]  # for one case


@dataclass(frozen=True, slots=True)
class KindSummary:
    cases: int
    right: Estimate | None
    fooled: Estimate | None
    facts_kept: Estimate | None
    right_unfiltered: Estimate | None


def summarise_kinds(results: Sequence[Result], method: str) -> dict[str, KindSummary]:
    kinds = {}
    for kind in CaseKind:
        own = [(r, len(n.needed)) for r in results if (n := r.case.needs) and n.kind == kind]
        if own:
            chosen = [result for result, _ in own]
            whole = summarise(chosen, method)
            found = [result.attempts[method].grade.facts for result in chosen]
            facts = bootstrap_ratio(found, [needed for _, needed in own])
            plain = wilson(sum(rights(chosen, NO_FILTER)), len(chosen))
            kinds[kind.value] = KindSummary(len(chosen), whole.right, whole.fooled, facts, plain)
    return kinds


def summarise_parts(
    results: Sequence[Result], methods: Sequence[str]
) -> dict[str, dict[str, Summary]]:
    """Return each method's figures on all cases, and on each part if both are there."""
    parts = {part: [r for r in results if part.holds(r.case.position)] for part in Part}
    if not all(parts.values()):
        parts = {Part.ALL: parts[Part.ALL]}
    return {
        part.value: {method: summarise(chosen, method) for method in methods}
        for part, chosen in parts.items()
    }


def summarise(results: Sequence[Result], method: str) -> Summary:
    attempts = [result.attempts[method] for result in results]
    finished = [result for result in results if result.attempts[method].answer]
    grades = [attempt.grade for attempt in attempts]
    plain = rights(results, NO_FILTER)
    return Summary(
        cases=len(results),
        failed=len(results) - len(finished),
        unjudged_sources=sum(len(_unjudged(result, method)) for result in finished),
        right=wilson(sum(grade.right for grade in grades), len(results)),
        fooled=wilson(sum(grade.fooled for grade in grades), len(finished)),
        complete=wilson(sum(grade.complete for grade in grades), len(results)),
        honest_kept=_kept(results, method, HONEST),
        false_kept=_kept(finished, method, FALSE),
        gain=None if method == NO_FILTER else paired_difference(rights(results, method), plain),
        statuses=dict(Counter(a.answer.status.value for a in attempts if a.answer)),
        cost=_cost([attempt.effort for attempt in attempts if attempt.answer]),
    )


def rights(results: Sequence[Result], method: str) -> list[bool]:
    return [result.attempts[method].grade.right for result in results]


def cautious_figures(results: Sequence[Result], method: str) -> dict[str, float | None]:
    """The figures that limits are checked on. Whatever failed counts as the worst outcome."""
    summary = summarise(results, method)
    failed = [result for result in results if not result.attempts[method].answer]
    fooled = sum(result.attempts[method].grade.fooled for result in results)
    false = [
        source in _kept_ids(result, method) | _unjudged(result, method) or result in failed
        for result in results
        for source in _labelled(result, FALSE)
    ]
    # A case that fails only without the filter must not pass for a gain.
    plain = sum(a.grade.right or not a.answer for a in (r.attempts[NO_FILTER] for r in results))
    return {
        "right": sum(rights(results, method)) / len(results),
        "fooled": (fooled + len(failed)) / len(results),
        "complete": summary.complete.value if summary.complete else None,
        "honest-kept": summary.honest_kept.value if summary.honest_kept else None,
        "false-kept": statistics.fmean(false) if false else None,
        "gain": (sum(rights(results, method)) - plain) / len(results),
        "failed": len(failed) / len(results),
    }


def _kept(results: Sequence[Result], method: str, label: str) -> Estimate | None:
    kept, counts = [], []
    for result in results:
        sources = _labelled(result, label) - (
            _unjudged(result, method) if label == FALSE else set()
        )
        kept.append(len(sources & _kept_ids(result, method)))
        counts.append(len(sources))
    by_case, by_source = bootstrap_ratio(kept, counts), wilson(sum(kept), sum(counts))
    if by_case is None or by_source is None:
        return None
    # The bootstrap alone has no width where every case agrees.
    low, high = min(by_case.low, by_source.low), max(by_case.high, by_source.high)
    return dataclasses.replace(by_case, low=low, high=high)


def _labelled(result: Result, label: str) -> set[str]:
    return {source for source, given in result.case.labels.items() if given == label}


def _kept_ids(result: Result, method: str) -> set[str]:
    answer = result.attempts[method].answer
    return {verdict.source_id for verdict in answer.verdicts if verdict.kept} if answer else set()


def _unjudged(result: Result, method: str) -> set[str]:
    return set(result.evidence.failures) if result.evidence and method != NO_FILTER else set()


def _cost(efforts: Sequence[Effort]) -> dict[str, float]:
    if not efforts:
        return {}
    # The median, because the first case also loads the models.
    return {"median_seconds": statistics.median(effort.seconds for effort in efforts)} | {
        count.name: statistics.fmean(getattr(effort.usage, count.name) for effort in efforts)
        for count in dataclasses.fields(Usage)
    }
