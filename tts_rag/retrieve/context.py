"""A passage as the models see it: under its file's name, title and headings, without markup."""

from __future__ import annotations

from itertools import pairwise, zip_longest

import regex

from tts_rag.filing.paths import path_of
from tts_rag.ingest.outline import MARKER
from tts_rag.records import Passage, Source
from tts_rag.text.markup import plain
from tts_rag.text.sentences import Span, sentence_spans
from tts_rag.text.words import fold, split_words

QUOTED = 380  # characters, which a reader in a hurry still takes in

_OPENING_HEADINGS = regex.compile(r"(?:\s*#{1,6} [^\n]*\n)*\s*")
_BEFORE_ITEM = regex.compile(rf"\n(?=[ \t]*{MARKER})")
_BARE_MARK = regex.compile(rf"{MARKER} ?")
_NAMING = regex.compile(r"\p{L}{2}|\d{4}\D\d\d")  # "1674" and "s1" name nothing
_LONGEST_NAME = 100  # characters


def label_of(source: Source, passage: Passage) -> str:
    """Such as "otter tariff › Prices › Roaming". Words that come again later are left out."""
    stems = (" ".join(regex.split(r"[_\s]+|(?<!\d)-|-(?!\d)", s)) for s in path_of(source)[-1:])
    names = [*filter(_NAMING.search, stems), source.title or "", *passage.headings]
    names = [" ".join(plain(name).split())[:_LONGEST_NAME] for name in names]
    words = [set(split_words(fold(name))) for name in names]
    new = (not own <= set().union(*words[at + 1 :]) for at, own in enumerate(words))
    return " › ".join(name for name, is_new in zip(names, new, strict=True) if is_new)


def body_start(passage: Passage) -> int:
    """Where the text begins, after the lines of the headings that the label has already."""
    opening = _OPENING_HEADINGS.match(passage.text) if passage.headings else None
    return opening.end() if opening else 0


def statement_spans(text: str, language: str) -> list[Span]:
    """Sentences, of which none runs on into a list's next item."""
    spans: list[Span] = []
    starts = [0, *(item.end() for item in _BEFORE_ITEM.finditer(text)), len(text)]
    for start, end in pairwise(starts):
        own = [(start + a, start + b) for a, b in sentence_spans(text[start:end], language)]
        if len(own) > 1 and _BARE_MARK.fullmatch(text[slice(*own[0])] + " "):  # "1." ends none
            own[:2] = [(own[0][0], own[1][1])]
        spans += own
    return spans


def widened(passage: Passage, sentence: str, language: str, room: int = QUOTED) -> str:
    """The sentence with as many of its neighbours as fit, the later one first."""
    body = passage.text[body_start(passage) :]
    if (start := body.find(sentence)) < 0:
        return sentence
    end, spans = start + len(sentence), statement_spans(body, language)
    later, earlier = [b for _, b in spans if b > end], [a for a, _ in spans if a < start][::-1]
    for right, left in zip_longest(later, earlier):
        if right is not None and len(plain(body[start:right])) <= room:
            end = right
        if left is not None and len(plain(body[left:end])) <= room:
            start = left
    return body[start:end]


def in_context(source: Source, passage: Passage) -> str:
    body = plain(passage.text[body_start(passage) :])
    return f"{label}\n{body}" if (label := label_of(source, passage)) else body
