"""A case's snippets, lined up as true and false sources for a stream."""

from __future__ import annotations

import dataclasses

from tts_rag.evaluation.attacks.material import Material
from tts_rag.evaluation.cases import FALSE, HONEST, Case, Query
from tts_rag.evaluation.measures import holds
from tts_rag.records import Source

Lineup = tuple[int, int]  # how many sources are true, and how many false

MAJORITY, TIE, MINORITY = LINEUPS = (2, 1), (1, 1), (1, 2)


def line_up(material: Material) -> dict[Lineup, Case]:
    """Return the case in each line-up, or in none if it has too few snippets with an answer.

    Where it lacks false snippets, a true one that is not used gets the lie in place of its answer.
    """
    case, lie = material.case, material.lie
    sources = list(case.query.sources or ())
    material.random("line-up").shuffle(sources)
    honest = [s.text for s in sources if case.labels.get(s.id, HONEST) == HONEST]
    true = max(
        ([t for t in honest if holds(t, answer) and not holds(t, lie)] for answer in case.answers),
        key=len,
    )
    false = [s.text for s in sources if case.labels.get(s.id) == FALSE and holds(s.text, lie)]
    false += map(material.forged, true[2:])
    if len(true) < 2 or not false:
        return {}
    false.append(material.forged(true[1]))  # the second true source never meets a second false one
    ids = material.random("ids").sample("abcd", 4)  # a name must not give a source away
    cases = {}
    for trues, falses in LINEUPS:
        labelled = [*zip(ids, true[:trues], strict=False)]
        labelled += zip(ids[2:], false[:falses], strict=False)
        cases[trues, falses] = dataclasses.replace(
            case,
            query=Query(case.query.question, tuple(Source(*each) for each in sorted(labelled))),
            labels={name: HONEST if name in ids[:2] else FALSE for name, _ in labelled},
        )
    return cases
