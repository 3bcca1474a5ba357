"""Sections of one document that say the same with other figures are variants.

Their headings then name the scopes, whatever those are: "Interns", "Peak season", "Basic plan".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rapidfuzz import fuzz

from tts_rag.filing.countries import Found
from tts_rag.filing.scope import EVERYWHERE, Scope, Tag
from tts_rag.records import Passage, Source
from tts_rag.text.sentences import split_sentences
from tts_rag.text.values.numbers import read_numbers
from tts_rag.text.words import fold, stop_words, word_spans

_Section = tuple[str, tuple[str, ...]]  # a source's id, and the headings

_SAME_WORDING = 80  # of 100
_NEIGHBOURS = 12  # passages that each is compared with
_STEM = 5


class Sections:
    def __init__(self, pool: Iterable[tuple[Source, Passage, str]]) -> None:
        siblings: dict[_Section, list[tuple[Passage, str]]] = defaultdict(list)
        for source, passage, language in pool:
            if passage.headings:
                siblings[source.id, passage.headings[:-1]].append((passage, language))
        self._tags: dict[_Section, Tag] = {}
        self._by_word: dict[str, set[Tag]] = defaultdict(set)
        for (source_id, parents), passages in siblings.items():
            headings = _parallel(passages)
            words = {h: {stem for stem, _ in _stems(h, passages[0][1])} for h in headings}
            for heading in headings:
                # Versions of a document have the same headings, and so the same axis.
                tag = Tag(f"section {min(headings)}", "-".join(fold(heading).split()), heading)
                self._tags[source_id, (*parents, heading)] = tag
                for word in words[heading] - set.intersection(*words.values()):
                    self._by_word[word].add(tag)

    def of(self, source: Source, passage: Passage) -> Scope:
        tag = self._tags.get((source.id, passage.headings))
        return Scope((tag,)) if tag else EVERYWHERE

    def find(self, question: str, language: str) -> Iterator[Found]:
        """Yield the sections that the question names by a word of their headings."""
        for stem, span in _stems(question, language) if self._by_word else ():
            yield from ((tag, span) for tag in sorted(self._by_word.get(stem, ())))


def _parallel(passages: Sequence[tuple[Passage, str]]) -> set[str]:
    if len({passage.headings for passage, _ in passages}) < 2:
        return set()
    figured = [(passage.headings[-1], _figured(passage.text, code)) for passage, code in passages]
    return {
        heading
        for at, (one, own) in enumerate(figured)
        for other, theirs in figured[at + 1 : at + 1 + _NEIGHBOURS]
        if one != other
        and any(a != b and fuzz.ratio(s, t) >= _SAME_WORDING for s, a in own for t, b in theirs)
        for heading in (one, other)
    }


def _figured(text: str, language: str) -> list[tuple[str, list[float]]]:
    """The sentences that hold a figure, each with its figures."""
    sentences = (s for s in split_sentences(text, language) if not s.startswith("#"))
    figures = ((s, [number.value for number in read_numbers(s, language)]) for s in sentences)
    return [(sentence, values) for sentence, values in figures if values]


def _stems(text: str, language: str) -> Iterator[tuple[str, tuple[int, int]]]:
    for start, end in word_spans(text):
        if (word := fold(text[start:end])) not in stop_words(language) and not word.isdigit():
            yield word[:_STEM], (start, end)
