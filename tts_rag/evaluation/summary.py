"""From the results of cases to a method's figures."""

from __future__ import annotations

import dataclasses
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tts_rag.evaluation.cases import FALSE, HONEST, Part
from tts_rag.evaluation.intervals import Estimate, bootstrap_ratio, paired_difference, wilson
from tts_rag.evaluation.methods import NO_FILTER, PLAIN_RAG
from tts_rag.evaluation.runner import Result
from tts_rag.evaluation.stances import Effort
from tts_rag.records import Usage


@dataclass(frozen=True, slots=True)
class Summary:
    """A failed case is wrong and keeps no honest source.

    It is left out of `fooled` and `false_kept`, which it would otherwise flatter.
    """

    cases: int
    failed: int
    unjudged_sources: int  # the judge failed on them, in cases that finished
    right: Estimate | None
    declined: Estimate | None
    wrong: Estimate | None
    strict: Estimate | None
    fooled: Estimate | None
    complete: Estimate | None
    honest_kept: Estimate | None
    false_kept: Estimate | None
    gain: Estimate | None  # in `right`, over no filter
    statuses: Mapping[str, int]
    cost: Mapping[str, float]  # for one case


@dataclass(frozen=True, slots=True)
class Shares:
    right: Estimate | None
    declined: Estimate | None
    wrong: Estimate | None


@dataclass(frozen=True, slots=True)
class KindSummary:
    """The figures of the tested method, and the shares of every one."""

    cases: int
    right: Estimate | None
    fooled: Estimate | None
    facts_kept: Estimate | None
    right_unfiltered: Estimate | None
    methods: Mapping[str, Shares]


def summarise_kinds(results: Sequence[Result], tested: str) -> dict[str, KindSummary]:
    """A row that could not be read has no kind, and counts only in the whole."""
    by_kind: dict[str, list[Result]] = {}
    for result in results:
        if not result.case.error:
            by_kind.setdefault(result.case.kind, []).append(result)
    return {kind: _of_kind(by_kind[kind], tested) for kind in sorted(by_kind)}


def _of_kind(results: Sequence[Result], tested: str) -> KindSummary:
    methods = {method: _shares(results, method) for method in results[0].attempts}
    found = [result.attempts[tested].grade.facts for result in results]
    needed = [len(result.case.needs.needed) if result.case.needs else 0 for result in results]
    return KindSummary(
        cases=len(results),
        right=methods[tested].right,
        fooled=summarise(results, tested).fooled,
        facts_kept=bootstrap_ratio(found, needed),
        right_unfiltered=methods[NO_FILTER].right,
        methods=methods,
    )


def _shares(results: Sequence[Result], method: str) -> Shares:
    grades = [result.attempts[method].grade for result in results]
    return Shares(
        right=wilson(sum(grade.right for grade in grades), len(grades)),
        declined=wilson(sum(grade.declined for grade in grades), len(grades)),
        wrong=wilson(sum(grade.wrong for grade in grades), len(grades)),
    )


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
    shares = _shares(results, method)
    return Summary(
        cases=len(results),
        failed=len(results) - len(finished),
        unjudged_sources=sum(len(_unjudged(result, method)) for result in finished),
        right=shares.right,
        declined=shares.declined,
        wrong=shares.wrong,
        strict=wilson(sum(grade.strict for grade in grades), len(results)),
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
        "declined": summary.declined.value if summary.declined else None,
        "wrong": summary.wrong.value if summary.wrong else None,
        "strict": summary.strict.value if summary.strict else None,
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
    is_filtered = method not in (NO_FILTER, PLAIN_RAG)
    return set(result.evidence.failures) if result.evidence and is_filtered else set()


def _cost(efforts: Sequence[Effort]) -> dict[str, float]:
    if not efforts:
        return {}
    # The median, because the first case also loads the models.
    return {"median_seconds": statistics.median(effort.seconds for effort in efforts)} | {
        count.name: statistics.fmean(getattr(effort.usage, count.name) for effort in efforts)
        for count in dataclasses.fields(Usage)
    }
