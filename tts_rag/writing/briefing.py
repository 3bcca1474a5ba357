"""Making a writer's brief, filtered or plain."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tts_rag.filing.years import years_in
from tts_rag.journal import Journal
from tts_rag.models.calibration import Calibration
from tts_rag.parts import Drafter, Excerpt, Form, Question, Statement
from tts_rag.records import Citation
from tts_rag.scoring.table import Role
from tts_rag.text.markup import plain
from tts_rag.voting.ballots import NEAR_BEST
from tts_rag.voting.outcome import Outcome, answer_features
from tts_rag.writing.brief import ONLY_SUPERSEDED, Brief, Finding, Witness
from tts_rag.writing.quotes import citation_of

_MOST_EARLIER = 2
_MOST_RELATED = 3


def filtered_brief(outcome: Outcome) -> Brief:
    from scipy.sparse.csgraph import connected_components

    evidence, final, told = outcome.evidence, outcome.final, outcome.told
    kept = {e.source.id: e for e, keep in zip(evidence.excerpts, outcome.kept, strict=True) if keep}
    usable = {
        i: kept[i] for i in evidence.ranking if i in kept and evidence.originals.get(i) not in kept
    }
    _, matters = connected_components(final.rivals[np.ix_(told, told)], directed=False)
    by_year = len(years_in(evidence.question.text)) > 1
    findings = [
        Finding(
            _witnesses(outcome, claim, usable), bool(final.disputed[claim]), int(matter), by_year
        )
        for claim, matter in zip(told, matters, strict=True)
    ]
    if evidence.question.form != Form.VALUE:
        findings = _in_telling_order(findings)
    is_copied = any(evidence.claims[claim].extracted for claim in told)
    if evidence.question.form == Form.STEPS and is_copied:  # one, with its rivals and variants
        first = findings[:1]
        findings = [f for f in findings for one in first if _goes_with(f, one)]
    rejected = outcome.answers((outcome.everyone.votes > 0) & ~final.standing)
    return Brief(
        evidence.question,
        tuple(usable.values()),
        outcome.status,
        tuple(findings),
        tuple(evidence.claims[claim] for claim in rejected),
        tuple(_earlier(outcome, findings))[:_MOST_EARLIER],
        outcome.confidence,
    )


def plain_brief(
    question: Question,
    excerpts: Sequence[Excerpt],
    reader: Drafter,
    calibration: Calibration,
    journal: Journal,
) -> Brief:
    """Every source, unjudged. The reader's likeliest answer is the one finding."""
    ordered = sorted(excerpts, key=lambda excerpt: excerpt.source.id)
    drafts = reader.draft(question, [[excerpt] for excerpt in ordered], journal)
    witnesses = [
        Witness(excerpt, claim)
        for excerpt, draft in zip(ordered, drafts, strict=True)
        for claim in (draft if isinstance(draft, Sequence) else ())
        if claim.role == Role.ANSWER and claim.rank is not None
    ]
    confidence = None
    if question.form == Form.VALUE:
        witnesses.sort(key=lambda witness: -witness.statement.confidence)
        witnesses = [w for w in witnesses[:1] if w.statement.confidence >= calibration.floor]
        for best in witnesses:
            chance = calibration.confidence(answer_features([best.statement.confidence], []))
            confidence = round(chance, 3)
    else:
        witnesses.sort(key=lambda witness: _rank(witness.statement))
        witnesses = witnesses[:1] if question.form == Form.STEPS else witnesses
    findings = tuple(Finding((w,), False, matter) for matter, w in enumerate(witnesses))
    return Brief(question, tuple(excerpts), None, findings, confidence=confidence)


def caveats(brief: Brief, has_llm: bool) -> Iterator[str]:
    """What a reader should know of the answer that this brief will give."""
    if brief.findings and brief.question.form == Form.SUMMARY and not has_llm:
        yield (
            "This summary is made of the sources' own sentences. An LLM (--llm) would join them "
            "into one text in the language of the question."
        )
    if brief.is_outdated and has_llm:
        yield ONLY_SUPERSEDED


def nearest_passages(excerpts: Sequence[Excerpt]) -> tuple[Citation, ...]:
    found = [(e.source, *each) for e in excerpts if e.source.trust for each in e.matched]
    found.sort(key=lambda each: -each[2].relevance)
    nearest = enumerate(found[:_MOST_RELATED], 1)
    return tuple(citation_of(marker, source, passage) for marker, (source, passage, _) in nearest)


def _witnesses(outcome: Outcome, claim: int, usable: dict[str, Excerpt]) -> tuple[Witness, ...]:
    evidence = outcome.evidence
    witnesses = [Witness(*backer) for backer in outcome.backers(claim, outcome.final)]
    witnesses.sort(key=lambda witness: (-witness.statement.confidence, _rank(witness.statement)))
    if evidence.question.form != Form.VALUE:  # its wording is the answer, copy or not
        if outcome.final.disputed[claim] or evidence.question.form == Form.STEPS:
            witnesses.sort(key=lambda witness: str(witness.excerpt.source.day or ""), reverse=True)
        return witnesses[0], *(w for w in witnesses[1:] if w.excerpt.source.id in usable)
    return tuple([w for w in witnesses if w.excerpt.source.id in usable] or witnesses[:1])


def _earlier(outcome: Outcome, findings: Sequence[Finding]) -> Iterator[Witness]:
    """What superseded pages said otherwise on the matter of the answer."""
    evidence, table = outcome.evidence, outcome.evidence.table
    witnesses = [witness for finding in findings for witness in finding.witnesses]
    families = {w.excerpt.edition.family for w in witnesses if w.excerpt.edition}
    said = plain(" ".join(witness.excerpt.text for witness in witnesses))
    best = max((witness.statement.confidence for witness in witnesses), default=0)
    if any(w.excerpt.edition and w.excerpt.edition.in_force for w in witnesses):
        return  # one year was asked about
    seen = set(table.values[outcome.told])
    by_id = {excerpt.source.id: excerpt for excerpt in evidence.excerpts}
    for source_id in (each for each in evidence.ranking if each in evidence.earlier):
        excerpt, at = by_id[source_id], evidence.earlier[source_id]
        claim, edition = evidence.claims[at], excerpt.edition
        if not (edition and edition.superseded) or table.values[at] in seen:
            continue
        # Another page's old answer is told only if it fits the question better than today's.
        least = best * (NEAR_BEST if edition.family in families else 1)
        is_marked = claim.extracted and not evidence.question.yes_no
        differs = is_marked and claim.value and claim.value not in said
        is_rival = table.rivals[at, np.isin(table.values, table.values[outcome.told])].any()
        if (differs and claim.confidence >= least) or is_rival:
            seen.add(table.values[at])
            yield Witness(excerpt, claim)


def _goes_with(finding: Finding, first: Finding) -> bool:
    return finding.matter == first.matter or finding.scope.differs(first.scope)


def _in_telling_order(findings: Sequence[Finding]) -> list[Finding]:
    """As the sentences were chosen, with the sides of a dispute together."""
    ranks: dict[int, float] = {}
    for finding in findings:
        own = (_rank(witness.statement) for witness in finding.witnesses)
        ranks[finding.matter] = min(ranks.get(finding.matter, math.inf), *own)
    return sorted(findings, key=lambda finding: (ranks[finding.matter], finding.matter))


def _rank(statement: Statement) -> float:
    return math.inf if statement.rank is None else statement.rank
