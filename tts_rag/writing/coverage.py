"""Making up for the points that an LLM's summary or comparison leaves out."""

from __future__ import annotations

from collections.abc import Container

from tts_rag.journal import Journal
from tts_rag.writing.brief import Brief, Finding, Written
from tts_rag.writing.extracts import by_matter, point_lines
from tts_rag.writing.labels import scope_labels
from tts_rag.writing.quotes import Bibliography


def completed(brief: Brief, written: Written, cited: Container[int], journal: Journal) -> Written:
    """Quote what must not be missing after the text, whose start may be with the user already.

    `cited` holds the numbers of the findings that it cites, from 1.
    """
    missing = [finding for n, finding in enumerate(brief.findings, 1) if n not in cited]
    if not (owed := _owed(brief, missing)):
        return written
    journal.warn("The LLM's answer leaves out points of the sources, so they are quoted after it.")
    labels, quotes = scope_labels(brief), Bibliography(written.citations)
    lines = [line for sides in by_matter(owed) for line in point_lines(sides, labels, quotes)]
    return Written("\n".join((written.text, *lines)), quotes.citations)


def _owed(brief: Brief, missing: list[Finding]) -> list[Finding]:
    """Every side of a dispute and of a comparison is owed, and half of all points."""
    labels = scope_labels(brief)
    given = {label for finding, label in labels.items() if finding not in missing}
    thin = 2 * len(missing) > len(brief.findings)
    owed = {f.matter for f in missing if thin or f.disputed or labels[f] not in {"", *given}}
    return [finding for finding in brief.findings if finding.matter in owed]
