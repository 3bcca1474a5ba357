"""What a generated answer must not leave out, and making up for it."""

from __future__ import annotations

from collections.abc import Sequence

from tts_rag.journal import Journal
from tts_rag.parts import Form
from tts_rag.text.languages import detect_language
from tts_rag.text.words import content_words, stems
from tts_rag.writing.assignment import Assignment, is_extract
from tts_rag.writing.brief import Brief, Finding, Written
from tts_rag.writing.extracts import by_matter, point_lines
from tts_rag.writing.labels import scope_labels
from tts_rag.writing.markers import Sentence
from tts_rag.writing.quotes import Bibliography


def fault_of(assignment: Assignment, sentences: Sequence[Sentence]) -> str | None:
    """Say what makes these checked sentences unfit as an answer, as the end of "The answer …"."""
    brief = assignment.brief
    lead = next((sentence.cited for sentence in sentences if sentence.cited), None)
    if lead is None:
        return "has no sentence that a kept passage supports"
    if set(lead) <= set(assignment.numbers(brief.earlier)):
        return "leads with a superseded page"
    if brief.question.form != Form.VALUE:  # a long answer is completed instead
        return None
    missing = _missing(assignment, sentences)
    if any(finding.disputed for finding in missing):
        return "leaves out a side of the dispute"
    if any(map(scope_labels(brief).get, missing)):
        return "leaves out one of the cases that the sources tell apart"
    if missing and len(missing) == len(brief.findings) and _is_marked(missing[0]):
        return "does not give what the sources say"
    return None


def completed(
    assignment: Assignment, sentences: Sequence[Sentence], written: Written, journal: Journal
) -> Written:
    """Quote what must not be missing after the text, whose start may be with the user already."""
    brief = assignment.brief
    if not (owed := _owed(brief, _missing(assignment, sentences))):
        return written
    journal.warn("The LLM's answer leaves out points of the sources, so they are quoted after it.")
    labels, quotes = scope_labels(brief), Bibliography(written.citations)
    lines = [line for sides in by_matter(owed) for line in point_lines(sides, labels, quotes)]
    return Written("\n".join((written.text, *lines)), quotes.citations)


def _missing(assignment: Assignment, sentences: Sequence[Sentence]) -> list[Finding]:
    def is_given(finding: Finding) -> bool:
        own = set(assignment.numbers(finding.witnesses))
        said = " ".join(each.text for each in sentences if own.intersection(each.cited))
        return bool(said) and (not _is_marked(finding) or _names(said, finding, assignment.brief))

    return [finding for finding in assignment.brief.findings if not is_given(finding)]


def _is_marked(finding: Finding) -> bool:
    claim = finding.witnesses[0].statement
    return bool(claim.extracted and claim.value)


def _names(text: str, finding: Finding, brief: Brief) -> bool:
    """A small model may copy a true sentence beside the point. A translation cannot be told so."""
    language = detect_language(text, [brief.question.language])
    said = stems(content_words(text, language))
    for claim in (witness.statement for witness in finding.witnesses):
        value = stems(content_words(claim.value or "", claim.language))
        if brief.question.yes_no or claim.language != language or not value or value & said:
            return True
    return False


def _owed(brief: Brief, missing: list[Finding]) -> list[Finding]:
    """Every side of a dispute and of a comparison is owed, and half of all copied points."""
    labels = scope_labels(brief)
    given = {label for finding, label in labels.items() if finding not in missing}
    thin = is_extract(brief) and 2 * len(missing) > len(brief.findings)
    owed = {f.matter for f in missing if thin or f.disputed or labels[f] not in {"", *given}}
    return [finding for finding in brief.findings if finding.matter in owed]
