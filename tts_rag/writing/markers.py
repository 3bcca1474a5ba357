"""Reading a model's answer as sentences and the markers that they carry."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from tts_rag.llm.replies import prose_spans, without_bullets

# [1], [1, 2], [1-3], [^1], [Source 1] and their full-width forms, with any that follow.
MARKERS = (
    r"(?:[ \t]*(?:(?<=[\]］】]),[ ]?)?[\[［【](?:\^|\p{L}+[ :#]+)?"
    r"\d{1,3}(?:[ ]*[-–,;，、][ ]*\d{1,3})*[\]］】])+"
)
_RUN = regex.compile(MARKERS)
_NUMBERS = regex.compile(r"(\d+)(?:[ ]*[-–][ ]*(\d+))?")
_TAG = regex.compile(r"</?(?:source|claims)>")  # small models copy those of the prompt
_SQUARE = str.maketrans("[［【]］】", "((()))")  # what is left must not look like a marker


@dataclass(frozen=True, slots=True)
class Part:
    """A stretch of a sentence, and the numbers that the model cited for it."""

    text: str
    cited: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Sentence:
    gap: str  # the whitespace before it
    parts: tuple[Part, ...]  # several, where it cites in several places

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def brief(self) -> str:
        """Its beginning in quotation marks, for a warning."""
        return repr(self.text if len(self.text) <= 80 else self.text[:79] + "…")


def read_sentences(answer: str, language: str) -> list[Sentence]:
    text, runs = _strip_markers(without_bullets(_TAG.sub("", answer)))
    sentences = []
    previous = 0
    for start, end in prose_spans(text, language):
        # A marker after the full stop still belongs to its sentence.
        own = [(max(start, place), cited) for place, cited in runs if place <= end]
        runs = runs[len(own) :]
        if any(map(str.isalnum, text[start:end])):
            gap = "\n" if "\n" in text[previous:start] else " " * (start > previous)
            sentences.append(Sentence(gap, tuple(_parts(text, start, end, own))))
            previous = end
    return sentences


def _strip_markers(answer: str) -> tuple[str, list[tuple[int, tuple[int, ...]]]]:
    text, position = "", 0
    runs = []
    for run in _RUN.finditer(answer):
        text += answer[position : run.start()]
        position = run.end()
        spans = (range(int(low), int(high or low) + 1) for low, high in _NUMBERS.findall(run[0]))
        runs.append((len(text), tuple(number for span in spans for number in span)))
    return (text + answer[position:]).translate(_SQUARE), runs


def _parts(
    text: str, start: int, end: int, runs: list[tuple[int, tuple[int, ...]]]
) -> Iterator[Part]:
    cited: tuple[int, ...] = ()
    for position, (place, numbers) in enumerate(runs, 1):
        cited += numbers
        between_words = all(any(map(str.isalnum, s)) for s in (text[start:place], text[place:end]))
        if between_words and position < len(runs):
            yield Part(text[start:place], cited)
            start, cited = place, ()
    yield Part(text[start:end], cited)
