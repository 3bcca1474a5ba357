"""Answers made of the sources' own sentences: summaries, comparisons and procedures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from tts_rag.parts import Form
from tts_rag.records import Passage
from tts_rag.writing.brief import DISAGREE, Brief, Finding, Witness, Written
from tts_rag.writing.labels import dated, scope_labels
from tts_rag.writing.quotes import Bibliography, as_text, one_line, quote_of, unlisted

_MOST_CITED = 3


def write_extracts(brief: Brief) -> Written:
    cited = Bibliography()
    labels = scope_labels(brief)
    if brief.question.form == Form.STEPS and brief.findings[0].witnesses[0].statement.extracted:
        blocks = [_procedure(finding, labels[finding], cited) for finding in brief.findings]
        opening = [DISAGREE] if any(f.disputed for f in brief.findings) else []
        return Written("\n\n".join([*opening, *blocks]), cited.citations)
    lines: list[str] = []
    # A sentence such as "The limit is 5 days" needs its heading.
    for heading, matters in groupby(by_matter(brief.findings), lambda sides: _heading(sides[0])):
        lines += ["", f"{heading}:"][not lines :] if heading else []
        lines += [line for sides in matters for line in point_lines(sides, labels, cited)]
    return Written("\n".join(lines), cited.citations)


def by_matter(findings: Sequence[Finding]) -> list[list[Finding]]:
    """The sides of one dispute together, and any other finding alone."""
    matters: dict[int, list[Finding]] = {}
    for finding in findings:
        matters.setdefault(finding.matter, []).append(finding)
    return list(matters.values())


def point_lines(
    sides: Sequence[Finding], labels: dict[Finding, str], cited: Bibliography
) -> Iterator[str]:
    if len(sides) > 1:
        yield f"- {DISAGREE}"
    for finding in sides:
        witnesses = finding.witnesses[:_MOST_CITED]
        sentence = unlisted(one_line(quote_of(witnesses[0]).text))
        markers = "".join(cited.mark(w.excerpt.source, quote_of(w)) for w in witnesses)
        label = f"{labels[finding]}: " if labels[finding] not in ("", _heading(finding)) else ""
        date = dated(finding, witnesses[0])
        yield f"{'  ' * (len(sides) > 1)}- {label}{sentence}{date} {markers}"


def _procedure(finding: Finding, label: str, cited: Bibliography) -> str:
    witness = finding.witnesses[0]
    source, passages = witness.excerpt.source, _steps(witness)
    opening = ": ".join(filter(None, dict.fromkeys((label, _heading(finding)))))
    opening += dated(finding, witness)
    steps = (
        "\n".join(filter(str.strip, as_text(passage.text).splitlines()))
        + f" {cited.mark(source, passage)}"
        for passage in passages
    )
    return "\n".join((*filter(None, [opening.strip()]), *steps))


def _heading(finding: Finding) -> str:
    witness = finding.witnesses[0]
    headings = witness.statement.quote.headings if witness.statement.quote else ()
    return one_line("".join(headings[-1:]) or witness.excerpt.source.title or "").rstrip(":：")


def _steps(witness: Witness) -> list[Passage]:
    steps = [p for p, match in witness.excerpt.matched if match.scope == witness.statement.scope]
    return steps or list(witness.excerpt.passages)
