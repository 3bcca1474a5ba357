"""From checked sentences to an answer's text and its citations."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import regex

from tts_rag.parts import Excerpt, Question
from tts_rag.records import Citation, Passage
from tts_rag.text.sentences import sentence_spans
from tts_rag.text.words import content_words
from tts_rag.writing.assignment import Assignment
from tts_rag.writing.brief import Written
from tts_rag.writing.markers import Sentence
from tts_rag.writing.quotes import citation_of

_ENDING = regex.compile(r"[\p{Sentence_Terminal}\s]*\Z")


def assemble(assignment: Assignment, sentences: Sequence[Sentence]) -> Written:
    """Number the markers as they come, so that further sentences only add to the text."""
    brief, markers, text = assignment.brief, dict[int, int](), ""
    sides = (w for finding in brief.findings if finding.disputed for w in finding.witnesses)
    dated = assignment.numbers([*sides, *brief.earlier])
    for sentence in sentences:
        text += sentence.gap
        for part in sentence.parts:
            own = sorted(markers.setdefault(n, len(markers) + 1) for n in part.cited)
            dates = (_date_of(assignment.passages[n - 1][0]) for n in part.cited if n in dated)
            latest = max(dates, default="")
            date = "" if latest in part.text else f" ({latest})"
            body = _ENDING.sub("", part.text)
            cited = " " * bool(own) + "".join(f"[{n}]" for n in own)
            text += f"{body}{date}{cited}{part.text[len(body) :]}"
    citations = (_citation(assignment, *pair, sentences) for pair in markers.items())
    return Written(text.strip(), tuple(citations))


def without_dates(text: str, excerpts: Iterable[Excerpt]) -> str:
    """No passage states its own date, so a model's copy of it would fail the check."""
    for date in filter(None, map(_date_of, excerpts)):
        text = regex.sub(rf" ?[(（]{date}[)）]", "", text)
    return text


def _date_of(excerpt: Excerpt) -> str:
    """The source's date, no more exact than it was given: "2024-03" names no day."""
    source = excerpt.source
    return str(source.day)[: len(str(source.date))] if source.day else ""


def _citation(
    assignment: Assignment, number: int, marker: int, sentences: Sequence[Sentence]
) -> Citation:
    excerpt, passage = assignment.passages[number - 1]
    said = " ".join(p.text for sentence in sentences for p in sentence.parts if number in p.cited)
    quote = _narrow(passage.text, excerpt.language, said, assignment.brief.question)
    return citation_of(marker, excerpt.source, Passage(quote, passage.location))


def _narrow(text: str, language: str, said: str, question: Question) -> str:
    """The fewest sentences that hold every word which the answer took from the passage."""
    asked = set(content_words(question.text, question.language))
    spans = sentence_spans(text, language)
    words = [set(content_words(text[start:end], language)) for start, end in spans]
    taken = set(content_words(said, question.language)) & set().union(*words) - asked
    for length in range(1, len(spans) if taken else 0):
        runs = [set().union(*words[i : i + length]) for i in range(len(spans) - length + 1)]
        if holding := [first for first, run in enumerate(runs) if taken <= run]:
            first = max(holding, key=lambda first: len(runs[first] & asked))
            return text[spans[first][0] : spans[first + length - 1][1]]
    return text
