"""The name of a file or folder, or a title, split into its subject and its edition."""

from __future__ import annotations

import functools
import tomllib
from dataclasses import dataclass
from importlib.resources import files

import regex

from tts_rag.text.values.numbers import western_years
from tts_rag.text.words import SPACELESS, fold

_WORDS = {
    kind: frozenset(fold(words).split())
    for kind, words in tomllib.loads(
        (files("tts_rag.filing") / "words.toml").read_text("utf-8")
    ).items()
}
_MARKS = _WORDS["old"] | _WORDS["new"] | _WORDS["edition"]
# Without spaces, a mark is told from a part of a word by standing last.
_UNSPACED_MARK = regex.compile(
    r"\L<marks>(?!\p{L})", marks=[mark for mark in _MARKS if SPACELESS.match(mark)]
)
_YYYY, _MM, _DD = r"(?P<year>(?:19|20)\d\d)", r"(?:0[1-9]|1[0-2])", r"[0-3]\d"
_DAY = regex.compile(
    rf"(?<!\d)(?:{_YYYY}(?:[-_.]?{_MM}[-_.]?{_DD}|[-_.]{_MM}|年\d\d?月(?:\d\d?日)?)"
    rf"|\d\d?[-_.]\d\d?[-_.]{_YYYY})(?!\d)"
)
_YEAR = regex.compile(rf"(?<!\d){_YYYY}(?!\d)(?:年[度版]?)?")
_VERSION = regex.compile(
    r"(?<![a-z\d])(?:v|ver|version|rev|revision)[-_. ]?(\d{1,3}(?:\.\d{1,3})*)(?!\d)|第(\d{1,3})版"
)
_WORD = regex.compile(r"[\p{L}\p{M}]+|\d+")


@dataclass(frozen=True, slots=True)
class Name:
    words: tuple[str, ...]  # folded, without what the fields below hold
    day: str | None  # or a month; digits only
    year: int | None
    version: tuple[int, ...]
    age: int  # -1 if it calls itself old, 1 if new

    @property
    def letters(self) -> tuple[str, ...]:
        return tuple(word for word in self.words if not word.isdigit())

    @property
    def is_collection(self) -> bool:
        return not _WORDS["collection"].isdisjoint(self.words[-1:])

    def is_sibling_of(self, other: Name) -> bool:
        """As "Otter tariff" is of "Falcon tariff", and "Part 1" of "Part 2"."""
        own, theirs = set(self.words), set(other.words)
        return bool(own & theirs and own - theirs and theirs - own)


@functools.lru_cache(maxsize=16384)
def read_name(text: str) -> Name:
    text = fold(text) if text.isascii() else western_years(fold(text))
    # Every name of an index is read, and most have neither a year nor a version.
    day = _DAY.search(text) if (dated := "19" in text or "20" in text) else None
    year = day or (_YEAR.search(text) if dated else None)
    version = _VERSION.search(text) if "v" in text or "版" in text else None
    rest = _VERSION.sub(" ", text) if version else text
    rest = _YEAR.sub(" ", _DAY.sub(" ", rest)) if year else rest
    words = _WORD.findall(rest if rest.isascii() else _UNSPACED_MARK.sub(r" \g<0>", rest))
    return Name(
        words=tuple(word for word in words if word not in _MARKS),
        day=regex.sub(r"\D", "", day[0]) if day else None,
        year=int(year["year"]) if year else None,
        version=tuple(map(int, (version[1] or version[2]).split("."))) if version else (),
        age=-1 if _WORDS["old"].intersection(words) else int(not _WORDS["new"].isdisjoint(words)),
    )


def is_paperwork(word: str) -> bool:
    """Whether it tells what a document is, or which edition, and not what it applies to."""
    return fold(word) in _WORDS["paperwork"] or not read_name(word).words
