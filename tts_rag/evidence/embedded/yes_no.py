"""Marks for a yes/no question, which has no answering words for a reader to find."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from tts_rag.evidence.embedded.lines import line_fit
from tts_rag.evidence.embedded.marks import TEMPERATURE, Mark, sentences_of
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question
from tts_rag.text.sentences import QUESTION_MARKS

YES, NO = "Yes", "No"

_SURE_YES_OR_NO = 0.6
_YES_OR_NO_FIT = 2.0  # log-odds, for the reader that is not asked
_NEAR_YES_OR_NO = 0.45
_SENTENCES_TRIED = 3


def read_yes_or_no(toolkit: Toolkit, question: Question, excerpt: Excerpt) -> list[Mark]:
    """Read the question as a statement, against the sentences nearest to it."""
    sentences = [s for s in sentences_of(excerpt) if not s.text.endswith(QUESTION_MARKS)]
    if not sentences:
        return []
    # Each is read alone, and failing that after the one before it, which may say what "it" is.
    alone = [sentence.text for sentence in sentences]
    led = [
        f"{before} {text}".strip()
        for before, text in pairwise([excerpt.source.title or "", *alone])
    ]
    statement = question.text.strip("¿?？؟ ") + "."
    for premises in (alone, led):
        nearness = toolkit.embed(premises) @ toolkit.embed([question.text])[0]
        for position in np.argsort(-nearness)[:_SENTENCES_TRIED]:
            if nearness[position] < _NEAR_YES_OR_NO:
                break
            inference = toolkit.infer(premises[position], statement)
            chance, value = max((inference.entails, YES), (inference.contradicts, NO))
            if chance >= _SURE_YES_OR_NO:
                log_odds = TEMPERATURE * math.log(chance / max(1 - chance, 1e-4))
                if excerpt.is_document:  # the model finds a "no" in many a sentence near the topic
                    log_odds = min(log_odds, line_fit(toolkit, question, excerpt) + _YES_OR_NO_FIT)
                return [Mark(value, sentences[position], log_odds)]
    return []
