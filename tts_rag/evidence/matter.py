"""Which readings from documents are on the ballot: the surest, and those on the same matter.

A newer version or another country's rule words the matter alike, however faintly it was read.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tts_rag.parts import Statement
from tts_rag.scoring.table import Flags, Floats
from tts_rag.text.values.compare import Value, read_value, same_kind
from tts_rag.voting.ballots import FIRM
from tts_rag.voting.copies import Embed, with_one_figure

# Logits of a reading's confidence.
_ANSWERS, _PLAINLY_ANSWERS = 0.33, 2.0
_SECONDED = 0.2
_CLOSE_BEHIND, _BEHIND, _FAR_BEHIND = 1.5, 2.5, 5.0
# Cosines of two sentences.
_RELATED, _SAME_MATTER, _SAME_WORDS = 0.55, 0.72, 0.85


def on_one_matter(embed: Embed, claims: Sequence[Statement], by_voter: Floats) -> Flags:
    read = np.flatnonzero(by_voter.any(axis=0))
    readings = [claims[claim] for claim in read.tolist()]
    chances = np.array([reading.confidence for reading in readings]).clip(1e-9, 1 - 1e-9)
    logits = np.log(chances / (1 - chances))
    lead = int((logits + _SECONDED * (by_voter[:, read] >= FIRM).sum(axis=0).clip(0, 3)).argmax())
    admitted = np.zeros(len(claims), dtype=bool)
    if logits[lead] < _ANSWERS:
        return admitted
    vectors = embed([with_one_figure(reading.sentence) for reading in readings])
    values = [read_value(reading.value or "", reading.language) for reading in readings]
    fitting = np.array([_of_a_kind(value, values[lead]) for value in values])
    behind = logits[lead] - logits
    agrees = (by_voter[:, read] == by_voter[:, read[[lead]]]).all(axis=0)
    variant = np.array([reading.scope.differs(readings[lead].scope) for reading in readings])
    related = vectors @ vectors[lead] >= _RELATED
    in_one_unit = np.array([_in_one_unit(value, values[lead]) for value in values])
    heard = (logits >= _PLAINLY_ANSWERS) & (behind <= _BEHIND) | (np.arange(len(read)) == lead)
    heard |= related & (logits >= _ANSWERS) & (agrees | (behind <= _CLOSE_BEHIND))
    heard |= related & agrees & (behind <= _FAR_BEHIND)
    heard |= related & variant & (behind <= _BEHIND) & (logits >= 0)
    heard &= fitting & in_one_unit
    for _ in range(2):  # a wiki's wording leads to the old policy's, and that to the new one's
        likeness = (vectors @ vectors[heard].T).max(axis=1)
        alike = likeness >= np.where(in_one_unit, _SAME_MATTER, _SAME_WORDS)
        heard |= fitting & (behind <= _FAR_BEHIND) & alike
    admitted[read[heard]] = True
    return admitted


def _in_one_unit(one: Value, other: Value) -> bool:
    """Hours are not days, but countries have their own currencies."""
    units = {q.unit for value in (one, other) for q in value.quantities[:1] if q.unit}
    return len(units) < 2 or all(map(str.isupper, units))


def _of_a_kind(one: Value, other: Value) -> bool:
    return same_kind(one, other) and bool(one.quantities or one.date) == bool(
        other.quantities or other.date
    )
