"""An audit's disputes as facts for the track record, on the same terms as a question's."""

from __future__ import annotations

from collections import defaultdict

from tts_rag.audit.grouping import Dispute
from tts_rag.audit.ruling import tabulated
from tts_rag.records import Source
from tts_rag.scoring.ballot import hold_ballot
from tts_rag.track_record.store import Fact


def fact_of(dispute: Dispute) -> Fact:
    """One source for each independent voter that is in force. Empty if no two such clash."""
    in_force = (tuple(a for a in side if not a.sentence.is_superseded) for side in dispute.sides)
    if len(sides := list(filter(None, in_force))) < 2:
        return []
    table = tabulated(sides).table
    tally = hold_ballot(table)
    if (tally.protected & (tally.votes < tally.votes.max())).any():
        return []  # a newer page against older ones may be the first to know
    said: dict[int, dict[int, tuple[Source, str]]] = defaultdict(dict)  # by voter and side
    placed = ((at, assertion.sentence) for at, side in enumerate(sides) for assertion in side)
    for voter, (at, sentence) in zip(table.voters.tolist(), placed, strict=True):
        said[voter].setdefault(at, (sentence.source, sentence.quote.text))
    backers = ([own[at] for own in said.values() if own.keys() == {at}] for at in range(len(sides)))
    fact = list(filter(None, backers))
    return fact if len(fact) > 1 else []
