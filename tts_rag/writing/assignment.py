"""What an LLM is given to write an answer from: passages, notes and its task."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence

from tts_rag.backends.llm.abridging import abridged
from tts_rag.backends.llm.headings import heading_of
from tts_rag.llm.budget import shortened
from tts_rag.llm.prompts import NO_ANSWER, in_language, inert_line, source_block
from tts_rag.parts import Excerpt, Form
from tts_rag.records import Passage, Status
from tts_rag.writing.brief import Brief, Witness
from tts_rag.writing.citations import Citable, date_of
from tts_rag.writing.labels import scope_labels

_TASK = """\
{sources}

{notes}Answer from the sources alone, {manner}, {language}. \
End each sentence with the number of its source, like [1]. {closing}

Question: {question}"""
_MANNERS = {
    Form.VALUE: "in as few short, full sentences as will do",
    Form.STEPS: "with every step in order, a short sentence each",
    Form.SUMMARY: "in short, full sentences that cover every point and keep its figures",
    Form.COMPARISON: "in short, full sentences that give each side's figures, point by point",
}
_DISPUTE = (
    "{sources} disagree. Give each side a sentence of its own, with its source's date, "
    "if it has one, in round brackets at the end. Take no side, and write no introduction."
)
_SCOPES = "The answer depends on the case. Give every case, and name it."
_LONGEST_NOTE = 200
_WITNESSES_READ = 3  # for each finding


def is_extract(brief: Brief) -> bool:
    """Whether the findings are sentences of the sources, which are then all that is cited."""
    return bool(brief.findings) and brief.question.form != Form.VALUE


def citable_passages(brief: Brief) -> list[Citable]:
    """One for each passage, so that a marker leads to the very text that was checked."""
    if is_extract(brief):
        return [_extract(finding.witnesses[0]) for finding in brief.findings]
    witnesses = [witness for finding in brief.findings for witness in finding.witnesses]
    citable = []
    for excerpt in _needed(brief):
        claims = [w.statement for w in witnesses if w.excerpt.source.id == excerpt.source.id]
        texts = zip(excerpt.passages, abridged(excerpt, claims), strict=True)
        citable += [_citable(excerpt, passage, text) for passage, text in texts if text]
    return citable


def shown_text(brief: Brief, passage: Excerpt) -> str:
    """The passage without the sentences that were outvoted."""
    standing = {w.statement.quote for finding in brief.findings for w in finding.witnesses}
    text = passage.text
    for quote in (claim.quote for claim in brief.rejected):
        if quote and not any(kept and kept.text in quote.text for kept in standing):
            text = text.replace(quote.text, "…")
    return text


def task_for(brief: Brief, passages: Sequence[Excerpt], texts: Sequence[str]) -> str:
    labels = scope_labels(brief)
    headings = list(map(heading_of, passages))
    notes, disputants = "", "The sources"
    if is_extract(brief):
        headings = [
            ": ".join(filter(None, (labels[f], h)))
            for f, h in zip(brief.findings, headings, strict=True)
        ]
        sides = (f"[{n}]" for n, finding in enumerate(brief.findings, 1) if finding.disputed)
        disputants = f"Sources {', '.join(sides)}"
    else:
        findings = ((labels[f], f.witnesses[0].statement.text) for f in brief.findings)
        notes = _note("Give these findings", (": ".join(filter(None, pair)) for pair in findings))
        notes += _note("Leave out these rejected claims", (claim.text for claim in brief.rejected))
    closing = [
        _DISPUTE.format(sources=disputants) * (brief.status == Status.DISPUTED),
        _SCOPES * any(labels.values()),
        f"If they do not tell, write only: {NO_ANSWER}" * (not brief.findings),
    ]
    numbers = [_number(number, passage) for number, passage in enumerate(passages, 1)]
    return _TASK.format(
        sources="\n".join(map(source_block, texts, headings, numbers)),
        notes=notes,
        manner=_MANNERS[brief.question.form],
        language=in_language(brief.question.language),
        closing=" ".join(filter(None, closing)),
        question=inert_line(brief.question.text),
    )


def _needed(brief: Brief) -> list[Excerpt]:
    """The best witnesses of each finding. One more that says the same adds only tokens."""
    chosen: set[str] = set()
    for finding in brief.findings:
        backers = {witness.excerpt.source.id for witness in finding.witnesses}
        sources = [excerpt.source for excerpt in brief.excerpts if excerpt.source.id in backers]
        if finding.disputed:  # a side carries its latest date
            sources.sort(key=lambda source: str(source.day or ""), reverse=True)
        else:
            sources.sort(key=lambda source: (source.id not in chosen, -source.trust))
        chosen.update(source.id for source in sources[:_WITNESSES_READ])
    witnesses = {w.excerpt.source.id for finding in brief.findings for w in finding.witnesses}
    return [e for e in brief.excerpts if e.source.id in chosen or e.source.id not in witnesses]


def _extract(witness: Witness) -> Citable:
    passage = witness.statement.quote or witness.excerpt.passages[0]
    return _citable(witness.excerpt, passage, passage.text)


def _citable(excerpt: Excerpt, passage: Passage, read: str) -> Citable:
    shown = (dataclasses.replace(passage, text=read),)
    return Citable(passage, dataclasses.replace(excerpt, passages=shown, matches=()))


def _number(number: int, passage: Excerpt) -> str:
    date = date_of(passage)
    return f"[{number}] ({date}) " if date else f"[{number}] "


def _note(heading: str, claims: Iterable[str]) -> str:
    """Claims come from sources, so they are quoted as data too."""
    lines = dict.fromkeys(shortened(inert_line(claim), _LONGEST_NOTE) for claim in claims)
    return "\n".join((f"{heading}:", "<claims>", *lines, "</claims>\n\n")) if lines else ""
