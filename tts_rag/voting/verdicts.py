"""A verdict for every source, with a reason that a person can check."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tts_rag.parts import Form
from tts_rag.records import Kind, Verdict
from tts_rag.scoring.table import CONTRADICT, Role
from tts_rag.text.markup import plain
from tts_rag.voting.ballots import FIRM
from tts_rag.voting.outcome import Outcome

_LONGEST_LIST = 30  # characters
_LONGEST_CLAIM = 200


def verdicts_of(outcome: Outcome) -> tuple[Verdict, ...]:
    verdicts = {}
    for row, excerpt in enumerate(outcome.evidence.excerpts):
        score = (
            None if np.isnan(outcome.scores[row]) else round(float(outcome.scores[row]), 4) + 0.0
        )
        source_id, (kind, reason) = excerpt.source.id, _explain(outcome, row)
        reason = f"{reason} {outcome.evidence.notes.get(source_id, '')}".rstrip()
        verdicts[source_id] = Verdict(source_id, bool(outcome.kept[row]), score, kind, reason)
    return tuple(verdicts[source_id] for source_id in outcome.evidence.ranking)


def _explain(outcome: Outcome, row: int) -> tuple[Kind, str]:
    evidence, table = outcome.evidence, outcome.evidence.table
    source = evidence.excerpts[row].source
    if source.id in evidence.failures:
        return Kind.NOT_JUDGED, evidence.failures[source.id]
    if source.trust == 0:
        return Kind.LOW_SCORE, "Its trust is 0."
    if evidence.excerpts[row].elsewhere:
        return Kind.OFF_TOPIC, "Is about another country, product or period."
    if source.id in evidence.earlier:
        return Kind.SUPERSEDED, _why_outdated(outcome, row)
    if source.id in evidence.not_in_force and evidence.question.form == Form.VALUE:
        return Kind.OFF_TOPIC, "Its answer is not the one for the year or scope asked about."
    held = outcome.answers(outcome.everyone.backing[row] > 0)
    if held and source.id in evidence.originals:
        return Kind.COPY, f"Repeats {evidence.originals[source.id]}; counts once."
    if not held:
        denied = [
            c
            for c in outcome.answers(outcome.final.standing)
            if table.stances[row, c] == CONTRADICT
        ]
        if denied:
            return (
                Kind.CONTRADICTED,
                f"Denies {_wording(outcome, denied[0])} and offers nothing else.",
            )
        return Kind.OFF_TOPIC, "Does not answer the question."
    standing = [claim for claim in held if outcome.final.standing[claim]]
    if outcome.kept[row] and standing:
        return _why_kept(outcome, row, standing)
    return _why_dropped(outcome, row, held)


def _why_outdated(outcome: Outcome, row: int) -> str:
    excerpt = outcome.evidence.excerpts[row]
    says = f"Says {_wording(outcome, outcome.evidence.earlier[excerpt.source.id])}"
    if excerpt.edition and excerpt.edition.premature:
        return f"{says}, but came after the year asked about."
    if excerpt.edition and excerpt.edition.current:
        return f"{says}, but {_list(excerpt.edition.current)} took its place."
    return f"{says}, but is archived."


def _why_kept(outcome: Outcome, row: int, standing: Sequence[int]) -> tuple[Kind, str]:
    final, voters = outcome.final, outcome.evidence.table.voters
    for claim in standing:
        if rivals := outcome.answers(final.rivals[claim] & final.standing):
            return Kind.DISPUTED, _clash(outcome, row, claim, rivals[0])
    for claim in outcome.answers(outcome.everyone.backing[row] > 0):
        winners = outcome.answers(outcome.everyone.rivals[claim] & final.standing)
        if winners and outcome.evidence.table.divisible and not final.standing[claim]:
            return (
                Kind.SUPPORTED,
                f"Kept but for one claim. {_clash(outcome, row, claim, winners[0])}",
            )
    claim = standing[0]
    says = f"Says {_wording(outcome, claim, row)}"
    if others := _backers(outcome, claim, leave_out=voters[row]):
        if says.endswith("”"):  # the others have words of their own
            return Kind.SUPPORTED, f"{says}, borne out by {_list(others)}."
        return Kind.SUPPORTED, f"{says}, as {'does' if len(others) == 1 else 'do'} {_list(others)}."
    if rivals := outcome.answers(outcome.everyone.rivals[claim]):
        return Kind.SUPPORTED, f"{says}, and outweighs {_list(_backers(outcome, rivals[0]))}."
    return Kind.UNOPPOSED, f"{says}; no other source confirms or disputes it."


def _why_dropped(outcome: Outcome, row: int, held: Sequence[int]) -> tuple[Kind, str]:
    everyone, table = outcome.everyone, outcome.evidence.table
    for claim in held:
        winners = outcome.answers(everyone.rivals[claim] & outcome.final.standing)
        if winners and everyone.beaten[claim]:
            return Kind.CONTRADICTED, _clash(outcome, row, claim, winners[0])
    says = f"Says {_wording(outcome, held[0], row)}"
    lost = np.flatnonzero(everyone.beaten & (table.drafted[row] > 0) & (table.roles != Role.DECOY))
    if len(lost):
        return Kind.LOW_SCORE, f"{says}, but is outvoted on {_wording(outcome, lost[0])}."
    return Kind.LOW_SCORE, f"{says}, but its peer score is too low for this rule."


def _clash(outcome: Outcome, row: int, claim: int, rival: int) -> str:
    opponents = _backers(outcome, rival)
    ids = [excerpt.source.id for excerpt in outcome.evidence.excerpts]
    own, theirs = _wording(outcome, claim, row), _wording(outcome, rival, ids.index(opponents[0]))
    if len(opponents) > 1 and theirs.startswith("“"):  # the words are the first one's alone
        return f"Says {own}; {opponents[0]} says {theirs}, borne out by {_list(opponents[1:])}."
    return f"Says {own}; {_list(opponents)} {'says' if len(opponents) == 1 else 'say'} {theirs}."


def _backers(outcome: Outcome, claim: int, leave_out: int | None = None) -> list[str]:
    """One source for each voter that backs the claim."""
    evidence = outcome.evidence
    rows = np.flatnonzero(outcome.everyone.backing[:, claim] > 0)
    by_voter: dict[int, str] = {}
    for row in sorted(rows, key=lambda row: evidence.excerpts[row].source.id in evidence.originals):
        by_voter.setdefault(evidence.table.voters[row], evidence.excerpts[row].source.id)
    return [source_id for voter, source_id in by_voter.items() if voter != leave_out]


def _wording(outcome: Outcome, claim: int, row: int | None = None) -> str:
    """The claim's value in the words of the source in that row."""
    evidence = outcome.evidence
    backers = outcome.backers(claim, outcome.everyone) if row is not None else ()
    own = (its for excerpt, its in backers if excerpt is evidence.excerpts[row or 0])
    statement = next(own, evidence.claims[claim])
    if statement.value and statement.exactness >= FIRM:
        return " ".join(statement.value.split())
    text = " ".join(plain(statement.sentence if statement.value else statement.text).split())
    text = text.rstrip(".。")
    return f"“{text if len(text) <= _LONGEST_CLAIM else f'{text[:_LONGEST_CLAIM]}…'}”"


def _list(names: Sequence[str]) -> str:
    if len(names) > 1 and len(", ".join(names)) > _LONGEST_LIST:
        names = [names[0], f"{len(names) - 1} more"]
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
