"""Making a writer's brief, filtered or plain."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from tts_rag.errors import TTSRagError
from tts_rag.evidence.scopes.periods import years_in
from tts_rag.journal import Journal
from tts_rag.parts import Drafter, Excerpt, Form, Question, Statement
from tts_rag.scoring.table import Role
from tts_rag.voting.ballots import FIRM
from tts_rag.voting.outcome import Outcome
from tts_rag.writing.brief import Brief, Finding, Witness

_LOOSE = 0.8  # confidence


def filtered_brief(outcome: Outcome) -> Brief:
    from scipy.sparse.csgraph import connected_components

    evidence, final = outcome.evidence, outcome.final
    kept = {e.source.id: e for e, keep in zip(evidence.excerpts, outcome.kept, strict=True) if keep}
    usable = {
        i: kept[i] for i in evidence.ranking if i in kept and evidence.originals.get(i) not in kept
    }
    standing = outcome.answers(final.standing)
    _, matters = connected_components(final.rivals[np.ix_(standing, standing)], directed=False)
    by_year = len(years_in(evidence.question.text)) > 1
    findings = [
        Finding(
            _witnesses(outcome, claim, usable), bool(final.disputed[claim]), int(matter), by_year
        )
        for claim, matter in zip(standing, matters, strict=True)
    ]
    if any(finding.disputed for finding in findings):
        findings.sort(key=_latest_day, reverse=True)
    if evidence.question.form != Form.VALUE:
        findings = _in_telling_order(findings)
    rejected = outcome.answers((outcome.everyone.votes > 0) & ~final.standing)
    return Brief(
        evidence.question,
        tuple(usable.values()),
        outcome.status,
        tuple(findings),
        tuple(evidence.claims[claim] for claim in rejected),
    )


def plain_brief(
    question: Question, excerpts: Sequence[Excerpt], reader: Drafter | None, journal: Journal
) -> Brief:
    """Every source, unjudged. With a reader, its most confident answer is the one finding."""
    ordered = sorted(excerpts, key=lambda excerpt: excerpt.source.id)
    witnesses = []
    drafts = reader.draft(question, [[excerpt] for excerpt in ordered], journal) if reader else []
    for excerpt, draft in zip(ordered, drafts, strict=False):
        if isinstance(draft, TTSRagError):
            raise draft
        firm = (claim for claim in draft if claim.role == Role.ANSWER and claim.confidence >= FIRM)
        witnesses += [Witness(excerpt, claim) for claim in firm]
    if question.form == Form.VALUE:
        witnesses = sorted(witnesses, key=lambda witness: -witness.statement.confidence)[:1]
    else:
        told = (witness for witness in witnesses if _rank(witness.statement) < math.inf)
        witnesses = sorted(told, key=lambda witness: _rank(witness.statement))
        witnesses = witnesses[:1] if question.form == Form.STEPS else witnesses
    findings = tuple(Finding((w,), False, matter) for matter, w in enumerate(witnesses))
    return Brief(question, tuple(excerpts), None, findings)


def caveats(brief: Brief, has_llm: bool) -> Iterator[str]:
    """What a reader should know of the answer that this brief will give."""
    witnesses = [witness for finding in brief.findings for witness in finding.witnesses]
    if witnesses and brief.question.form == Form.SUMMARY and not has_llm:
        yield (
            "This summary is made of the sources' own sentences. An LLM (--llm) would join them "
            "into one text in the language of the question."
        )
    loose = (w.excerpt.is_document and w.statement.confidence < _LOOSE for w in witnesses)
    if witnesses and all(loose):
        yield "The best sentence fits the question only loosely, and may be on a similar matter."


def _witnesses(outcome: Outcome, claim: int, usable: dict[str, Excerpt]) -> tuple[Witness, ...]:
    evidence = outcome.evidence
    witnesses = [Witness(*backer) for backer in outcome.backers(claim, outcome.final)]
    witnesses.sort(key=lambda witness: (-witness.statement.confidence, _rank(witness.statement)))
    if evidence.question.form == Form.STEPS:  # of equal procedures, the newest has today's details
        witnesses.sort(key=lambda witness: str(witness.excerpt.source.day or ""), reverse=True)
    if evidence.question.form != Form.VALUE:  # its wording is the answer, copy or not
        return witnesses[0], *(w for w in witnesses[1:] if w.excerpt.source.id in usable)
    return tuple([w for w in witnesses if w.excerpt.source.id in usable] or witnesses[:1])


def _in_telling_order(findings: Sequence[Finding]) -> list[Finding]:
    """As the sentences were chosen, with the sides of a dispute together."""
    ranks: dict[int, float] = {}
    for finding in findings:
        own = (_rank(witness.statement) for witness in finding.witnesses)
        ranks[finding.matter] = min(ranks.get(finding.matter, math.inf), *own)
    return sorted(findings, key=lambda finding: (ranks[finding.matter], finding.matter))


def _rank(statement: Statement) -> float:
    rank = statement.bearing.rank if statement.bearing else 0
    return math.inf if rank is None else rank


def _latest_day(finding: Finding) -> int:
    days = (witness.excerpt.source.day for witness in finding.witnesses)
    return max((day.toordinal() for day in days if day), default=0)
