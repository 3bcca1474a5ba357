"""The writer that needs no model: it quotes the best kept evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from tts_rag.journal import Journal
from tts_rag.parts import Form, Statement
from tts_rag.text.words import content_words, fold, split_words, word_spans
from tts_rag.writing.brief import DISAGREE, UNANSWERED, Brief, Finding, Witness, Written
from tts_rag.writing.citations import wording
from tts_rag.writing.extracts import write_extracts
from tts_rag.writing.labels import dated, scope_labels
from tts_rag.writing.quotes import Bibliography, one_line, quote_of

_ANSWER_LENGTH = 380  # characters, shared by all findings
_LONGEST_QUOTE = 240
_SHORTEST_QUOTE = 40
_FULL_NAME = 3  # words
_MOST_CITED = 4  # sources for one finding


class QuotingWriter:
    def write(self, brief: Brief, journal: Journal) -> Written:
        if not brief.findings:
            return UNANSWERED
        if brief.question.form != Form.VALUE:
            return write_extracts(brief)
        disputed = any(finding.disputed for finding in brief.findings)
        lines = [DISAGREE] if disputed else []
        labels = scope_labels(brief)
        # Each scope has an answer of its own, and so the room for one.
        sharing = Counter(labels.values())
        cited = Bibliography()
        for finding in brief.findings:
            room = (_ANSWER_LENGTH - disputed * len(DISAGREE)) // sharing[labels[finding]]
            leader = _best_worded(finding, brief)
            witnesses = _by_quotability(finding, leader, brief)[:_MOST_CITED]
            if leader not in witnesses:  # the answering words must be in a cited quote
                witnesses[-1] = leader
            markers = "".join(cited.mark(w.excerpt.source, quote_of(w)) for w in witnesses)
            said = _sentence(finding, leader, witnesses[0], brief, room - len(markers))
            label = f"{labels[finding]}: " if labels[finding] else ""
            lines.append(f"{label}{said} {markers}")
        return Written("\n".join(lines), cited.citations)


def _best_worded(finding: Finding, brief: Brief) -> Witness:
    """The wording that most sources use, and of two the fuller: "Ada Byron" before "Byron"."""
    uses = Counter(map(_wording, finding.witnesses))

    def merits(witness: Witness) -> tuple[bool, int, int]:
        words, native = _wording(witness), witness.excerpt.language == brief.question.language
        return native, uses[words], -abs(len(words) - _FULL_NAME)

    return max(finding.witnesses, key=merits)


def _by_quotability(finding: Finding, leader: Witness, brief: Brief) -> list[Witness]:
    """Prefer a quote free of outvoted values, in the question's language, and borne out by others.

    A source can be right on the answer and wrong on the other names and figures in its sentence.
    """
    words = {excerpt: set(split_words(fold(excerpt.text))) for excerpt in brief.excerpts}
    asked = set(content_words(brief.question.text, brief.question.language))

    def faults(witness: Witness) -> tuple[bool, bool, bool, int]:
        quote = quote_of(witness).text
        own = split_words(quote)
        details = {fold(word) for word in own[1:] if word[0].isupper() or word[0].isdigit()} - asked
        elsewhere = set().union(*(said for by, said in words.items() if by != witness.excerpt))
        on_point = len(asked.intersection(map(fold, own)))
        return (
            _mentions(quote, brief.rejected),
            witness.excerpt.language != brief.question.language,
            not _wording(leader) <= _wording(witness),
            len(details - elsewhere) - len(details & elsewhere) - on_point,
        )

    return sorted(finding.witnesses, key=faults)


def _wording(witness: Witness) -> frozenset[str]:
    return frozenset(content_words(witness.statement.value or "", witness.excerpt.language))


def _sentence(finding: Finding, leader: Witness, quoted: Witness, brief: Brief, room: int) -> str:
    value = one_line(leader.statement.value or "")
    date = dated(finding)
    room = min(room - len(value) - len(date) - 8, _LONGEST_QUOTE)
    whole = one_line(quote_of(quoted).text)
    quote = _clip(whole, one_line(quoted.statement.value or ""), max(room, _SHORTEST_QUOTE))
    if not value or value.strip(".。") == whole.strip(".。"):
        return f"“{whole if value else quote}”{date}"
    if room < _SHORTEST_QUOTE or _mentions(quote, brief.rejected):
        return f"{value}{date}"
    return f"{value}{date}: “{quote}”"


def _mentions(text: str, claims: Sequence[Statement]) -> bool:
    return any(wording(claim.value) in wording(text) for claim in claims if claim.value)


def _clip(text: str, around: str, room: int) -> str:
    """Cut at word ends to about `room` characters, keeping `around` in the middle."""
    if len(text) <= room:
        return text
    middle = max(text.find(around), 0) + len(around) // 2
    left = min(max(middle - room // 2, 0), len(text) - room)
    inside = [span for span in word_spans(text) if left <= span[0] and span[1] <= left + room]
    start, end = (inside[0][0], inside[-1][1]) if inside else (left, left + room)
    start, end = (start if left else 0), (end if left + room < len(text) else len(text))
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"
