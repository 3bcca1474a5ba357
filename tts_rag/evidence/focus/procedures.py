"""For "How do I …?": each source's best procedure, whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tts_rag.audit.clashes import Remark
from tts_rag.evidence.embedded.lines import fit_of
from tts_rag.evidence.focus.survey import Pick, Survey, placed
from tts_rag.filing.scope import Scope
from tts_rag.parts import Bearing
from tts_rag.records import Hit, Passage
from tts_rag.retrieve.procedures import Style, steps_around

_HITS = 24
# Log-odds.
_LIST_BONUS = {Style.NUMBERED: 4.0, Style.WORDED: 2.0, Style.BULLETED: -3.0}
_PASSAGE_WEIGHT = 6.0
_COVERED, _PLAINLY_FITS, _BEHIND_BEST = 5.0, 12.0, 5.0
# Cosines of two procedures.
_RELATED, _SAME_MATTER = 0.75, 0.9
_MOST_PROCEDURES = 8


@dataclass(frozen=True, slots=True)
class _Procedure:
    hit: Hit
    passages: Sequence[Passage]
    merit: float


def pick_procedures(survey: Survey) -> list[Pick]:
    """All that plainly fit go to the ballot, so that the best worded cannot shut the others out."""
    hits = survey.search_trusted(survey.question.text, _HITS)
    found = sorted(_procedures(hits, survey), key=lambda procedure: -procedure.merit)
    if not found or found[0].merit < _COVERED:
        return []
    vectors = survey.embed([_joined(procedure.passages) for procedure in found])
    picks: list[Pick] = []
    taken: set[tuple[str, Scope]] = set()
    for procedure, likeness in zip(found, vectors @ vectors[0], strict=True):
        source, passage, language = placed(procedure.hit)
        scope = survey.scopes.of_passage(source, passage, language)
        close = procedure.merit >= found[0].merit - _BEHIND_BEST and likeness >= _RELATED
        fitting = close or likeness >= _SAME_MATTER or procedure.merit >= _PLAINLY_FITS
        if fitting and (source.id, scope) not in taken and len(taken) < _MOST_PROCEDURES:
            bearing = Bearing(scope, len(taken))
            taken.add((source.id, scope))
            picks += [Pick(source, passage, language, bearing) for passage in procedure.passages]
    return picks


def _procedures(hits: Sequence[Hit], survey: Survey) -> Iterator[_Procedure]:
    seen = set()
    for hit in hits:
        if found := steps_around(hit.text, survey.shelf.passages(hit.source_id)):
            steps, style = found
            if (hit.source_id, steps[0]) not in seen:
                seen.add((hit.source_id, steps[0]))
                whole = Passage(_joined(steps), None, steps[0].headings)
                remark, question = Remark(hit.source, whole, placed(hit)[2]), survey.question
                [fit] = fit_of(survey.toolkit, question.text, question.language, [remark])
                yield _Procedure(hit, steps, fit + _PASSAGE_WEIGHT * hit.score + _LIST_BONUS[style])


def _joined(passages: Sequence[Passage]) -> str:
    return "\n".join(passage.text for passage in passages)
