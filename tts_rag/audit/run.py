"""An audit from start to end."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence

from tts_rag.audit.asking import ask
from tts_rag.audit.changes import links_between_editions
from tts_rag.audit.comparing import Comparer, links_between_pages
from tts_rag.audit.confirming import confirmed
from tts_rag.audit.grouping import Dispute, disputes_of, merged
from tts_rag.audit.neighbours import Progress, vectors_of
from tts_rag.audit.report import Asked, Conflict, ConflictKind, Coverage, Report
from tts_rag.audit.ruling import rule_on
from tts_rag.audit.seeding import fact_of
from tts_rag.audit.sentences import Link, Sentence, sentences_of
from tts_rag.audit.standing import track_records
from tts_rag.backends.llm.prompting import Prompter
from tts_rag.errors import TTSRagError
from tts_rag.filing.trust import with_trust
from tts_rag.index import Index
from tts_rag.journal import Journal
from tts_rag.llm import connect
from tts_rag.models.toolkit import Toolkit
from tts_rag.records import Source
from tts_rag.settings import Settings
from tts_rag.steps import Steps
from tts_rag.track_record.store import TrackRecord


def audit_index(
    index: Index,
    settings: Settings,
    questions: Sequence[str] = (),
    *,
    scan: bool = True,
    record: TrackRecord | None = None,
    progress: Progress = lambda *_: None,
) -> Report:
    """Compare the index's statements, unless `scan` is off, and answer the questions.

    What current pages disagree on is added to `record`.
    """
    sources, sentences = _read(index, settings, scan)
    comparer, journal = Comparer(Toolkit(settings), progress), Journal()
    if len(sources) < 2:
        journal.warn("The index has fewer than two documents, so there is nothing to compare.")
    links = find_links(sentences, comparer) if len(sources) > 1 else []
    found = disputes_of(links)
    if settings.llm:
        with contextlib.closing(connect(settings.llm, settings)) as llm:
            found = confirmed(found, Prompter(llm, settings), journal, progress)
    answers = list(_ask_all(index, settings, questions, journal, progress))
    kept = [dispute for dispute in found if dispute.confirmed is not False]
    kept = merged(kept, [each for _, met in answers for each in met])
    conflicts = _ruled(kept, settings)
    facts = list(filter(None, map(fact_of, kept))) if record else []
    if record:
        record.add(*facts)
    return Report(
        str(index.path),
        Coverage(len(sources), len(sentences), comparer.comparisons, comparer.inferences),
        conflicts,
        track_records(sources, links, conflicts),
        tuple(asked for asked, _ in answers),
        tuple(journal.warnings),
        _ruled([dispute for dispute in found if dispute.confirmed is False], settings),
        len(facts),
    )


def find_links(sentences: Sequence[Sentence], comparer: Comparer) -> list[Link]:
    """The pairs of statements that agree or clash."""
    vectors = vectors_of(sentences, comparer.toolkit.embed, comparer.progress)
    return [
        *links_between_editions(sentences, vectors, comparer),
        *links_between_pages(sentences, vectors, comparer),
    ]


def _read(index: Index, settings: Settings, scan: bool) -> tuple[list[Source], list[Sentence]]:
    sources: list[Source] = []
    sentences: list[Sentence] = []
    editions = index.editions(settings)
    for stored in index.stored_sources():
        sources.append(source := with_trust(stored.source, settings.trust))
        if scan:
            edition = editions.of(source.id)
            for language, passage in zip(stored.languages, stored.passages, strict=True):
                sentences += sentences_of(source, passage, language, edition)
    return sources, sentences


def _ruled(disputes: Sequence[Dispute], settings: Settings) -> tuple[Conflict, ...]:
    def order(conflict: Conflict) -> tuple[bool, bool, float]:
        is_change = conflict.kind == ConflictKind.CHANGE
        return is_change, not conflict.confirmed, -(conflict.likeness or 0)

    return tuple(sorted((rule_on(each, settings.prefer_newest) for each in disputes), key=order))


def _ask_all(
    index: Index, settings: Settings, questions: Sequence[str], journal: Journal, progress: Progress
) -> Iterator[tuple[Asked, list[Dispute]]]:
    if not questions:
        return
    with contextlib.closing(Steps(settings, index)) as steps:
        for done, question in enumerate(questions):
            progress("Asking", done, len(questions))
            own = Journal()
            try:
                yield ask(steps, question, own)
            except TTSRagError as error:
                yield Asked(question, None, error=str(error)), []
            for warning in own.warnings:
                journal.warn(warning)
