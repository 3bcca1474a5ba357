"""Whether sources that could not be read might have changed the ballot."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tts_rag.parts import Excerpt
from tts_rag.scoring.ballot import hold_ballot
from tts_rag.scoring.table import Role, Table

_SURE_LEAD = 0.5  # votes; it always prevails


def could_change(table: Table, lost: Sequence[Excerpt]) -> bool:
    """Suppose that they all backed the strongest rival of each answer that stands."""
    tally = hold_ballot(table)
    standing = tally.standing & (table.roles == Role.ANSWER)
    if not standing.any():
        return True
    sources = [excerpt.source for excerpt in lost if not excerpt.is_outdated]
    if not sources:
        return False
    backing = tally.backing[:, standing] > 0
    lead = (tally.votes - (tally.rivals * tally.votes).max(axis=1))[standing]
    trust, dates = ((backing * each[:, None]).max(axis=0) for each in (table.trust, table.dates))
    newest = max(source.day.toordinal() if source.day else 0 for source in sources)
    return bool(
        np.any(lead - sum(source.trust for source in sources) < _SURE_LEAD)
        or np.any(trust < max(source.trust for source in sources))
        or np.any((dates > 0) & (dates < newest))
    )
