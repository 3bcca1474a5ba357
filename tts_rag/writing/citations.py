"""Checking each sentence of a generated answer against the passages that it cites."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Sequence

import regex

from tts_rag.errors import TTSRagError
from tts_rag.evidence.parts import Excerpt, Judge, Question, Statement
from tts_rag.evidence.prompted.fragments import stand_alone
from tts_rag.journal import Journal
from tts_rag.records import Citation, Stance
from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import sentence_spans
from tts_rag.text.words import content_words
from tts_rag.writing.brief import Written
from tts_rag.writing.markers import Part, Sentence, read_sentences

_ENDING = regex.compile(r"[\p{Sentence_Terminal}\s]*\Z")


def citable_passages(excerpts: Iterable[Excerpt]) -> list[Excerpt]:
    """One excerpt a passage, so that a marker leads to the very text that was checked."""
    return [
        dataclasses.replace(excerpt, passages=(passage,))
        for excerpt in excerpts
        for passage in excerpt.passages
    ]


def date_of(excerpt: Excerpt) -> str:
    """The source's date, no more exact than it was given: "2024-03" names no day."""
    source = excerpt.source
    return str(source.day)[: len(str(source.date))] if source.day else ""


def without_dates(text: str, excerpts: Iterable[Excerpt]) -> str:
    for date in filter(None, map(date_of, excerpts)):
        text = regex.sub(rf" ?[(（]{date}[)）]", "", text)
    return text


def check_citations(
    question: Question,
    answer: str,
    passages: Sequence[Excerpt],
    judge: Judge,
    journal: Journal,
    dated: bool = False,
) -> Written | None:
    """Keep the sentences that a passage supports, and mark them. [1] is `passages[0]`.

    With `dated`, each is followed by the date of what it cites. Returns None if none is left.
    """
    if dated:  # no passage states its own date, so the model's copy would fail the check
        answer = without_dates(answer, passages)
    sentences = read_sentences(answer, question.language)
    parts = [part for sentence in sentences for part in sentence.parts]
    support = _Support(question, passages, judge, journal)
    everything = range(1, len(passages) + 1)
    support.ask(parts, [number for number in everything if any(number in p.cited for p in parts)])
    support.ask([part for part in parts if not support.of(part)], everything)

    kept = [sentence for sentence in sentences if all(map(support.of, sentence.parts))]
    if support.failure is not None:
        if not kept:
            raise support.failure
        journal.warn(f"Some citations could not be checked, and were left out. {support.failure}")
    for sentence in sentences:
        if sentence not in kept:
            shown = sentence.text if len(sentence.text) <= 80 else sentence.text[:79] + "…"
            journal.warn(f"Removed a sentence that no kept passage supports: {shown!r}")
        elif any(set(part.cited) - set(support.of(part)) for part in sentence.parts):
            journal.warn("Removed a citation that led to no passage which supports its sentence.")
    return _assemble(question, kept, support, passages, dated) if kept else None


class _Support:
    """Which passages support which parts of the answer. No pair is judged twice."""

    def __init__(
        self, question: Question, passages: Sequence[Excerpt], judge: Judge, journal: Journal
    ) -> None:
        self._question = question
        self._passages = passages
        self._judge = judge
        self._journal = journal
        self._asked: set[int] = set()
        self._supporting: dict[str, list[int]] = {}
        self.failure: TTSRagError | None = None

    def ask(self, parts: Sequence[Part], numbers: Iterable[int]) -> None:
        """Judge the parts, which must be among those of earlier calls, on passages not yet read."""
        texts = list(dict.fromkeys(part.text for part in parts))
        new = [number for number in numbers if number not in self._asked]
        if not texts or not new:
            return
        self._asked.update(new)
        excerpts = [self._passages[number - 1] for number in new]
        claims = [self._claim(text) for text in texts]
        rows = self._judge.judge(self._question, excerpts, claims, self._journal)
        for number, row in zip(new, rows, strict=True):
            if isinstance(row, TTSRagError):
                self.failure = row
                continue
            for text, stance in zip(texts, row, strict=True):
                if stance == Stance.SUPPORT:
                    self._supporting.setdefault(text, []).append(number)

    def of(self, part: Part) -> list[int]:
        """The cited passages that support the part, or else one other that does."""
        supporting = self._supporting.get(part.text, [])
        return [n for n in dict.fromkeys(part.cited) if n in supporting] or supporting[:1]

    def _claim(self, text: str) -> Statement:
        text = stand_alone(self._question, " ".join(text.lstrip(",;，； ").split()))
        return Statement(text, detect_language(text, [self._question.language]))


def _assemble(
    question: Question,
    sentences: Sequence[Sentence],
    support: _Support,
    passages: Sequence[Excerpt],
    dated: bool,
) -> Written:
    markers: dict[int, int] = {}
    text = ""
    for sentence in sentences:
        text += sentence.gap
        for part in sentence.parts:
            numbers = support.of(part)
            own = sorted(markers.setdefault(number, len(markers) + 1) for number in numbers)
            latest = max(date_of(passages[number - 1]) for number in numbers)
            date = f" ({latest})" if dated and latest else ""
            body = _ENDING.sub("", part.text)
            text += f"{body}{date} {''.join(f'[{n}]' for n in own)}{part.text[len(body) :]}"
    citations = []
    for number, marker in markers.items():
        excerpt = passages[number - 1]
        [passage] = excerpt.passages
        said = " ".join(p.text for s in sentences for p in s.parts if number in support.of(p))
        quote = _narrow(passage.text, excerpt.language, said, question)
        citations.append(Citation(marker, excerpt.source.id, quote, passage.location))
    return Written(text.strip(), tuple(citations))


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
