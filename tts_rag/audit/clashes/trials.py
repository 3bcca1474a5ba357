"""Asking the models whether a suspected clash is one.

An NLI model calls nearly any two sentences with different figures a contradiction. So it is asked
something else: if both gave the same value, would one follow from the other?
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

import regex

from tts_rag.audit.clashes.gists import Gist, blanked
from tts_rag.audit.clashes.leads import Lead, Sort
from tts_rag.audit.clashes.vocabulary import words_of
from tts_rag.models.entailment import Inference

Infer = Callable[[str, str], Inference]

_SAME_THING = 0.68
_FOR_RELEVANCE, _MOST_LOG_ODDS = 0.02, 5.0
_LONG = 12  # words that carry meaning
_TO = r" ?(?:から|→|->|to|auf|à|a|[^\d。]{0,3}[到至为]) ?"
_TERSE = 40  # characters
_ENTAILED = Inference(entails=1, contradicts=0)
_CONTRADICTS, _CONTRADICTS_AND_ALIKE = 0.65, 1.42
_SURE = 0.9
_DOUBTFUL = 0.5


class Models(Protocol):
    def infer(self, premise: str, hypothesis: str) -> Inference: ...

    def relevance(self, question: str, text: str) -> float: ...


def bears_out(lead: Lead, one: Gist, other: Gist, models: Models) -> bool:
    infer = models.infer
    if lead.values is None:
        pairs = ((one, other), (other, one))
        needed = max(_CONTRADICTS, _CONTRADICTS_AND_ALIKE - lead.likeness)
        return (
            needed < 1
            and max(_lengths(one, other)) < _LONG
            and _relevance(one, other, models) > -_MOST_LOG_ODDS
            and all(infer(a.text, b.text).contradicts >= needed for a, b in pairs)
        )
    own, theirs = lead.values
    if lead.sort == Sort.CHANGE:
        if len(one.mentions) > len(other.mentions):
            return _announces(one, own, other, theirs, infer)
        return _announces(other, theirs, one, own, infer)
    swaps = lead.swaps or (lead.values,)
    levelled = (
        (_placed(one, _swapped(one, dict(swaps))), other.text),
        (_placed(other, _swapped(other, {b: a for a, b in swaps})), one.text),
    )
    if lead.sort == Sort.NAME:
        return _is_office(one, own, infer) and all(infer(*q).entails >= _SURE for q in levelled)
    return _are_one_fact(lead, one, other, levelled, models)


def _are_one_fact(
    lead: Lead, one: Gist, other: Gist, levelled: Sequence[tuple[str, str]], models: Models
) -> bool:
    short, long = _lengths(one, other)
    if one.blank == other.blank and lead.likeness >= _SURE:
        return True
    # Long sentences on one topic share many words without stating the same fact.
    doubt = min(0.02 * max(short - 5, 0) + 0.01 * max(long - 10, 0), 0.4)
    relevance = _FOR_RELEVANCE * _relevance(one, other, models)

    def is_enough(readings: Sequence[Inference]) -> bool:
        weaker, stronger = sorted(reading.entails for reading in readings)
        evidence = 0.12 * stronger + 0.05 * weaker - 0.35 * max(r.contradicts for r in readings)
        evidence += min(relevance, relevance * stronger) - doubt * (1 - 0.6 * weaker)
        return lead.likeness + evidence >= _SAME_THING and (short < _LONG or weaker >= _DOUBTFUL)

    # Each call is made only while the best that the rest could give would still be enough.
    readings = [_ENTAILED, _ENTAILED]
    for place, pair in enumerate(sorted(levelled, key=lambda pair: len(pair[1]))):
        if not is_enough(readings):
            return False
        readings[place] = models.infer(*pair)
    return is_enough(readings)


def _lengths(*gists: Gist) -> list[int]:
    return sorted(len(words_of(gist.blank, gist.language)) for gist in gists)


def _relevance(one: Gist, other: Gist, models: Models) -> float:
    """How well one answers a search for the other's blanks."""
    log_odds = []
    for own, theirs in ((one, other), (other, one)):
        search = blanked(own.text, own.language, "")
        if len(search) < _TERSE and (subject := own.heading or own.title):
            search = f"{subject}: {search}"
        log_odds.append(models.relevance(search, _placed(theirs, theirs.text)))
    return min(max(*log_odds, -_MOST_LOG_ODDS), _MOST_LOG_ODDS)


def _announces(notice: Gist, new: str, page: Gist, old: str, infer: Infer) -> bool:
    """Whether the page follows from the notice with the new value, but not as it stands."""
    # The model can mistake the direction of "from X to Y", above all in Japanese.
    if regex.search(regex.escape(new) + _TO + regex.escape(old), notice.text):
        return False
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
