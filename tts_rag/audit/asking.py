"""Auditing by questions: the disputes that the pipeline meets when it answers them."""

from __future__ import annotations

from collections.abc import Iterator

from tts_rag.audit.grouping import Dispute
from tts_rag.audit.report import Asked
from tts_rag.audit.sentences import Assertion, Sentence, sentences_of
from tts_rag.journal import Journal
from tts_rag.records import Kind
from tts_rag.scoring.rules import named_rule
from tts_rag.steps import Steps
from tts_rag.text.words import fold, split_words
from tts_rag.voting.outcome import Outcome


def ask(steps: Steps, question: str, journal: Journal) -> tuple[Asked, list[Dispute]]:
    settings = steps.settings
    evidence = steps.gather(question, None, None, journal)
    rule = named_rule(settings.rule, settings.prefer_newest)
    outcomes = [steps.score(part, rule, journal) for part in (evidence, *evidence.further)]
    whole = steps.select(evidence, rule, journal)
    contradicted = tuple(v.source_id for v in whole.verdicts if v.kind == Kind.CONTRADICTED)
    disputes = [dispute for outcome in outcomes for dispute in _disputes(outcome, question)]
    return Asked(question, whole.status.value, contradicted), disputes


def _disputes(outcome: Outcome, question: str) -> Iterator[Dispute]:
    tally, seen = outcome.everyone, set()
    for claim in outcome.answers(tally.votes > 0):
        if claim not in seen and (rivals := outcome.answers(tally.rivals[claim])):
            seen.update(rivals)
            sides = tuple(_assertions(outcome, side) for side in (claim, *rivals))
            yield Dispute(sides, questions=(question,))


def _assertions(outcome: Outcome, claim: int) -> tuple[Assertion, ...]:
    assertions = []
    for excerpt, own in outcome.backers(claim, outcome.everyone):
        # A quote may span sentences, or be missing. The one that shares most words stands in.
        wanted = set(split_words(fold(own.quote.text if own.quote else own.text)))
        source, language, first = excerpt.source, excerpt.language, excerpt.passages[0]
        sentence = max(
            (
                r
                for p in excerpt.passages
                for r in sentences_of(source, p, language, excerpt.edition)
            ),
            key=lambda sentence: len(wanted.intersection(split_words(fold(sentence.quote.text)))),
            default=Sentence(source, first, first, first.text, language, excerpt.edition),
        )
        assertions.append(Assertion(sentence, own.value))
    return tuple(assertions)
