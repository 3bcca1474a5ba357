"""What tells findings apart for a reader: their scopes and dates."""

from __future__ import annotations

from tts_rag.filing.countries import describe
from tts_rag.filing.scope import COUNTRY
from tts_rag.parts import Form
from tts_rag.writing.brief import Brief, Finding, Witness


def scope_labels(brief: Brief) -> dict[Finding, str]:
    """Name a finding's scope on each axis on which the findings are not all alike.

    A value's country is named even if it is the only one, since others may have their own.
    """
    scopes = [finding.scope for finding in brief.findings]
    asked, is_value = brief.question.scope, brief.question.form == Form.VALUE
    axes = {
        axis
        for axis in frozenset().union(*(scope.axes for scope in scopes))
        if len(asked.keys(axis)) != 1
        and (len({scope.keys(axis) for scope in scopes}) > 1 or (is_value and axis == COUNTRY))
    }
    return {f: describe(f.scope.on(axes), brief.question.language) for f in brief.findings}


def dated(finding: Finding, quoted: Witness) -> str:
    """The quoted source's own date, in brackets, where dates tell findings apart."""
    date = quoted.excerpt.source.date
    return f" ({date})" if date and (finding.disputed or finding.of_a_year) else ""
