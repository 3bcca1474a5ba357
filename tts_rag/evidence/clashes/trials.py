"""Asking the NLI model whether a suspected clash is one.

The model calls nearly any two sentences with different figures a contradiction. So it is asked
something else: if both gave the same value, would one follow from the other?
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

import regex

from tts_rag.evidence.clashes.gists import Gist
from tts_rag.evidence.clashes.leads import Lead, Sort
from tts_rag.evidence.reading.entailment import Inference

Infer = Callable[[str, str], Inference]

_SAME_THING = 0.71
_CONTRADICTS, _CONTRADICTS_AND_ALIKE = 0.65, 1.42
_SURE = 0.9
_DOUBTFUL = 0.5


def bears_out(lead: Lead, one: Gist, other: Gist, infer: Infer) -> bool:
    if lead.values is None:
        pairs = ((one, other), (other, one))
        needed = max(_CONTRADICTS, _CONTRADICTS_AND_ALIKE - lead.likeness)
        return needed < 1 and all(infer(a.text, b.text).contradicts >= needed for a, b in pairs)
    own, theirs = lead.values
    if lead.sort == Sort.CHANGE:
        if theirs in one.text or len(one.mentions) > len(other.mentions):
            return _announces(one, own, other, theirs, infer)
        return _announces(other, theirs, one, own, infer)
    swaps = lead.swaps or (lead.values,)
    questions = (
        (_placed(one, _swapped(one, dict(swaps))), other.text),
        (_placed(other, _swapped(other, {b: a for a, b in swaps})), one.text),
    )
    if lead.sort == Sort.NAME:
        return _is_office(one, own, infer) and all(infer(*q).entails >= _SURE for q in questions)
    if one.blank == other.blank and lead.likeness >= _SURE:
        return True
    # The longer is likelier to imply the shorter, and if it does not, one call is often enough.
    longer, shorter = sorted(questions, key=lambda question: len(question[1]))
    first = infer(*longer)
    if _evidence(lead, first, Inference(entails=1, contradicts=0)) < _SAME_THING:
        return False
    return _evidence(lead, first, infer(*shorter)) >= _SAME_THING


def _evidence(lead: Lead, *readings: Inference) -> float:
    weaker, stronger = sorted(reading.entails for reading in readings)
    against = max(reading.contradicts for reading in readings)
    return lead.likeness + 0.12 * stronger + 0.05 * weaker - 0.35 * against


def _announces(notice: Gist, new: str, page: Gist, old: str, infer: Infer) -> bool:
    """Whether the page follows from the notice with the new value, but not as it stands."""
    premise = _placed(notice, notice.text)
    return (
        infer(premise, _swapped(page, {old: new})).entails >= _SURE
        and infer(premise, page.text).entails < _DOUBTFUL
    )


def _is_office(gist: Gist, name: str, infer: Infer) -> bool:
    """Many can work in a team, but only one is its head."""
    return infer(gist.text, f"{name} is responsible for it.").entails >= _SURE


def _swapped(gist: Gist, swaps: Mapping[str, str]) -> str:
    values = "|".join(map(regex.escape, sorted(swaps, key=len, reverse=True)))
    return regex.sub(rf"(?<!\d)(?:{values})(?!\d)", lambda value: swaps[value[0]], gist.text)


def _placed(gist: Gist, text: str) -> str:
    trail = ". ".join(filter(None, (gist.title, gist.heading)))
    return f"{trail}: {text}" if trail else text
