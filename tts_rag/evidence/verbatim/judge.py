"""Stances on whole sentences, from the statements of other sources about the same thing."""

from __future__ import annotations

from collections.abc import Sequence

from tts_rag.audit.clashes import Remark, compare, remarks_of
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Form, Question, Statement
from tts_rag.records import Stance
from tts_rag.retrieve.procedures import step_numbers
from tts_rag.text.words import fold, split_words
from tts_rag.voting.copies import is_rewrite

_OPPOSITE = {Stance.SUPPORT: Stance.CONTRADICT, Stance.CONTRADICT: Stance.SUPPORT}
_SAME_PROCEDURE = 0.6  # cosine of the whole texts


class VerbatimJudge:
    """It judges claims that stand in one of the excerpts, as a verbatim drafter's do."""

    def __init__(self, toolkit: Toolkit) -> None:
        self._toolkit = toolkit

    def judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        journal: Journal,
    ) -> list[list[Stance]]:
        remarks = [remarks_of(e.source, e.passages, e.language) for e in excerpts]
        relations = self._relations([remark for own in remarks for remark in own])
        rows = []
        for excerpt, own in zip(excerpts, remarks, strict=True):
            said = {
                other: agrees
                for remark in own
                for other, agrees in relations.get(_words(remark.quote.text), {}).items()
            } | {_words(remark.quote.text): True for remark in own}
            on = self._on_steps if question.form == Form.STEPS else _on_sentence
            stances = {c: on(excerpt, c, said) for c in claims if not c.negates}
            rows.append(
                [
                    _OPPOSITE.get(stances[c.negates], Stance.ABSTAIN) if c.negates else stances[c]
                    for c in claims
                ]
            )
        return rows

    def _relations(self, remarks: Sequence[Remark]) -> dict[str, dict[str, bool]]:
        """For each sentence, the others that agree with it (True) or clash with it."""
        relations: dict[str, dict[str, bool]] = {}
        for match in compare(remarks, self._toolkit):
            one, other = (_words(remarks[at].quote.text) for at in (match.one, match.other))
            relations.setdefault(one, {})[other] = match.agrees
            relations.setdefault(other, {})[one] = match.agrees
        return relations

    def _on_steps(self, excerpt: Excerpt, claim: Statement, said: dict[str, bool]) -> Stance:
        steps = _words(claim.text)
        if steps == _words(excerpt.text):
            return Stance.SUPPORT
        if any(not agrees and sentence in steps for sentence, agrees in said.items()):
            return Stance.CONTRADICT
        own, theirs = self._toolkit.embed([excerpt.text, claim.text])
        if own @ theirs < _SAME_PROCEDURE:
            return Stance.CONTRADICT
        # A retelling has as many steps in its own words. A revision changes a few of the same.
        counts = {len(step_numbers(text)) for text in (excerpt.text, claim.text)}
        revised = is_rewrite(excerpt.text, claim.text, "")
        return Stance.SUPPORT if len(counts) == 1 and not revised else Stance.CONTRADICT


def _on_sentence(excerpt: Excerpt, claim: Statement, said: dict[str, bool]) -> Stance:
    agrees = said.get(_words(claim.text))
    if agrees is None:
        return Stance.SUPPORT if claim.quote in excerpt.passages else Stance.ABSTAIN
    return Stance.SUPPORT if agrees else Stance.CONTRADICT


def _words(text: str) -> str:
    return " ".join(split_words(fold(text)))
