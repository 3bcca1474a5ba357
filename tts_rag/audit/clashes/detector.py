"""Comparing statements: neighbours first, then values, and NLI only on what is left."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from tts_rag.audit.clashes.gists import gists_of
from tts_rag.audit.clashes.leads import Lead, Sort, find_leads
from tts_rag.audit.clashes.neighbours import near_pairs, worded_alike
from tts_rag.audit.clashes.remarks import Remark
from tts_rag.audit.clashes.subjects import Subjects
from tts_rag.audit.clashes.trials import bears_out
from tts_rag.filing.paths import path_of
from tts_rag.filing.scope import Scope
from tts_rag.filing.scopes import ScopeReader
from tts_rag.models.entailment import Inference
from tts_rag.models.toolkit import Toolkit

_Item = TypeVar("_Item")

_NEAR = 0.4  # cosine
_BATCH = 256
# How much less alike than a clashing statement another may be, and still take its place.
_AGREEING_MARGIN, _CLASHING_MARGIN = 0.1, -0.03


@dataclass(frozen=True, slots=True)
class Match:
    """Two remarks, by position, that are about the same thing. A row can match once a cell."""

    one: int
    other: int
    agrees: bool
    values: tuple[str, str] | None  # the words compared; None if it is the statements as a whole
    likeness: float


@dataclass(slots=True)
class Effort:
    """Counts the work. `progress` is told the stage, how much of it is done, and its size."""

    progress: Callable[[str, int, int], None] = lambda *_: None
    comparisons: int = 0
    inferences: int = 0


def compare(
    remarks: Sequence[Remark], toolkit: Toolkit, effort: Effort | None = None
) -> list[Match]:
    """Return the pairs from different sources that agree or clash. Others are left out."""
    if len({remark.source.id for remark in remarks}) < 2:
        return []
    counted = _Counted(toolkit, effort or Effort())
    gists = [gist for number, remark in enumerate(remarks) for gist in gists_of(number, remark)]
    sources = np.unique([remarks[gist.remark].source.id for gist in gists], return_inverse=True)[1]
    subjects = Subjects(gists, counted.embed)
    pairs = near_pairs(subjects.vectors, sources, _NEAR) | worded_alike(subjects.terms, sources)
    scope = _scopes(remarks)
    in_scope = (
        (one, other)
        for one, other in counted.each("Comparing", sorted(pairs))
        if not scope(gists[one].remark).differs(scope(gists[other].remark))
    )
    leads = find_leads(in_scope, gists, subjects)
    counted.effort.comparisons += len(pairs)
    suspects = list(_unexplained(leads, sources))
    clashes = [
        lead
        for lead in counted.each("Checking", suspects)
        if bears_out(lead, gists[lead.one], gists[lead.other], counted)
    ]
    clashing = {(lead.one, lead.other) for lead in clashes}
    agreements = [lead for lead in leads if lead.agrees and (lead.one, lead.other) not in clashing]
    matches: dict[tuple[object, ...], Match] = {}
    for lead in (*clashes, *agreements):
        fields = gists[lead.one].remark, gists[lead.other].remark, lead.agrees, lead.values
        matches.setdefault(fields, Match(*fields, round(lead.likeness, 3)))
    return list(matches.values())


def _unexplained(leads: Sequence[Lead], sources: NDArray[np.int64]) -> Iterator[Lead]:
    """A statement clashes only with its best match in a document, and not if that agrees with it.

    "Hotels cost up to 150" does not clash with a policy's meal limit if its hotel limit is 150.
    """
    matches: dict[tuple[int, int], list[tuple[Lead, tuple[str, ...]]]] = defaultdict(list)
    for lead in leads:
        for own, theirs, values in lead.both_ways():
            matches[own, sources[theirs]].append((lead, values))
    for lead in (lead for lead in leads if lead.is_suspect):
        if not any(
            _displaces(rival, rival_values, lead, values)
            for own, theirs, values in lead.both_ways()
            for rival, rival_values in matches[own, sources[theirs]]
            if (rival.one, rival.other) != (lead.one, lead.other)
        ):
            yield lead


def _displaces(rival: Lead, its: tuple[str, ...], lead: Lead, values: tuple[str, ...]) -> bool:
    if values and (its[:1] != values[:1] or its == values):
        return False  # it is about another of the statement's values, or is the same clash
    margin = _AGREEING_MARGIN if rival.sort == Sort.SAME else _CLASHING_MARGIN
    return rival.likeness > lead.likeness - margin


def _scopes(remarks: Sequence[Remark]) -> Callable[[int], Scope]:
    reader = ScopeReader((remark.source, remark.quote, remark.language) for remark in remarks)

    @functools.cache
    def scope(number: int) -> Scope:
        remark = remarks[number]
        found = reader.of_passage(remark.source, remark.quote, remark.language)
        # A record has no path, so its title is all that can tell Germany's rule from Japan's.
        title = "" if path_of(remark.source) else remark.source.title or ""
        found = reader.named_in(title, remark.language).narrowed(found)
        for text in (remark.lead_in, remark.quote.text):
            found = found.narrowed(reader.named_in(text, remark.language))
        return found

    return scope


class _Counted:
    """The models for one comparison: nothing is embedded twice, and the work is reported."""

    def __init__(self, toolkit: Toolkit, effort: Effort) -> None:
        self._toolkit, self.effort = toolkit, effort
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        new = sorted(
            {text for text in texts if text not in self._vectors}, key=lambda t: (len(t), t)
        )
        for start in range(0, len(new), _BATCH):
            if len(new) > _BATCH:
                self.effort.progress("Embedding", start, len(new))
            batch = new[start : start + _BATCH]
            self._vectors.update(zip(batch, self._toolkit.embed(batch), strict=True))
        return np.array([self._vectors[text] for text in texts])

    def infer(self, premise: str, hypothesis: str) -> Inference:
        self.effort.inferences += 1
        return self._toolkit.infer(premise, hypothesis)

    def relevance(self, question: str, text: str) -> float:
        return float(self._toolkit.relevance(question, [text])[0])

    def each(self, stage: str, items: Sequence[_Item]) -> Iterator[_Item]:
        for done, item in enumerate(items):
            self.effort.progress(stage, done, len(items))
            yield item
