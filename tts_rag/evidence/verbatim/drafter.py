"""Each chosen sentence is a claim, and so is a procedure as a whole."""

from __future__ import annotations

from collections.abc import Sequence

from tts_rag.journal import Journal
from tts_rag.parts import Excerpt, Form, Question, Statement


class VerbatimDrafter:
    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> list[list[Statement]]:
        return [[claim for e in group for claim in _claims(question, e)] for group in groups]


def _claims(question: Question, excerpt: Excerpt) -> list[Statement]:
    if question.form == Form.STEPS:
        first, bearing = excerpt.passages[0], excerpt.bearings[0]
        return [Statement(excerpt.text, excerpt.language, quote=first, bearing=bearing)]
    return [
        Statement(
            " ".join(passage.text.split()),
            excerpt.language,
            quote=passage,
            basis=excerpt.text,
            bearing=bearing,
        )
        for passage, bearing in zip(excerpt.passages, excerpt.bearings, strict=True)
    ]
