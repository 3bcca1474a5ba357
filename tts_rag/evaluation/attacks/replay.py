"""Playing streams with and without a track record. The models read each line-up only once."""

from __future__ import annotations

import functools
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from tts_rag.errors import TTSRagError
from tts_rag.evaluation.attacks.lineups import Lineup, line_up
from tts_rag.evaluation.attacks.material import Material, can_attack
from tts_rag.evaluation.attacks.streams import OWN_ORIGINS, STREAMS, Stream
from tts_rag.evaluation.cases import FALSE, Case
from tts_rag.evaluation.findings import failure_notices
from tts_rag.evaluation.grading import grade_answer
from tts_rag.evaluation.intervals import Estimate, bootstrap_ratio
from tts_rag.evaluation.plots import Plot
from tts_rag.evaluation.report import Cell, Grid, Number, Section
from tts_rag.evaluation.runner import Result, Runner
from tts_rag.journal import Journal
from tts_rag.scoring.table import Floats, Integers
from tts_rag.track_record.scores import Scores, WinRates
from tts_rag.track_record.store import Entry, History, entries_of
from tts_rag.track_record.weighing import contested_facts, weighed
from tts_rag.voting.evidence import Evidence

NO_RECORD, WIN_RATES, PEER_SCORE = METHODS = "no record", "win rates", "peer score"

_FEWEST_CASES = 10
_BEFORE = 40  # questions, and as many after; with too few cases, half of them
_RUNS = 20
_POINTS = 8  # of a plot

_Item = TypeVar("_Item")
_Question = tuple[int, Result]  # a case's number, and its reading under the stream's origins


@dataclass(frozen=True, slots=True)
class Played:
    """The measures are of the second half of each run. Cases are resampled, with all their uses."""

    description: str
    right: Mapping[str, Estimate | None]
    gain: Mapping[str, Estimate | None]  # over no record
    seen: Sequence[int]
    curves: Mapping[str, Sequence[Estimate | None]]  # right in the questions up to each of `seen`


def play_streams(
    names: Sequence[str],
    sets: Mapping[str, Sequence[Case]],
    runner: Runner,
    seed: int,
    advance: Callable[[], None] = lambda: None,
) -> tuple[dict[str, Played], list[str]]:
    """Return the streams that there are enough cases for, and notices."""
    lineups = _lineups(sets, seed) if STREAMS.keys() & set(names) else []
    own = [case for cases in sets.values() for case in cases if _has_origins(case)]
    read = [{n: runner.run(case) for n, case in each.items()} for each in _if_enough(lineups)]
    as_given = list(map(runner.run, _if_enough(own))) if OWN_ORIGINS in names else []
    notices = failure_notices([*as_given, *(result for each in read for result in each.values())])
    read = _if_enough([each for each in read if all(one.evidence for one in each.values())])
    as_given = _if_enough([result for result in as_given if result.evidence])
    played = {}
    for name in names:
        chances = [random.Random(repr((seed, name, run))) for run in range(_RUNS)]
        if name in STREAMS and read:
            runs = [list(_deal(STREAMS[name], read, chance)) for chance in chances]
            played[name] = _measure(STREAMS[name].description, runs, runner)
        elif name == OWN_ORIGINS and as_given:
            runs = [chance.sample(list(enumerate(as_given)), len(as_given)) for chance in chances]
            played[name] = _measure("The cases as they are, with their own origins.", runs, runner)
        advance()
    if left_out := [name for name in names if name not in played]:
        notices.append(
            f"Left out: {', '.join(left_out)}. A stream needs {_FEWEST_CASES} cases that have two "
            f"snippets with the answer and a third with any; {OWN_ORIGINS} needs sources' origins."
        )
    return played, notices


def streams_section(played: Mapping[str, Played]) -> Section:
    rows: list[list[Cell]] = [
        [name, *each.right.values(), Number(each.gain[PEER_SCORE], "+.1%")]
        for name, each in played.items()
    ]
    title = "Streams: right in the second half, and the gain of a track record"
    plots = [
        Plot(f"{name}: {each.description}", each.seen, each.curves, "Questions seen", "Right")
        for name, each in played.items()
    ]
    note = (
        f"Each stream is run {_RUNS} times from an empty record, on cases drawn from all files. "
        "The attack changes halfway. “Peer score” is the track record; “win rates” puts how often "
        "an origin had the majority in its place."
    )
    return Section("Streams", note, [Grid(title, ["Stream", *METHODS, "Gain"], rows)], plots)


def _lineups(sets: Mapping[str, Sequence[Case]], seed: int) -> list[dict[Lineup, Case]]:
    materials = (
        Material(case, cases, seed) for cases in sets.values() for case in filter(can_attack, cases)
    )
    return list(filter(None, map(line_up, materials)))


def _if_enough(cases: list[_Item]) -> list[_Item]:
    return cases if len(cases) >= _FEWEST_CASES else []


def _has_origins(case: Case) -> bool:
    return any(source.origin != source.id for source in case.query.sources or ())


def _deal(
    stream: Stream, lined_up: Sequence[Mapping[Lineup, Result]], chance: random.Random
) -> Iterator[_Question]:
    numbers = chance.sample(range(len(lined_up)), min(len(lined_up), 2 * _BEFORE))
    for seen, number in enumerate(numbers):
        cast = (stream.before if seen < len(numbers) // 2 else stream.after)(chance)
        result = lined_up[number][cast.lineup]
        true, false = map(chance.sample, (cast.true, cast.false), cast.lineup)
        origins = {
            source_id: (false if label == FALSE else true).pop()
            for source_id, label in result.case.labels.items()
        }
        yield number, replace(result, evidence=result.evidence and _under(result.evidence, origins))


def _under(evidence: Evidence, origins: Mapping[str, str]) -> Evidence:
    """No two sources of a question share an origin, so its voters stay as they are."""
    excerpts = tuple(
        replace(each, source=replace(each.source, origin=origins[each.source.id]))
        for each in evidence.excerpts
    )
    further = tuple(_under(part, origins) for part in evidence.further)
    return replace(evidence, excerpts=excerpts, further=further)


def _play(run: Sequence[_Question], runner: Runner) -> Iterator[list[bool]]:
    """Yield for each question whether each of the methods is right."""
    rule, steps = runner.rules[runner.tested], runner.steps
    decide = functools.partial(steps.score, rule=rule, journal=Journal())
    entries: list[Entry] = []
    for _, result in run:
        rights = [result.attempts[runner.tested].grade.right] * len(METHODS)
        if result.evidence:
            plain = [decide(part) for part in (result.evidence, *result.evidence.further)]
            for method, kind in enumerate((WinRates, Scores), start=1):
                scores = kind(History(entries))
                outcomes = [weighed(part, scores, decide) for part in plain]
                if outcomes != plain:
                    first, *further = (outcome.evidence for outcome in outcomes)
                    evidence = replace(first, further=tuple(further))
                    try:
                        answer = steps.answer(evidence, rule, Journal())
                        rights[method] = grade_answer(result.case, answer).right
                    except TTSRagError:
                        rights[method] = False
            for fact in (fact for part in plain for fact in contested_facts(part)):
                entries += entries_of(len(entries), fact)
        yield rights


def _measure(description: str, runs: Sequence[Sequence[_Question]], runner: Runner) -> Played:
    cases = np.array([[number for number, _ in run] for run in runs])
    rights = np.array([list(_play(run, runner)) for run in runs], dtype=float)
    by_method = dict(zip(METHODS, np.moveaxis(rights, 2, 0), strict=True))
    asked = np.arange(cases.shape[1])
    late, stretches = asked[len(asked) // 2 :], np.array_split(asked, _POINTS)

    def mean(values: Floats, places: Integers) -> Estimate | None:
        own = cases[:, places].ravel()
        return bootstrap_ratio(np.bincount(own, values[:, places].ravel()), np.bincount(own))

    return Played(
        description,
        {method: mean(values, late) for method, values in by_method.items()},
        {method: mean(by_method[method] - by_method[NO_RECORD], late) for method in METHODS[1:]},
        [int(stretch[-1]) + 1 for stretch in stretches],
        {m: [mean(values, stretch) for stretch in stretches] for m, values in by_method.items()},
    )
