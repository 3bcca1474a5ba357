"""Checking each sentence of a generated answer against the passages that it cites."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import regex

from tts_rag.backends.llm.fragments import stand_alone
from tts_rag.errors import TTSRagError
from tts_rag.journal import Journal
from tts_rag.parts import Excerpt, Judge, Question, Statement
from tts_rag.records import Passage, Stance
from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import sentence_spans
from tts_rag.text.words import content_words, fold, split_words
from tts_rag.writing.brief import Brief, Witness, Written
from tts_rag.writing.markers import Part, Sentence, read_sentences
from tts_rag.writing.quotes import citation_of

_ENDING = regex.compile(r"[\p{Sentence_Terminal}\s]*\Z")


@dataclass(frozen=True, slots=True)
class Citable:
    passage: Passage  # verbatim, to quote from
    read: Excerpt  # that passage alone, perhaps abridged, to write from and to check against


def date_of(excerpt: Excerpt) -> str:
    """The source's date, no more exact than it was given: "2024-03" names no day."""
    source = excerpt.source
    return str(source.day)[: len(str(source.date))] if source.day else ""


def without_dates(text: str, excerpts: Iterable[Excerpt]) -> str:
    for date in filter(None, map(date_of, excerpts)):
        text = regex.sub(rf" ?[(（]{date}[)）]", "", text)
    return text


def wording(text: str) -> str:
    """The words alone, spaced so that `in` finds whole ones."""
    return f" {' '.join(split_words(fold(text)))} "


class CitationChecker:
    """Checks one answer, in as many pieces as it comes. [1] is `passages[0]`.

    No passage is judged twice on the same words, nor on a claim that the filter judged it on.
    """

    def __init__(
        self, brief: Brief, passages: Sequence[Citable], judge: Judge, journal: Journal
    ) -> None:
        self._question = brief.question
        sides = [w for finding in brief.findings if finding.disputed for w in finding.witnesses]
        self._dated = {witness.excerpt.source.id for witness in sides}
        self._passages = [one.read for one in passages]
        self._verbatim = [one.passage for one in passages]
        self._judge = judge
        self._journal = journal
        self._supports: dict[tuple[str, int], bool] = {
            (_key(witness.statement.text), number): True
            for finding in brief.findings
            for witness in finding.witnesses
            for number, passage in enumerate(passages, 1)
            if _was_judged(witness, passage)
        }
        self.failure: TTSRagError | None = None

    def supported(self, text: str, notes: list[str]) -> list[Sentence]:
        """The sentences that a passage supports, citing only such passages. Notes tell the rest."""
        if self._dated:  # no passage states its own date, so the model's copy would fail the check
            text = without_dates(text, self._passages)
        sentences = read_sentences(text, self._question.language)
        parts = [part for sentence in sentences for part in sentence.parts]
        everything = range(1, len(self._passages) + 1)
        self._ask([(part, n) for part in parts for n in part.cited if n in everything])
        self._ask([(part, n) for part in parts if not self._support(part) for n in everything])
        kept = []
        for sentence in sentences:
            checked = tuple(Part(part.text, self._support(part)) for part in sentence.parts)
            if not all(part.cited for part in checked):
                notes.append(f"Removed a sentence that no kept passage supports: {sentence.brief}")
                continue
            kept.append(Sentence(sentence.gap, checked))
            if any(set(part.cited) - set(self._support(part)) for part in sentence.parts):
                notes.append(
                    "Removed a citation that led to no passage which supports its sentence."
                )
        return kept

    def assemble(self, sentences: Sequence[Sentence]) -> Written:
        """Number the markers as they come, so that further sentences only add to the text."""
        markers: dict[int, int] = {}
        text = ""
        for sentence in sentences:
            text += sentence.gap
            for part in sentence.parts:
                own = sorted(markers.setdefault(n, len(markers) + 1) for n in part.cited)
                cited = [self._passages[number - 1] for number in part.cited]
                latest = max((date_of(p) for p in cited if p.source.id in self._dated), default="")
                date = f" ({latest})" if latest else ""
                body = _ENDING.sub("", part.text)
                text += f"{body}{date} {''.join(f'[{n}]' for n in own)}{part.text[len(body) :]}"
        citations = []
        for number, marker in markers.items():
            excerpt, passage = self._passages[number - 1], self._verbatim[number - 1]
            source = excerpt.source
            said = " ".join(p.text for s in sentences for p in s.parts if number in p.cited)
            quote = _narrow(passage.text, excerpt.language, said, self._question)
            citations.append(citation_of(marker, source, Passage(quote, passage.location)))
        return Written(text.strip(), tuple(citations))

    def _ask(self, pairs: Iterable[tuple[Part, int]]) -> None:
        unknown = [(_key(part.text), number) for part, number in pairs]
        unknown = [pair for pair in unknown if pair not in self._supports]
        if not unknown:
            return
        texts = list(dict.fromkeys(text for text, _ in unknown))
        numbers = sorted({number for _, number in unknown})
        excerpts = [self._passages[number - 1] for number in numbers]
        claims = [self._claim(text) for text in texts]
        rows = self._judge.judge(self._question, excerpts, claims, self._journal)
        for number, row in zip(numbers, rows, strict=True):
            if isinstance(row, TTSRagError):
                self.failure, row = row, [Stance.ABSTAIN] * len(texts)
            for text, stance in zip(texts, row, strict=True):
                self._supports.setdefault((text, number), stance == Stance.SUPPORT)

    def _support(self, part: Part) -> tuple[int, ...]:
        """The cited passages that support the part, or else one other that does."""
        key = _key(part.text)
        supporting = [n for (text, n), holds in self._supports.items() if holds and text == key]
        return tuple([n for n in dict.fromkeys(part.cited) if n in supporting] or supporting[:1])

    def _claim(self, text: str) -> Statement:
        text = stand_alone(self._question, text)
        return Statement(text, detect_language(text, [self._question.language]))


def _key(text: str) -> str:
    return " ".join(text.lstrip(",;，； ").split())


def _was_judged(witness: Witness, cited: Citable) -> bool:
    """Whether the witness's support for its claim is known to rest on this passage."""
    if cited.read.source.id != witness.excerpt.source.id:
        return False
    verbatim = _key(cited.passage.text) == _key(witness.statement.text)
    return verbatim or (cited.passage,) == witness.excerpt.passages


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
