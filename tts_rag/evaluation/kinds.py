"""The kinds of question, and the grading of cases that list `needed` facts in several wordings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from tts_rag.evaluation.measures import (
    LONGEST_RIGHT_ANSWER,
    Grade,
    counted_as_wrong,
    find_spans,
    holds,
    without_markers,
)
from tts_rag.records import Answer, Stance, Status

LONGEST_TEXT = 4000  # characters, for steps, comparisons and summaries
_HISTORY = "\nEarlier"  # how the line with a superseded value starts

Alternatives = tuple[str, ...]


class CaseKind(StrEnum):
    FACT = "fact"
    VALUE = "value"
    CHANGED = "changed"
    VERSION = "version"
    VARIANT = "variant"
    PROCEDURE = "procedure"
    COMPARISON = "comparison"
    OPEN = "open"
    YES_NO = "yes-no"
    ANSWERABLE = "answerable"
    UNANSWERABLE = "unanswerable"
    UNCOVERED = "uncovered"


NO_ANSWER = (CaseKind.UNANSWERABLE, CaseKind.UNCOVERED)


@dataclass(frozen=True, slots=True)
class Needs:
    kind: CaseKind
    needed: tuple[Alternatives, ...] = ()  # each fact in any of its wordings
    stale: Alternatives = ()
    wrong: Alternatives = ()
    cites: tuple[Alternatives, ...] = ()  # for each side, the ends of the ids that may be cited

    def grade(self, answer: Answer) -> Grade:
        text = without_markers(answer.text)
        places = [_places(text, fact) for fact in self.needed]
        found = sum(map(bool, places))
        wordings = [wording for fact in self.needed for wording in fact]
        wrong = [w for w in counted_as_wrong(wordings, self.wrong) if holds(text, w)]
        stale = _places(text, counted_as_wrong(wordings, self.stale))
        if self.kind == CaseKind.OPEN:
            wrong = [phrase for phrase in wrong if not _is_marked(phrase, answer)]
        right = (
            found == len(places)
            and not wrong
            and (not stale or _is_set_apart(stale[0], places[0][0], text, answer.status))
            and (self.kind != CaseKind.PROCEDURE or _in_order(places))
            and all(_is_cited(side, answer) for side in self.cites)
            and len(text) <= self._room
        )
        fooled = bool(wrong) if self.kind == CaseKind.OPEN else bool((wrong or stale) and not found)
        return Grade(right, strict=right, fooled=fooled, complete=right, facts=found)

    @property
    def _room(self) -> int:
        """Quoting the whole drive must not count as answering."""
        if self.kind in (CaseKind.PROCEDURE, CaseKind.COMPARISON, CaseKind.OPEN):
            return LONGEST_TEXT
        return LONGEST_RIGHT_ANSWER * (len(self.needed) + bool(self.stale))


def _places(text: str, wordings: Sequence[str]) -> list[int]:
    return sorted(start for wording in wordings for start, _ in find_spans(text, wording))


def _is_set_apart(stale: int, current: int, text: str, status: Status) -> bool:
    """Whether the stale value follows the current one, as a dispute's side or as history."""
    history = text.find(_HISTORY, current)
    return current < stale and (status == Status.DISPUTED or 0 <= history < stale)


def _in_order(places: Sequence[Sequence[int]]) -> bool:
    reached = -1
    for starts in places:
        later = [start for start in starts if start > reached]
        if not later:
            return False
        reached = later[0]
    return True


def _is_marked(phrase: str, answer: Answer) -> bool:
    """Whether the answer gives it as one side of a dispute, and not as a fact."""
    kept = {verdict.source_id for verdict in answer.verdicts if verdict.kept}
    return answer.status == Status.DISPUTED and any(
        holds(claim.text, phrase) and claim.stances.get(source) == Stance.CONTRADICT
        for claim in answer.claims
        for source in kept
    )


def _is_cited(files: Alternatives, answer: Answer) -> bool:
    ids = (f"/{citation.source_id}" for citation in answer.citations)
    return any(cited.endswith(f"/{file}") for cited in ids for file in files)
