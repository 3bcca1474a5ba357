"""Which side of a dispute prevails, by the ballot that answers use, and so which pages to fix."""

from __future__ import annotations

import datetime
from collections.abc import Sequence

import numpy as np

from tts_rag.audit.grouping import Assertions, Dispute
from tts_rag.audit.report import Conflict, ConflictKind, Fix, Quote, Ruling, Side
from tts_rag.audit.sentences import Assertion
from tts_rag.parts import Question, Relations, Statement
from tts_rag.scoring.ballot import Tally, hold_ballot
from tts_rag.scoring.table import CONTRADICT, SUPPORT
from tts_rag.text.copies import is_rewrite
from tts_rag.text.markup import plain
from tts_rag.voting.schedules import Drafts
from tts_rag.voting.tabulation import Tabulated, tabulate
from tts_rag.voting.wordings import folded_words

_LONGEST_ABOUT = 100


def rule_on(dispute: Dispute, prefer_newest: bool) -> Conflict:
    sides = [tuple(sorted(side, key=_precedence)) for side in dispute.sides]
    sides.sort(key=lambda side: _precedence(side[0]))
    outdated = [side for side in sides if _is_outdated(side, sides)]
    current = [side for side in sides if side not in outdated] or sides
    outcomes, reason = _decide(current, prefer_newest)
    outcomes = dict.fromkeys(sides, Ruling.OLDER) | outcomes
    order = [Ruling.PREVAILED, Ruling.UNDECIDED, Ruling.LESS_TRUSTED, Ruling.OUTVOTED, Ruling.OLDER]
    first, second, *_ = sides = sorted(sides, key=lambda side: order.index(outcomes[side]))
    fixes = (
        _fix(assertion, outcomes[side], second if side is first else first)
        for side in sides
        if outcomes[side] != Ruling.PREVAILED
        for assertion in side
    )
    in_force = sum(not side[0].sentence.is_superseded for side in sides)
    return Conflict(
        dispute.questions[0] if dispute.questions else _about(first[0]),
        outcomes[second],
        reason,
        tuple(_side(side, outcomes[side]) for side in sides),
        tuple(dict.fromkeys(fixes)),
        dispute.questions,
        ConflictKind.DISAGREEMENT if in_force > 1 else ConflictKind.CHANGE,
        dispute.likeness and round(dispute.likeness, 2),
        dispute.confirmed,
    )


def _is_outdated(side: Assertions, sides: Sequence[Assertions]) -> bool:
    """A value that a later edition replaced stays stale, however many or new its pages are."""
    sentences = [assertion.sentence for assertion in side]
    heirs = {
        heir for sentence in sentences if sentence.edition for heir in sentence.edition.current
    }
    heirs -= {sentence.source.id for sentence in sentences}
    trust = max((r.source.trust for r in sentences if not r.is_superseded), default=0)
    rivals = (assertion.sentence.source for other in sides for assertion in other)
    return sentences[0].is_superseded or any(s.id in heirs and s.trust >= trust for s in rivals)


def _decide(
    sides: Sequence[Assertions], prefer_newest: bool
) -> tuple[dict[Assertions, Ruling], str]:
    if len(sides) == 1:
        return {sides[0]: Ruling.PREVAILED}, f"{_page(sides[0])} is in force."
    table = tabulated(sides).table
    tally = hold_ballot(table, prefer_newest=prefer_newest)
    standing = np.flatnonzero(tally.standing).tolist()
    best = max(standing or [0], key=lambda side: tally.votes[side])
    outcomes = {
        side: Ruling.UNDECIDED if at in standing or not standing else _loss(tally, at, best)
        for at, side in enumerate(sides)
    }
    votes = " to ".join(f"{votes:.3g}" for votes in sorted(tally.votes, reverse=True))
    if len(standing) != 1:
        why = (
            "the side with fewer is newer or more trusted"
            if tally.votes.min() < tally.votes.max()
            else "nothing else decides"
        )
        return outcomes, f"The votes are {votes}, and {why}."
    newest = f"{_page(sides[best])} is the newest."
    reason = newest if Ruling.OLDER in outcomes.values() else f"The vote is {votes}."
    return outcomes | {sides[best]: Ruling.PREVAILED}, reason


def _loss(tally: Tally, side: int, winner: int) -> Ruling:
    if tally.votes[winner] <= tally.votes[side]:
        return Ruling.OLDER
    return Ruling.OUTVOTED if tally.voters[winner] > tally.voters[side] else Ruling.LESS_TRUSTED


def tabulated(sides: Sequence[Assertions]) -> Tabulated:
    """A row for each statement, and a claim for each side."""
    sentences = [assertion.sentence for side in sides for assertion in side]
    held = np.repeat(np.eye(len(sides), dtype=bool), [len(side) for side in sides], axis=0)
    claims = [Statement(f"side {number}", "en") for number in range(len(sides))]
    equal = np.eye(len(sides), dtype=bool)
    copies = [
        [
            folded_words(a.text) == folded_words(b.text)
            or is_rewrite(a.passage.text, b.passage.text, "")
            for b in sentences
        ]
        for a in sentences
    ]
    return tabulate(
        Question("", "en"),
        [sentence.excerpt for sentence in sentences],
        claims,
        Drafts([[claims[side]] for side in held.argmax(axis=1)], {}, leave_one_out=False),
        np.where(held, SUPPORT, CONTRADICT),
        Relations(equal, ~equal),
        np.array(copies),
        floor=0,
    )


def _side(side: Assertions, outcome: Ruling) -> Side:
    table = tabulated([side]).table
    first: dict[int, Assertion] = {}  # of each voter
    quotes = []
    for assertion, voter in zip(side, table.voters.tolist(), strict=True):
        sentence, source = assertion.sentence, assertion.sentence.source
        shared = (
            source.id
            if sentence.is_superseded
            else first.setdefault(voter, assertion).sentence.source.id
        )
        date = str(source.date)[:10] if source.date else None
        quotes.append(
            Quote(
                source.id,
                str(source.origin),
                source.title,
                sentence.edition.date if sentence.edition else date,
                sentence.quote.location,
                sentence.language,
                sentence.quote.text,
                assertion.value,
                sentence.is_superseded,
                None if shared == source.id else shared,
            )
        )
    voters = tuple(str(assertion.sentence.source.origin) for assertion in first.values())
    return Side(side[0].value, outcome, tuple(dict.fromkeys(quotes)), voters)


def _fix(assertion: Assertion, why: Ruling, rival: Assertions) -> Fix:
    if assertion.sentence.is_superseded:
        why, action = Ruling.OLDER, "Superseded, so keep it only as a record"
    else:
        action = "Check which is right" if why == Ruling.UNDECIDED else "Correct it"
    if assertion.value and rival[0].value:
        advice = (
            f"{action}: it says “{assertion.value}”, and {_page(rival)} says “{rival[0].value}”."
        )
    else:
        advice = f"{action}: {_page(rival)} says “{rival[0].sentence.text}”"
    return Fix(assertion.sentence.source.id, assertion.sentence.quote.location, why, advice)


def _about(assertion: Assertion) -> str:
    sentence = assertion.sentence
    names = sentence.source.title, *sentence.quote.headings[-1:]
    trail = dict.fromkeys(plain(name).strip() for name in names if name)
    about = " › ".join(trail) or sentence.text
    return about if len(about) <= _LONGEST_ABOUT else about[: _LONGEST_ABOUT - 1] + "…"


def _precedence(assertion: Assertion) -> tuple[bool, int, str]:
    """Pages in force first, and then the newest."""
    source = assertion.sentence.source
    return (
        assertion.sentence.is_superseded,
        -(source.day or datetime.date.min).toordinal(),
        source.id,
    )


def _page(side: Assertions) -> str:
    return side[0].sentence.source.id
