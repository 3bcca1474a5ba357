"""Whether sources that could not be read might have changed the ballot."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import compress

import numpy as np

from tts_rag.errors import LLMError
from tts_rag.parts import Excerpt
from tts_rag.scoring.ballot import hold_ballot
from tts_rag.scoring.table import Role
from tts_rag.voting.evidence import Evidence

_SURE_LEAD = 0.5  # votes; it always prevails


def require_unaffected(evidence: Evidence, lost: Collection[str]) -> None:
    """`lost` are ids among the evidence's failures."""
    excerpts = [excerpt for excerpt in evidence.excerpts if excerpt.source.id in lost]
    if lost and _could_change(evidence, excerpts):
        cause = evidence.failures[next(iter(lost))]
        raise LLMError(f"Could not read {', '.join(lost)}, which may change the answer. {cause}")


def _could_change(evidence: Evidence, lost: Sequence[Excerpt]) -> bool:
    """Suppose that they all backed the strongest rival of each answer that stands."""
    table, tally = evidence.table, hold_ballot(evidence.table)
    standing = tally.standing & (table.roles == Role.ANSWER)
    answered = {claim.part for claim in compress(evidence.claims, standing)}
    if len(answered) < max(len(evidence.question.forms), 1):
        return True
    sources = [excerpt.source for excerpt in lost if not excerpt.is_outdated]
    if not sources:
        return False
    backing = tally.backing[:, standing] > 0
    current = [not excerpt.is_outdated for excerpt in evidence.excerpts]
    if not backing[current].any(axis=0).all():  # one current page silences any number of old ones
        return True
    lead = (tally.votes - (tally.rivals * tally.votes).max(axis=1))[standing]
    trust, dates = ((backing * each[:, None]).max(axis=0) for each in (table.trust, table.dates))
    newest = max(source.day.toordinal() if source.day else 0 for source in sources)
    return bool(
        np.any(lead - sum(source.trust for source in sources) < _SURE_LEAD)
        or np.any(trust < max(source.trust for source in sources))
        or np.any((dates > 0) & (dates < newest))
    )
