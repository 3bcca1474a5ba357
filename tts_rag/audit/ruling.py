"""Which side of a dispute prevails, by the ballot that answers use, and so which pages to fix."""

from __future__ import annotations

import datetime
from collections.abc import Sequence

import numpy as np

from tts_rag.audit.grouping import Dispute, Voices
from tts_rag.audit.remarks import Voice
from tts_rag.audit.report import Conflict, ConflictKind, Fix, Quote, Ruling, Side
from tts_rag.parts import Excerpt, Question, Relations, Statement
from tts_rag.scoring.ballot import Tally, hold_ballot
from tts_rag.scoring.table import CONTRADICT, SUPPORT
from tts_rag.text.copies import is_rewrite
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
        _fix(voice, outcomes[side], second if side is first else first)
        for side in sides
        if outcomes[side] != Ruling.PREVAILED
        for voice in side
    )
    in_force = sum(not side[0].remark.is_superseded for side in sides)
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


def _is_outdated(side: Voices, sides: Sequence[Voices]) -> bool:
    """A value that a later edition replaced stays stale, however many or new its pages are."""
    remarks = [voice.remark for voice in side]
    heirs = {heir for remark in remarks if remark.edition for heir in remark.edition.current}
    heirs -= {remark.source.id for remark in remarks}
    trust = max((r.source.trust for r in remarks if not r.is_superseded), default=0)
    rivals = (voice.remark.source for other in sides for voice in other)
    return remarks[0].is_superseded or any(s.id in heirs and s.trust >= trust for s in rivals)


def _decide(sides: Sequence[Voices], prefer_newest: bool) -> tuple[dict[Voices, Ruling], str]:
    if len(sides) == 1:
        return {sides[0]: Ruling.PREVAILED}, f"{_page(sides[0])} is in force."
    table = _tabulated(sides).table
    tally = hold_ballot(table, prefer_newest=prefer_newest)
    standing = np.flatnonzero(tally.standing).tolist()
    best = max(standing or [0], key=lambda side: tally.votes[side])
    outcomes = {
        side: Ruling.UNDECIDED if at in standing or not standing else _loss(tally, at, best)
        for at, side in enumerate(sides)
    }
    votes = " to ".join(f"{votes:.3g}" for votes in sorted(tally.votes, reverse=True))
    if len(standing) != 1:
        why = "the side with fewer is newer or more trusted" if tally.votes.min() < tally.votes.max() else "nothing else decides"
        return outcomes, f"The votes are {votes}, and {why}."
    newest = f"{_page(sides[best])} is the newest."
    reason = newest if Ruling.OLDER in outcomes.values() else f"The vote is {votes}."
    return outcomes | {sides[best]: Ruling.PREVAILED}, reason


def _loss(tally: Tally, side: int, winner: int) -> Ruling:
    if tally.votes[winner] <= tally.votes[side]:
        return Ruling.OLDER
    return Ruling.OUTVOTED if tally.voters[winner] > tally.voters[side] else Ruling.LESS_TRUSTED


def _tabulated(sides: Sequence[Voices]) -> Tabulated:
    """A row for each statement, and a claim for each side."""
    remarks = [voice.remark for side in sides for voice in side]
    held = np.repeat(np.eye(len(sides), dtype=bool), [len(side) for side in sides], axis=0)
    claims = [Statement(f"side {number}", "en") for number in range(len(sides))]
    equal = np.eye(len(sides), dtype=bool)
    copies = [
        [
            folded_words(a.text) == folded_words(b.text)
            or is_rewrite(a.passage.text, b.passage.text, "")
            for b in remarks
        ]
        for a in remarks
    ]
    return tabulate(
        Question("", "en"),
        [Excerpt(r.source, (r.passage,), r.language, edition=r.edition) for r in remarks],
        claims,
        Drafts([[claims[side]] for side in held.argmax(axis=1)], {}, leave_one_out=False),
        np.where(held, SUPPORT, CONTRADICT),
        Relations(equal, ~equal),
        np.array(copies),
        floor=0,
    )


def _side(side: Voices, outcome: Ruling) -> Side:
    table = _tabulated([side]).table
    first: dict[int, Voice] = {}  # of each voter
    quotes = []
    for voice, voter in zip(side, table.voters.tolist(), strict=True):
        remark, source = voice.remark, voice.remark.source
        shared = source.id if remark.is_superseded else first.setdefault(voter, voice).remark.source.id
        date = remark.edition.date if remark.edition else source.date and str(source.date)[:10]
        quotes.append(
            Quote(
                *(source.id, str(source.origin), source.title, date, remark.quote.location),
                *(remark.language, remark.quote.text, voice.value, remark.is_superseded),
                shares_vote_with=None if shared == source.id else shared,
            )
        )
    voters = tuple(str(voice.remark.source.origin) for voice in first.values())
    return Side(side[0].value, outcome, tuple(dict.fromkeys(quotes)), voters)


def _fix(voice: Voice, why: Ruling, rival: Voices) -> Fix:
    if voice.remark.is_superseded:
        why, action = Ruling.OLDER, "Superseded, so keep it only as a record"
    else:
        action = "Check which is right" if why == Ruling.UNDECIDED else "Correct it"
    if voice.value and rival[0].value:
        advice = f"{action}: it says “{voice.value}”, and {_page(rival)} says “{rival[0].value}”."
    else:
        advice = f"{action}: {_page(rival)} says “{rival[0].remark.text}”"
    return Fix(voice.remark.source.id, voice.remark.quote.location, why, advice)


def _about(voice: Voice) -> str:
    remark = voice.remark
    trail = dict.fromkeys(filter(None, (remark.source.title, *remark.quote.headings[-1:])))
    about = " › ".join(trail) or remark.text
    return about if len(about) <= _LONGEST_ABOUT else about[: _LONGEST_ABOUT - 1] + "…"


def _precedence(voice: Voice) -> tuple[bool, int, str]:
    """Pages in force first, and then the newest."""
    source = voice.remark.source
    return voice.remark.is_superseded, -(source.day or datetime.date.min).toordinal(), source.id


def _page(side: Voices) -> str:
    return side[0].remark.source.id
