"""A pipeline's use of its track record."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from tts_rag.errors import InputError, StorageError
from tts_rag.journal import Journal
from tts_rag.records import Source
from tts_rag.track_record.scores import LABELS, Scores
from tts_rag.track_record.store import History, TrackRecord, storable
from tts_rag.track_record.weighing import POSITION, contested_facts, weighed
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.outcome import Outcome

if TYPE_CHECKING:
    from tts_rag.index import Index

Where = Mapping[str, Any] | None


def consult(
    record: TrackRecord,
    evidence: Evidence,
    decide: Callable[[Evidence], Outcome],
    index: Index | None,
    where: Where,
    journal: Journal,
) -> Evidence:
    """Weigh the votes by earlier facts, and add this question's. A failing file costs no answer."""
    further = tuple(consult(record, e, decide, index, where, journal) for e in evidence.further)
    outcome = decide(evidence)
    facts = contested_facts(outcome)
    try:
        if outcome.told and len(evidence.excerpts) > 1:
            history = _within(record.read(without=facts), index, where)
            outcome = weighed(outcome, Scores(history), decide)
        if facts and journal.adds_to_record:
            record.add(*facts)
    except StorageError as error:
        journal.warn(f"The track record was left out. {journal.quoting(error)}.")
    return replace(outcome.evidence, further=further)


def give_feedback(
    record: TrackRecord, source: Source | str, label: str, index: Index | None, where: Where
) -> None:
    label = " ".join(str(label).lower().replace("_", " ").replace("-", " ").split())
    if label not in LABELS:
        raise InputError(
            f"There is no feedback {label!r:.60}. Say 'right', 'wrong' or 'out of date'."
        )
    if isinstance(source, Source):
        return record.add_feedback(str(source.origin), source.id, label)
    if not isinstance(source, str) or not source.strip():
        raise InputError("The source is empty or not text. Give a Source, its id or its origin.")
    if index and (stored := index.stored_source(storable(source), where)):
        return record.add_feedback(str(stored.source.origin), source, label)
    name = storable(source)
    entries = () if where else record.read().entries  # an origin may have pages outside `where`
    origins = {entry.origin for entry in entries if name in (entry.origin, entry.source_id)}
    if len(origins) > 1 and name not in origins:
        raise InputError(f"Several origins have had a source {source!r:.80}. Give its origin.")
    if index and not origins and (where or not index.ids({"origin": name})):
        raise InputError(f"There is no source or origin {source!r:.80}. Check the name.")
    return record.add_feedback(origins.pop() if len(origins) == 1 else name, source, label)


def _within(history: History, index: Index | None, where: Where) -> History:
    """Whoever may read only part of an index learns nothing of the rest from a weight or count."""
    if index is None:  # a request's source 2 is not the index's row 2
        named = [each for each in history.feedback if not POSITION.fullmatch(each.origin)]
        return History(history.entries, named)
    if not where:
        return history
    ids = {entry.source_id for entry in history.entries} | {f.source_id for f in history.feedback}
    visible = index.ids({"id": sorted(ids)}, where) if ids else set()
    return History(
        [entry for entry in history.entries if entry.source_id in visible],
        [each for each in history.feedback if each.source_id in visible],
    )
