"""Second opinions on a reader's marks. It overlooks negation, and what a text is about."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tts_rag.evidence.embedded.marks import Mark
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Question

_DENIED, _FLATLY_DENIED = 0.5, 0.8
_ENTAILMENT_WEIGHT = 5.0  # log-odds that a sentence gains by entailing its answer
_ON_TOPIC = 0.55  # cosine with the question
_DISTANCE_WEIGHT = 50.0  # log-odds for each unit of cosine below that


def checked(toolkit: Toolkit, question: Question, found: Sequence[tuple[Mark, str]]) -> list[Mark]:
    """Take marks with their whole texts. Return them with new odds, and denied or not."""
    if not found:
        return []
    marks = [mark for mark, _ in found]
    inferences = toolkit.infer_many([_answered(question, mark) for mark in marks])
    bonuses = _ENTAILMENT_WEIGHT * (np.array([each.entails for each in inferences]) - 0.5)
    [asked] = toolkit.embed([question.text])
    nearness = (toolkit.embed([mark.quote.text for mark in marks]) * asked).sum(axis=1)
    far = np.flatnonzero(nearness < _ON_TOPIC)
    around = (toolkit.embed([found[at][1] for at in far.tolist()]) * asked).sum(axis=1)
    nearness[far] = np.maximum(nearness[far], around)
    changes = bonuses - _DISTANCE_WEIGHT * np.maximum(_ON_TOPIC - nearness, 0)
    refused = denials(toolkit, question, marks)
    return [
        Mark(mark.value, mark.quote, mark.log_odds + float(change), denied)
        for mark, change, denied in zip(marks, changes, refused, strict=True)
    ]


def denials(toolkit: Toolkit, question: Question, marks: Sequence[Mark]) -> list[bool]:
    """A sentence that is merely beside the point can contradict too, so a denial is entailed."""

    def entailing(lead: str, chance: float, asked: Sequence[Mark]) -> set[Mark]:
        inferences = toolkit.infer_many([(m.quote.text, f"{lead} {m.value}.") for m in asked])
        return {m for m, its in zip(asked, inferences, strict=True) if its.entails >= chance}

    answers = toolkit.infer_many([_answered(question, mark) for mark in marks])
    doubted = {m: its for m, its in zip(marks, answers, strict=True) if its.entails < _DENIED}
    denied = entailing("It is not", _FLATLY_DENIED, list(doubted))
    opposed = [m for m, its in doubted.items() if its.contradicts >= _DENIED and m not in denied]
    denied |= entailing(f"{question.text} Not", _DENIED, opposed)
    return [mark in denied for mark in marks]


def _answered(question: Question, mark: Mark) -> tuple[str, str]:
    return mark.quote.text, f"{question.text} {mark.value}"
