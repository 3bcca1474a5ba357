"""An audit from start to end."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence

from tts_rag.audit.asking import ask
from tts_rag.audit.clashes import Effort, Remark, compare
from tts_rag.audit.grouping import Dispute, disputes_of, merged
from tts_rag.audit.places import located_remarks
from tts_rag.audit.report import Asked, Coverage, Report, Ruling
from tts_rag.audit.ruling import rule_on
from tts_rag.audit.standing import track_records
from tts_rag.errors import TTSRagError
from tts_rag.filing.trust import with_trust
from tts_rag.index import Index
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.records import Source
from tts_rag.settings import Settings
from tts_rag.steps import Steps

Progress = Callable[[str, int, int], None]  # the stage, how much of it is done, and its size


def audit_index(
    index: Index,
    settings: Settings,
    questions: Sequence[str] = (),
    *,
    scan: bool = True,
    progress: Progress = lambda *_: None,
) -> Report:
    """Compare the index's statements, unless `scan` is off, and answer the questions."""
    sources: list[Source] = []
    remarks: list[Remark] = []
    for stored in index.stored_sources():
        sources.append(with_trust(stored.source, settings.trust))
        placed = zip(stored.languages, stored.passages, strict=True) if scan else ()
        for language, passage in placed:
            remarks += located_remarks(sources[-1], passage, language)
    effort, journal = Effort(progress=progress), Journal()
    matches = compare(remarks, Toolkit(settings), effort)
    answers = list(_ask_all(index, settings, questions, journal, progress))
    disputes = merged(disputes_of(remarks, matches), [d for _, found in answers for d in found])
    conflicts = sorted(
        (rule_on(dispute, settings.prefer_newest) for dispute in disputes),
        key=lambda conflict: (conflict.ruling == Ruling.UNDECIDED, -len(conflict.fixes)),
    )
    if len(sources) < 2:
        journal.warn("The index has fewer than two documents, so there is nothing to compare.")
    return Report(
        str(index.path),
        Coverage(len(sources), len(remarks), effort.comparisons, effort.inferences),
        tuple(conflicts),
        track_records(sources, remarks, matches, conflicts),
        tuple(asked for asked, _ in answers),
        tuple(journal.warnings),
    )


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
