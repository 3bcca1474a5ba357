"""Finding a table's words, and the words that ask about tables, in a question."""

from __future__ import annotations

import functools
import tomllib
from collections.abc import Iterable
from pathlib import Path

import regex

from tts_rag.text.languages import base_language
from tts_rag.text.values.numbers import fold_in_place
from tts_rag.text.words import SPACELESS

Phrase = tuple[str, ...]

_CUES = Path(__file__).with_name("aggregates.toml")
# Letters and digits are parted, so that "VK-4400", "VK 4400" and "vk4400" are one phrase.
# Where words are not spaced, each character is a token.
_TOKEN = regex.compile(
    rf"\d+(?:[.,]\d+)*|{SPACELESS.pattern}|(?:(?!{SPACELESS.pattern})[\p{{L}}\p{{M}}])+"
)
_SHORTEST_STEM = 3  # letters


@functools.lru_cache(maxsize=65536)
def phrase(text: str) -> Phrase:
    return tuple(_TOKEN.findall(fold_in_place(text)))


def holds(whole: Phrase, part: Phrase) -> bool:
    return any(whole[at : at + len(part)] == part for at in range(len(whole)))


@functools.lru_cache(maxsize=1024)
def cues(kind: str, language: str) -> tuple[Phrase, ...]:
    """The language's phrases of one kind, longest first."""
    return tuple(sorted(map(phrase, _listed(kind, language)), key=len, reverse=True))


@functools.cache
def cues_anywhere(kind: str) -> frozenset[Phrase]:
    """For a table's own words, which may be in another language than the question."""
    return frozenset(cue for language in _languages() for cue in cues(kind, language))


def _listed(kind: str, language: str) -> list[str]:
    listed = _languages().get(base_language(language), {}).get(kind, "")
    return [entry for entry in listed.split("|") if entry]


@functools.cache
def _languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(_CUES.read_text("utf-8"))


class Wording:
    """A question's tokens, which are ticked off as they are accounted for."""

    def __init__(self, text: str, language: str) -> None:
        self.text, self.language = text, language
        matches = list(_TOKEN.finditer(fold_in_place(text)))
        self.tokens = [match[0] for match in matches]
        self.spans = [match.span() for match in matches]
        self.left = set(range(len(matches)))
        self._forms = [_forms(token, language) for token in self.tokens]
        self._places: dict[str, list[int]] = {}
        for at, forms in enumerate(self._forms):
            for form in forms:
                self._places.setdefault(form, []).append(at)

    def find(self, wanted: Phrase, inflected: bool = True) -> list[range]:
        """Where the phrase stands among the tokens that are left."""
        starts = self._places.get(wanted[0], ()) if wanted else ()
        return [
            place
            for place in (range(start, start + len(wanted)) for start in starts)
            if self.left.issuperset(place)
            and all(
                token in self._forms[at] if inflected else token == self.tokens[at]
                for at, token in zip(place, wanted, strict=True)
            )
        ]

    def take(self, phrases: Iterable[Phrase], inflected: bool = True) -> list[range]:
        taken = []
        for wanted in phrases:
            for place in self.find(wanted, inflected):
                self.left.difference_update(place)
                taken.append(place)
        return taken

    def take_span(self, start: int, end: int) -> None:
        self.left -= {at for at, span in enumerate(self.spans) if start <= span[0] < end}

    def written(self, at: int) -> str:
        return self.text[slice(*self.spans[at])]

    def is_name(self, at: int) -> bool:
        """Whether the token has a capital that the start of a sentence does not explain."""
        before = self.text[: self.spans[at][0]].rstrip(" ¿¡\"'“„«")
        opens = not before or before[-1] in ".?!:\n"
        return self.written(at)[0].isupper() and len(self.tokens[at]) > 1 and not opens


def _forms(token: str, language: str) -> set[str]:
    """The token with and without an ending: "depot" and "depots"."""
    forms = {token}
    if token.isalpha() and len(token) >= _SHORTEST_STEM:
        for ending in _listed("endings", language):
            plain, _, inflected = ending.rpartition(">")
            for old, new in ((plain, inflected), (inflected, plain)):
                if token.endswith(old):
                    forms.add(token.removesuffix(old) + new)
    return {form for form in forms if form == token or len(form) >= _SHORTEST_STEM}
