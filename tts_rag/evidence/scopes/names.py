"""Which words of titles, headings and paths name a product, a plan or a site.

No list can hold them. A word is taken for one when it is written like a name and has a sibling:
"Heron manual" beside "Kestrel manual". A company's own name has none, and "draft" is no name.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import regex

from tts_rag.evidence.scopes.periods import find_periods
from tts_rag.filing.countries import Found, find_countries
from tts_rag.filing.scope import Tag
from tts_rag.text.words import SPACELESS, fold

Name = tuple[str, ...]  # folded words

_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]+|\p{L}+?(?=[\P{L}\p{Latin}]|$)")
# Inside a sentence, or after "the" or a script without capitals, a capital marks a name.
_MID_SENTENCE = regex.compile(
    r"(?<=(?:[\p{Ll}\d,] |[\p{Han}\p{Hiragana}\p{Katakana}、「] ?))\p{Lu}[\p{Latin}\p{Cyrillic}\d]*"
    r"|\p{Lu}[\p{Latin}\d]*(?= ?[\p{Han}\p{Hiragana}\p{Katakana}])"
)
_CODED = regex.compile(r"\p{Lu}+\d\w*|\p{Lu}\p{Ll}+[\p{Lu}\d]\w*")  # X200, AirFlow
_DESIGNATOR = regex.compile(r"\p{Lu}|(?!(?:19|20)\d\d|0)\d{1,4}")  # Model B, Heron 200
_HEADING_OR_FIELD = regex.compile(r"^#.*|(?<=^|; )[^:;\n]{1,40}(?=: )", regex.M)
_LONGEST = 8  # words
_CAPITALISES_NOUNS = ("de", "lb")
# These tell what a document is, or which edition, and not what it applies to.
_PAPERWORK = regex.compile(
    r"(?:v|ver|rev|fy|q|h|r|kw)\d*|version|revision|edition|draft|final|copy|old|new|current|archive"
    r"|faqs?|wiki|policy|handbook|manual|guide|notes?|minutes|memo|page|slide|sheet|step|section"
    r"|part|chapter|appendix|annex|table|week|source|doc|document|site|blog|report|team|it|hr"
    r"|alt|neu|entwurf|fassung|kopie|archiv|seite|schritt|teil|anlage|anhang|protokoll|merkblatt"
    r"|\w*(?:richtlinie|handbuch|regelung|ordnung|anleitung)"
)


@dataclass(frozen=True, slots=True)
class Label:
    """A title, a heading, a part of a path or the first cell of a row."""

    text: str
    parent: str  # what lies around it; labels that share that are siblings
    language: str
    is_folder: bool = False


class Names:
    def __init__(self, labels: Iterable[Label], texts: Iterable[tuple[str, str]]) -> None:
        """`texts` are the passages under the labels, each with its language."""
        self._written: dict[str, str] = {}  # word -> its spelling as a name
        self._nouns: dict[str, str] = {}  # the same, where every noun has a capital
        self._plain: set[str] = set()
        for text, language in texts:
            self._learn(_HEADING_OR_FIELD.sub("", text), language)
        frames: dict[str, set[Name]] = defaultdict(set)
        for label in set(labels):
            for frame, name in self._readings(label):
                frames[frame].add(name)
        families: list[set[Name]] = []
        for siblings in (filled for filled in frames.values() if len(filled) > 1):
            related = [family for family in families if family & siblings]
            families = [f for f in families if f not in related] + [siblings.union(*related)]
        self._axes = {name: " ".join(min(family)) for family in families for name in family}
        firsts = Counter(name[0] for name in self._axes if len(name) > 1)
        self._lines = {name[0]: axis for name, axis in self._axes.items() if firsts[name[0]] > 1}
        self._known = sorted(self._axes, key=lambda name: (-len(name), name))

    @property
    def capitalised(self) -> set[str]:
        """The words that the texts write as names, with or without a sibling."""
        return self._written.keys() - self._plain

    def find(self, text: str) -> Iterator[Found]:
        """Yield each known name in the text, and where."""
        words = list(_WORD.finditer(text)) if self._known else []
        folded = tuple(fold(word[0]) for word in words)
        at = 0
        previous: Name = ()
        while at < len(words):
            name, length = self._at(folded[at : at + _LONGEST], words[at : at + 2], previous)
            if name:
                spelled = (self._written.get(w) or self._nouns.get(w) or w.upper() for w in name)
                axis = self._axes.get(name) or self._lines[name[0]]
                span = words[at].start(), words[at + length - 1].end()
                yield Tag(axis, " ".join(name), " ".join(spelled)), span
            at, previous = at + (length or 1), name or previous

    def _at(
        self, folded: Name, words: Sequence[regex.Match[str]], previous: Name
    ) -> tuple[Name, int]:
        """Return the name that opens these words, and how many of them it takes."""
        is_model = [bool(_CODED.fullmatch(w[0]) or _DESIGNATOR.fullmatch(w[0])) for w in words]
        if name := next((name for name in self._known if folded[: len(name)] == name), ()):
            return name, len(name)
        if folded[0] in self._lines and is_model[1:] == [True]:  # a model that no document has
            return folded[:2], 2
        short = (*previous[:-1], folded[0])  # "Heron 200 and 300"
        return (short, 1) if is_model[0] and len(short) > 1 and short in self._axes else ((), 0)

    def _learn(self, text: str, language: str) -> None:
        capitals = self._nouns if language in _CAPITALISES_NOUNS else self._written
        capitals |= {fold(word): word for word in _MID_SENTENCE.findall(text) if len(word) > 1}
        for word in _WORD.findall(regex.sub(r"\S*[/@_]\S*|\w+\.\w\w+", "", text)):
            if _CODED.fullmatch(word):
                self._written[fold(word)] = word
            elif word.islower():
                self._plain.add(fold(word))

    def _readings(self, label: Label) -> Iterator[tuple[str, Name]]:
        """Yield each name in the label, with the frame that it fills."""
        text = label.text
        for _, (start, end) in (*find_countries(text, label.language), *find_periods(text)):
            text = text[:start] + " " * (end - start) + text[end:]
        words = _WORD.findall(text)
        named = self._mark(words, self._written)
        sure = any(named)
        named = named if sure else self._mark(words, self._nouns)
        folded = [fold(word) for word in words]
        stretches = groupby(range(len(words)), named.__getitem__)
        runs = [list(run) for is_name, run in stretches if is_name]
        for places in runs if sure else [[at] for run in runs for at in run]:
            others = (word for at, word in enumerate(folded) if at not in places)
            rest = " ".join(word for word in others if not word.isdigit())
            name = tuple(folded[at] for at in places)
            numbered = any(map(str.isdigit, "".join(name)))
            if rest:
                yield rest, name
            if sure:
                yield f"{label.parent}/{rest}", name
            if sure and len(name) > 1:
                yield f"{name[0]} *", name
            if sure and numbered and label.is_folder:
                yield label.parent.partition("*")[0], name

    def _mark(self, words: Sequence[str], capitals: dict[str, str]) -> list[bool]:
        named: list[bool] = []
        for at, word in enumerate(words):
            key = fold(word)
            designated = at + 1 < len(words) and bool(_DESIGNATOR.fullmatch(words[at + 1]))
            if _DESIGNATOR.fullmatch(word):
                named.append(bool(named) and named[-1])
            elif _PAPERWORK.fullmatch(key) or SPACELESS.match(word):
                named.append(False)
            else:
                plain = not self._plain.isdisjoint((key, f"{key}s", key.removesuffix("s")))
                capital = key in capitals and (designated or not plain)
                named.append(capital or bool(_CODED.fullmatch(word)))
        return named
