"""Reading a model's answer as cited sentences, while it arrives.

Where a cut falls depends only on the text and never on how it was delivered, so that a streamed
answer is checked in the very pieces of a plain one.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from tts_rag.backends.llm.prose import prose_spans
from tts_rag.llm.quoting import restored

# [1], [1, 2], [1-3], [^1], [Source 1] and their full-width forms, with any that follow.
_MARKERS = (
    r"(?>(?:[ \t]*(?:(?<=[\]］】]),[ ]?)?[\[［【](?:\^|\p{L}+[ :#]+)?"
    r"\d{1,3}(?:[ ]*[-–,;，、][ ]*\d{1,3})*[\]］】])+)"
)
_STOP = r"""\p{Sentence_Terminal}++[\p{Pe}\p{Pf}"'*]*+"""
_RUN = regex.compile(_MARKERS)
# Markers before a full stop, after one, or at the end of a line; and what follows is in sight.
_END = regex.compile(
    rf"{_MARKERS}{_STOP}(?=.)"
    rf"|(?:{_STOP}{_MARKERS}|{_MARKERS}(?=[ \t]*\n))(?=\s*+[^\[［【,\p{{Sentence_Terminal}}])",
    regex.S,
)
_SOURCE_LIST = regex.compile(r"\n\n+(?:[^\n:]{1,20}:\S*\s+)?\[\d+\].*", regex.S)
_NUMBERS = regex.compile(r"(\d+)(?:[ ]*[-–][ ]*(\d+))?")
_TAG = regex.compile(r"</?(?:source|claims)>")  # small models copy those of the prompt
_LIKE_A_MARKER = regex.compile(r"[\[［【]([\d\s,–-]+)[\]］】]")


@dataclass(frozen=True, slots=True)
class Part:
    """A stretch of a sentence, and the numbers that the model cited for it."""

    text: str
    cited: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Sentence:
    """With any before it that have no marker, such as "Yes."."""

    gap: str  # the whitespace before it
    parts: tuple[Part, ...]  # several, where it cites in several places

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def cited(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(number for part in self.parts for number in part.cited))

    @property
    def brief(self) -> str:
        """Its beginning in quotation marks, for a warning."""
        return repr(self.text if len(self.text) <= 80 else self.text[:79] + "…")


def without_source_list(answer: str) -> str:
    """Models like to list the sources again below their answer."""
    return answer if answer.startswith("[") else _SOURCE_LIST.sub("", answer)


def read_sentences(answer: str, language: str, is_whole: bool = True) -> list[Sentence]:
    """Of an answer that goes on or was cut off, only those that are known to be finished."""
    pieces, start = [], 0
    for found in _END.finditer(answer):
        if _has_words(answer[start : found.end()]):
            pieces.append(answer[start : found.end()])
            start = found.end()
    rest = answer[start:] if is_whole else ""
    ends = [end for _, end in prose_spans(rest, language)] if not _RUN.search(rest) else [len(rest)]
    pieces += [rest[start:end] for start, end in zip([0, *ends], ends, strict=False)]
    return [_sentence(piece) for piece in pieces if _has_words(piece)]


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, _TAG.sub("", _RUN.sub("", text))))


def _sentence(piece: str) -> Sentence:
    piece = _TAG.sub("", restored(piece))
    space = piece[: len(piece) - len(piece.lstrip())]
    gap = "\n" * min(space.count("\n"), 2) or " " * bool(space)
    return Sentence(gap, tuple(_parts(piece.strip())))


def _parts(piece: str) -> Iterator[Part]:
    runs = list(_RUN.finditer(piece))
    text, position, cited = "", 0, list[int]()
    for run in runs:
        text, position = text + piece[position : run.start()], run.end()
        for low, high in _NUMBERS.findall(run[0]):
            cited += range(int(low), int(high or low) + 1)
        if run is not runs[-1] and _has_words(text) and _has_words(piece[position:]):
            yield Part(_LIKE_A_MARKER.sub(r"(\1)", text), tuple(cited))
            text, cited = "", []
    yield Part(_LIKE_A_MARKER.sub(r"(\1)", text + piece[position:]), tuple(cited))
