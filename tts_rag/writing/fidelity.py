"""Whether a generated answer says what the filter found, and nothing that it rejected."""

from __future__ import annotations

import regex

from tts_rag.errors import TTSRagError
from tts_rag.evidence.parts import Excerpt, Judge, Statement
from tts_rag.journal import Journal
from tts_rag.records import Passage, Source, Stance, Status
from tts_rag.text.languages import detect_language
from tts_rag.text.words import fold, split_words
from tts_rag.writing.brief import Brief, Finding, Written
from tts_rag.writing.citations import without_dates

_MARKERS = regex.compile(r" (?:\[\d+\])+")


def find_fault(brief: Brief, written: Written, judge: Judge, journal: Journal) -> str | None:
    """Say what makes the answer unfit, as the end of "The LLM's answer …"."""
    text = _MARKERS.sub("", written.text)
    if brief.status == Status.DISPUTED:
        text = without_dates(text, brief.excerpts)
    language = detect_language(text, [brief.question.language])
    rejected = list(dict.fromkeys(brief.rejected))
    if any(_names(_without_findings(text, brief, claim), claim) for claim in rejected):
        return "repeats a rejected claim"

    # A value that is written out needs no judge; one in other words does.
    cited = {citation.source_id for citation in written.citations}
    unnamed = [f for f in brief.findings if not any(_names(text, w.statement) for w in f.witnesses)]
    claims = rejected + [finding.witnesses[0].statement for finding in unnamed]
    stances: dict[Statement, Stance] = {}
    if claims:
        answer = Excerpt(Source("the answer", text), (Passage(text),), language)
        [row] = judge.judge(brief.question, [answer], claims, journal)
        if isinstance(row, TTSRagError):
            return f"could not be checked ({str(row).rstrip('.')})"
        stances = dict(zip(claims, row, strict=True))
    if any(stances[claim] == Stance.SUPPORT for claim in rejected):
        return "repeats a rejected claim"

    def given(finding: Finding) -> bool:
        has_citation = any(witness.excerpt.source.id in cited for witness in finding.witnesses)
        if finding not in unnamed:
            return has_citation or not finding.disputed
        claim = finding.witnesses[0].statement
        if stances[claim] == Stance.SUPPORT:
            return has_citation or not finding.disputed
        # Weaker judges abstain on a translation. Its citation was checked, and has to do.
        return has_citation and claim.language != language and stances[claim] == Stance.ABSTAIN

    missing = [finding for finding in brief.findings if not given(finding)]
    if any(finding.disputed for finding in missing):
        return "leaves out a side of the dispute"
    if missing and len(missing) == len(brief.findings):
        return "does not give what the sources say"
    for finding in missing:
        if value := finding.witnesses[0].statement.value:
            journal.warn(f"The answer leaves out {value!r}, which a kept source also gives.")
    return None


def _names(text: str, claim: Statement) -> bool:
    if not claim.value or fold(claim.value) in ("yes", "no"):
        return False
    return bool(_words(claim.value).strip()) and _words(claim.value) in _words(text)


def _without_findings(text: str, brief: Brief, claim: Statement) -> str:
    """Blank what may rightly hold the claim's value, as "1 January 1973" holds "1973"."""
    if _names(brief.question.text, claim):
        return ""
    text = _words(text)
    for finding in brief.findings:
        for witness in finding.witnesses:
            if witness.statement.value and _names(witness.statement.value, claim):
                text = text.replace(_words(witness.statement.value), " ")
    return text


def _words(text: str) -> str:
    return f" {' '.join(split_words(fold(text)))} "
