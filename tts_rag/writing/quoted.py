"""The writer that needs no model: it quotes the best kept evidence."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from tts_rag.journal import Journal
from tts_rag.parts import Form, Statement
from tts_rag.retrieve.context import QUOTED
from tts_rag.text.values.compare import read_value
from tts_rag.text.words import content_words, fold, split_words, word_spans
from tts_rag.voting.ballots import FIRM
from tts_rag.writing.brief import (
    DISAGREE,
    ONLY_SUPERSEDED,
    UNANSWERED,
    Brief,
    Finding,
    Witness,
    Written,
)
from tts_rag.writing.extracts import write_extracts
from tts_rag.writing.labels import dated, scope_labels
from tts_rag.writing.quotes import Bibliography, as_text, one_line, quote_of, unlisted
from tts_rag.writing.surroundings import list_of, rows_of, with_neighbours

# The marked words are asserted from these chances: if their passage answers, and all in all.
_EXACT, _SURE = 0.85, 0.55
_SURE_OF_FIGURE = 0.4  # a figure has no rewording that a longer quote would catch
_SHORTEST_QUOTE = 160  # characters
_LONGEST_VALUE = 6  # content words; a longer one reads better in its sentence
_MOST_CITED = 4  # sources for one finding


class QuotingWriter:
    """When unsure of the words, it quotes more and asserts less."""

    def write(self, brief: Brief, journal: Journal) -> Written:
        if not brief.findings:
            return UNANSWERED
        written = (
            _write_values(brief) if brief.question.form == Form.VALUE else write_extracts(brief)
        )
        opening = f"{ONLY_SUPERSEDED}\n" * brief.is_outdated
        return Written(opening + written.text, written.citations)


def with_earlier(written: Written, brief: Brief) -> Written:
    """Nothing is dropped silently: what a superseded edition said follows the answer."""
    cited = Bibliography(written.citations)
    lines = [written.text]
    told = {citation.source_id for citation in written.citations}
    for witness in brief.earlier if written.answered else ():
        source, quote = witness.excerpt.source, quote_of(witness)
        if source.id in told:
            continue
        said = _clip(unlisted(one_line(quote.text)), witness.statement.value or "", _SHORTEST_QUOTE)
        date = f" ({source.date})" if source.date else ""
        lines.append(f"Earlier{date}: “{said}” {cited.mark(source, quote)}")
    return Written("\n".join(lines), cited.citations, written.answered)


def _write_values(brief: Brief) -> Written:
    lines = [DISAGREE] if any(finding.disputed for finding in brief.findings) else []
    labels, cited = scope_labels(brief), Bibliography()
    for finding in brief.findings:
        about = one_line(finding.witnesses[0].statement.about) * (len(brief.findings) > 1)
        lines += _lines(finding, labels[finding] or about, brief, cited)
    return Written("\n".join(lines), cited.citations)


def _lines(finding: Finding, label: str, brief: Brief, cited: Bibliography) -> Iterator[str]:
    # A faint reading counts as a vote, but its sentence may be about something else.
    best = max(witness.statement.confidence for witness in finding.witnesses)
    firm = tuple(w for w in finding.witnesses if w.statement.confidence >= FIRM * best)
    finding, is_first = dataclasses.replace(finding, witnesses=firm), finding is brief.findings[0]
    leader = _best_worded(finding, brief)
    is_variant = label and leader.statement.exactness >= FIRM  # told apart by their values
    is_sure = is_variant or rows_of(leader) or _is_sure(finding, brief)
    value = one_line(leader.statement.value or "") if is_sure else ""
    rest = [witness for witness in finding.witnesses if witness is not leader]
    witnesses = _by_quotability(finding, leader, brief) if value else [leader, *rest]
    if finding.disputed:  # a side is as recent as its latest source
        witnesses.sort(key=lambda witness: str(witness.excerpt.source.day or ""), reverse=True)
    quoted, *others = witnesses[:_MOST_CITED]
    if value and leader not in (quoted, *others):  # the answering words must be in a cited quote
        others[-1] = leader
    source, date = quoted.excerpt.source, dated(finding, quoted)
    opening = f"{label}: " if label else ""

    if rows := rows_of(quoted):
        yield f"{opening}{value} {''.join(cited.mark(source, row) for row in rows)}"
        return
    if items := [] if brief.question.yes_no else list_of(quoted, is_sure=bool(value)):
        said = "\n".join(filter(str.strip, as_text("\n".join(p.text for p in items)).splitlines()))
        markers = "".join(cited.mark(source, passage) for passage in items)
        yield f"“{said}”{f' ({label})' * bool(label)}{date} {markers}"
        return

    room = QUOTED - len(opening + value + date)
    room = room if is_first else max(room // 2, _SHORTEST_QUOTE)
    # A figure or a name is the whole answer. Other words need what stands around them.
    is_fact = value.istitle() or read_value(value, leader.statement.language).mentions
    is_brief = (is_fact or not leader.statement.extracted) and not brief.question.yes_no
    quote = quote_of(quoted) if is_brief else with_neighbours(quoted, room)
    said = whole = unlisted(one_line(quote.text))
    if len(one_line(quoted.statement.sentence)) > room:
        said = _clip(whole, one_line(quoted.statement.value or ""), max(room, _SHORTEST_QUOTE))
    markers = cited.mark(source, quote)
    markers += "".join(cited.mark(w.excerpt.source, quote_of(w)) for w in others)
    if not value:
        yield f"“{said}”{f' ({label})' * bool(label)}{date} {markers}"
    elif value.strip(".。") == whole.strip(".。"):
        yield f"{opening}“{whole}”{date} {markers}"
    elif _mentions(said, brief.rejected):
        yield f"{opening}{value}{date} {markers}"
    else:
        yield f"{opening}{value}{date}: “{said}” {markers}"


def _is_sure(finding: Finding, brief: Brief) -> bool:
    claims = [witness.statement for witness in finding.witnesses]
    if brief.question.yes_no:
        return claims[0].exactness >= _SURE
    # A heading's words are not in the quote, and words that two sources share are no accident.
    in_heading = str(claims[0].value) not in as_text(claims[0].sentence)
    marked = [claim.confidence for claim in claims if claim.exactness >= FIRM]
    seconded = len(marked) > 1 and sum(marked) >= FIRM
    exactness = claims[0].exactness
    is_figure = read_value(str(claims[0].value), claims[0].language).mentions
    least = _SURE_OF_FIGURE if is_figure else _SURE
    sure = exactness >= _EXACT and claims[0].confidence * exactness >= least
    is_short = len(content_words(str(claims[0].value), claims[0].language)) <= _LONGEST_VALUE
    return in_heading or ((seconded or sure) and is_short) or not claims[0].extracted


def _best_worded(finding: Finding, brief: Brief) -> Witness:
    """The wording that holds most of the others: "Ada Byron" before "Byron"."""
    wordings = list(map(_wording, finding.witnesses))

    def merits(witness: Witness) -> tuple[bool, bool, int, float]:
        words, claim = _wording(witness), witness.statement
        fit = claim.exactness >= FIRM and len(words) <= _LONGEST_VALUE
        native = witness.excerpt.language == brief.question.language
        return native, fit, sum(other <= words for other in wordings), claim.confidence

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


def _mentions(text: str, claims: Sequence[Statement]) -> bool:
    def spaced(words: str) -> str:
        return f" {' '.join(split_words(fold(words)))} "

    return any(spaced(claim.value) in spaced(text) for claim in claims if claim.value)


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
