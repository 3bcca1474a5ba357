"""The writer that needs no model: it quotes the best kept evidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import regex

from tts_rag.evidence.parts import Statement
from tts_rag.journal import Journal
from tts_rag.records import Citation, Passage
from tts_rag.text.sentences import split_sentences
from tts_rag.text.words import content_words, fold, split_words, word_spans
from tts_rag.writing.brief import UNANSWERED, Brief, Finding, Witness, Written

_ANSWER_LENGTH = 380  # characters, shared by all findings
_LONGEST_QUOTE = 240
_SHORTEST_QUOTE = 40
_FULL_NAME = 3  # words
_MOST_CITED = 4  # sources for one finding
_LIKE_A_MARKER = regex.compile(r"\[(\s*\d+(?:\s*[,–-]\s*\d+)*\s*)\]")


class QuotingWriter:
    def write(self, brief: Brief, journal: Journal) -> Written:
        if not brief.findings:
            return UNANSWERED
        disputed = any(finding.disputed for finding in brief.findings)
        lines = ["The sources disagree."] if disputed else []
        room = (_ANSWER_LENGTH - len("".join(lines))) // len(brief.findings)
        citations: list[Citation] = []
        for finding in brief.findings:
            leader = _best_worded(finding, brief)
            witnesses = _by_quotability(finding, leader, brief)[:_MOST_CITED]
            if leader not in witnesses:  # the answering words must be in a cited quote
                witnesses[-1] = leader
            markers = "".join(f"[{_cite(witness, citations)}]" for witness in witnesses)
            said = _sentence(finding, leader, witnesses[0], brief, room - len(markers))
            lines.append(f"{said} {markers}")
        return Written("\n".join(lines), tuple(citations))


def _best_worded(finding: Finding, brief: Brief) -> Witness:
    """The wording that most sources use, and of two the fuller: "Ada Byron" before "Byron"."""
    uses = Counter(map(_wording, finding.witnesses))

    def merits(witness: Witness) -> tuple[bool, int, int]:
        wording, native = _wording(witness), witness.excerpt.language == brief.question.language
        return native, uses[wording], -abs(len(wording) - _FULL_NAME)

    return max(finding.witnesses, key=merits)


def _by_quotability(finding: Finding, leader: Witness, brief: Brief) -> list[Witness]:
    """Prefer a quote free of outvoted values, in the question's language, and borne out by others.

    A source can be right on the answer and wrong on the other names and figures in its sentence.
    """
    words = {excerpt: set(split_words(fold(excerpt.text))) for excerpt in brief.excerpts}
    asked = set(content_words(brief.question.text, brief.question.language))

    def faults(witness: Witness) -> tuple[bool, bool, bool, int]:
        quote = _quote(witness).text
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
    value = _one_line(leader.statement.value or "")
    dated = [witness.excerpt.source for witness in finding.witnesses if witness.excerpt.source.day]
    date = f" ({max(dated, key=lambda s: str(s.day)).date})" if finding.disputed and dated else ""
    room = min(room - len(value) - len(date) - 8, _LONGEST_QUOTE)
    whole = _one_line(_quote(quoted).text)
    quote = _clip(whole, _one_line(quoted.statement.value or ""), max(room, _SHORTEST_QUOTE))
    if not value or value.strip(".。") == whole.strip(".。"):
        return f"“{whole if value else quote}”{date}"
    if room < _SHORTEST_QUOTE or _mentions(quote, brief.rejected):
        return f"{value}{date}"
    return f"{value}{date}: “{quote}”"


def _cite(witness: Witness, citations: list[Citation]) -> int:
    quote, source_id = _quote(witness), witness.excerpt.source.id
    for citation in citations:
        if (citation.source_id, citation.quote) == (source_id, quote.text):
            return citation.marker
    citations.append(Citation(len(citations) + 1, source_id, quote.text, quote.location))
    return len(citations)


def _quote(witness: Witness) -> Passage:
    """The sentence that the claim was read from, or else the source's nearest to it."""
    statement, excerpt = witness.statement, witness.excerpt
    for passage in excerpt.passages:
        if statement.quote and statement.quote.text in passage.text:
            return Passage(statement.quote.text, passage.location)
    value, claim = (set(split_words(fold(t))) for t in (statement.value or "", statement.text))

    def overlap(sentence: Passage) -> tuple[int, int]:
        words = set(split_words(fold(sentence.text)))
        return len(words & value), len(words & claim)

    sentences = (
        Passage(sentence, passage.location)
        for passage in excerpt.passages
        for sentence in split_sentences(passage.text, excerpt.language)
    )
    return max(sentences, key=overlap)


def _mentions(text: str, claims: Sequence[Statement]) -> bool:
    words = f" {' '.join(split_words(fold(text)))} "
    values = (" ".join(split_words(fold(claim.value))) for claim in claims if claim.value)
    return any(f" {value} " in words for value in values)


def _one_line(text: str) -> str:
    """A source's own "[9]" must not pass for a citation."""
    return " ".join(_LIKE_A_MARKER.sub(r"⟦\1⟧", text).split())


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
