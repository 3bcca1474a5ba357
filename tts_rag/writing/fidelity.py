"""Whether a generated answer says what the filter found, and nothing that it rejected."""

from __future__ import annotations

from collections.abc import Sequence

import regex

from tts_rag.errors import TTSRagError
from tts_rag.journal import Journal
from tts_rag.parts import Excerpt, Judge, Statement
from tts_rag.records import Passage, Source, Stance, Status
from tts_rag.text.languages import detect_language
from tts_rag.writing.brief import Brief, Finding, Written
from tts_rag.writing.citations import without_dates, wording
from tts_rag.writing.labels import scope_labels

_MARKERS = regex.compile(r" (?:\[\d+\])+")


def repeats_rejected(
    brief: Brief, sentences: Sequence[str], judge: Judge, journal: Journal
) -> list[bool]:
    """Which sentences repeat a rejected claim. Where the values tell, no judge is asked."""
    rejected = list({claim.text: claim for claim in brief.rejected}.values())
    found = [
        any(_names(_without_findings(text, brief, claim), claim) for claim in rejected)
        for text in sentences
    ]
    comparable = all(map(_has_value, rejected))
    unclear = [
        position
        for position, text in enumerate(sentences)
        if rejected
        and not found[position]
        and not any(_is_worded(text, f) or (comparable and _gives(text, f)) for f in brief.findings)
    ]
    rows = _stances(brief, [sentences[position] for position in unclear], rejected, judge, journal)
    for position, row in zip(unclear, rows, strict=True):
        found[position] = Stance.SUPPORT in row
    return found


def missing_findings(
    brief: Brief, written: Written, judge: Judge | None, journal: Journal
) -> list[Finding]:
    """The findings that the answer lacks. Without a judge, also those given in other words."""
    text = _MARKERS.sub("", written.text)
    if brief.status == Status.DISPUTED:
        text = without_dates(text, brief.excerpts)
    language = detect_language(text, [brief.question.language])
    cited = {citation.source_id for citation in written.citations}
    labels = scope_labels(brief)
    unnamed = [f.witnesses[0].statement for f in brief.findings if not _gives(text, f)]
    stances: dict[Statement, Stance | None] = dict.fromkeys(unnamed)
    if judge and unnamed:
        [row] = _stances(brief, [text], unnamed, judge, journal)
        stances.update(zip(unnamed, row, strict=True))

    def given(finding: Finding) -> bool:
        has_citation = any(witness.excerpt.source.id in cited for witness in finding.witnesses)
        claim = finding.witnesses[0].statement
        if stances.get(claim, Stance.SUPPORT) == Stance.SUPPORT:
            return has_citation or not (finding.disputed or labels[finding])
        # Weaker judges abstain on a translation. Its citation was checked, and has to do.
        return has_citation and claim.language != language and stances[claim] == Stance.ABSTAIN

    return [finding for finding in brief.findings if not given(finding)]


def fault_of(brief: Brief, missing: Sequence[Finding]) -> str | None:
    """Say what makes an answer without these findings unfit, as the end of "The answer …"."""
    if any(finding.disputed for finding in missing):
        return "leaves out a side of the dispute"
    if any(map(scope_labels(brief).get, missing)):
        return "leaves out one of the cases that the sources tell apart"
    if missing and len(missing) == len(brief.findings):
        return "does not give what the sources say"
    return None


def _stances(
    brief: Brief, texts: Sequence[str], claims: Sequence[Statement], judge: Judge, journal: Journal
) -> list[Sequence[Stance]]:
    likely = [brief.question.language]
    excerpts = [
        Excerpt(Source("the answer", text), (Passage(text),), detect_language(text, likely))
        for text in texts
    ]
    rows = []
    for row in judge.judge(brief.question, excerpts, claims, journal) if texts else []:
        if isinstance(row, TTSRagError):
            raise row
        rows.append(row)
    return rows


def _gives(text: str, finding: Finding) -> bool:
    """Whether the text holds a witness's value or its whole claim."""
    claims = (witness.statement for witness in finding.witnesses)
    return any(_names(text, claim) or wording(claim.text) in wording(text) for claim in claims)


def _is_worded(text: str, finding: Finding) -> bool:
    return any(wording(witness.statement.text) == wording(text) for witness in finding.witnesses)


def _has_value(claim: Statement) -> bool:
    return wording(claim.value or "").strip() not in ("", "yes", "no")


def _names(text: str, claim: Statement) -> bool:
    return _has_value(claim) and wording(claim.value or "") in wording(text)


def _without_findings(text: str, brief: Brief, claim: Statement) -> str:
    """Blank what may rightly hold the claim's value, as "1 January 1973" holds "1973"."""
    if _names(brief.question.text, claim):
        return ""
    text = wording(text)
    for finding in brief.findings:
        for witness in finding.witnesses:
            if witness.statement.value and _names(witness.statement.value, claim):
                text = text.replace(wording(witness.statement.value), " ")
    return text
