"""Which words of paths, titles and headings name a product, a plan or a group of people.

No list can hold them. They are known by their siblings: "Otter tariff" beside "Falcon tariff", or
a section "Interns" that says what "Managers" says, with another figure.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex
from rapidfuzz import fuzz, process

from tts_rag.filing.countries import Found
from tts_rag.filing.names import is_paperwork
from tts_rag.filing.scope import Tag
from tts_rag.text.values.mentions import CODE, find_mentions
from tts_rag.text.words import CAPITALISES_NOUNS, SPACELESS, fold, stop_words

Words = tuple[str, ...]  # folded
Text = tuple[str, str]  # with its language

WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\d]+|\p{L}+?(?=[\P{L}\p{Latin}]|$)")
LONGEST_NAME = 3  # words
_SAME_WORDING = 80  # of 100
_NEIGHBOURS = 12  # siblings that each is compared with, and sentences of each

# Inside a sentence, or beside a script without capitals, a capital marks a name.
_MID_SENTENCE = regex.compile(
    r"\p{Lu}(?:(?<=(?:[\p{Ll}\d,] |[\p{Han}\p{Hiragana}\p{Katakana}、「] ?).)\p{Ll}++\b"
    r"|\p{Ll}++(?= ?[\p{Han}\p{Hiragana}\p{Katakana}]))"
)
_AFTER_IN = regex.compile(r"(?<=\b(?:[Ii]n|nach) )\p{Lu}\p{Ll}+")
_CODED = regex.compile(r"\b(?:\p{Lu}+\d|\p{Lu}\p{Ll}+[\p{Lu}\d])[\p{Latin}\d]*")  # X200, AirFlow
_LOWER_CASE = regex.compile(r"(?<![^\s(\"“])\p{Ll}+(?![\w/@-]|\.\w)")
_DESIGNATOR = regex.compile(r"\p{Lu}|(?!(?:19|20)\d\d|0)\d{1,4}")
_MODEL = regex.compile(
    rf"\S+ (?:{_DESIGNATOR.pattern}|\p{{Lu}}+\d+)"
)  # Model B, Heron 200, Tern X2
_DIGITS = regex.compile(r"\d+")
_HEADING = regex.compile(r"^#.*", regex.M)
_SENTENCE = regex.compile(r"(?:[^.!?。\n]|\.(?=\S))+")


@dataclass(frozen=True, slots=True)
class Label:
    """A part of a path, a title or a heading."""

    text: str
    around: str  # labels that share this are siblings
    language: str
    is_folder: bool = False
    in_collection: bool = False  # such as products/


class Spelling:
    """How some texts write their words."""

    def __init__(self, texts: Iterable[Text]) -> None:
        self.capital: dict[str, str] = {}  # folded -> as written
        self._lower: set[str] = set()
        for text, language in texts:
            body = _HEADING.sub("", text)
            marked = _AFTER_IN if language in CAPITALISES_NOUNS else _MID_SENTENCE
            self.capital |= {fold(w): w for w in (*marked.findall(body), *_CODED.findall(body))}
            self._lower.update(_LOWER_CASE.findall(body))
        self._lower = set(map(fold, self._lower))

    def is_plain(self, word: str) -> bool:
        return not self._lower.isdisjoint((word, f"{word}s", word.removesuffix("s")))

    def is_name(self, word: str) -> bool:
        return word in self.capital and not self.is_plain(word)


class Names:
    def __init__(
        self, labels: Mapping[Label, Sequence[Text]], spelling: Spelling, asked: Spelling
    ) -> None:
        """`labels` gives the passages under each; `asked` is how the question writes its words."""
        self._spelling, self._asked = spelling, asked
        frames: dict[tuple[str, ...], dict[str, Label]] = defaultdict(dict)
        for label in labels:
            for frame, written in self._readings(label):
                frames[frame][written] = label
        families: list[dict[Words, str]] = []
        for siblings in (each for each in frames.values() if len(each) > 1):
            if len(found := self._names_among(siblings, labels)) > 1:
                related = [family for family in families if family.keys() & found.keys()]
                families = [family for family in families if family not in related]
                families.append({name: w for f in (*related, found) for name, w in f.items()})
        self._tags = {
            name: Tag(" ".join(min(family)), " ".join(name), written)
            for family in families
            for name, written in family.items()
        }
        self._lines = {n[0]: tag.axis for n, tag in self._tags.items() if _is_model(tag.written)}

    def find(self, text: str) -> Iterator[Found]:
        """Yield each known name in the text, and where."""
        words = list(WORD.finditer(text)) if self._tags else []
        folded = tuple(fold(word[0]) for word in words)
        at, line = 0, ""
        while at < len(words):
            runs = (folded[at : at + n] for n in range(LONGEST_NAME, 0, -1))
            name = next((run for run in runs if run in self._tags), folded[at : at + 1])
            tag, pair = self._tags.get(name), " ".join(word[0] for word in words[at : at + 2])
            if not tag and name[0] in self._lines and _is_model(pair):  # one that no page has
                name, tag = folded[at : at + 2], Tag(self._lines[name[0]], fold(pair), pair)
            if not tag and _is_model(f"{line} {words[at][0]}"):  # "Model A and B"
                tag = self._tags.get((line, *name))
            if tag:
                yield tag, (words[at].start(), words[at + len(name) - 1].end())
                line = tag.key.split()[0]
            at += len(name)

    def _readings(self, label: Label) -> Iterator[tuple[tuple[str, ...], str]]:
        """Yield each run of words that could be a name, with the frame that it fills."""
        words = WORD.findall(label.text)
        folded = [fold(word) for word in words]
        possible = [self._could_be_name(word, label.language) for word in words]
        for start, first in enumerate(words):
            for end in range(start + 1, min(start + LONGEST_NAME, len(words)) + 1):
                run, rest = " ".join(words[start:end]), (*folded[:start], "*", *folded[end:])
                split = end < len(words) and _is_model(" ".join(words[end - 1 : end + 1]))
                if split or is_paperwork(first) or _DESIGNATOR.fullmatch(first) or first.isdigit():
                    continue
                listed = label.in_collection and len(rest) == 1
                if listed or _is_model(run) or all(possible[start:end]):
                    yield (label.around, *rest), run

    def _could_be_name(self, word: str, language: str) -> bool:
        key = fold(word)
        common = key in stop_words(language) or self._spelling.is_plain(key) or is_paperwork(key)
        return not (common or key.isdigit() or SPACELESS.match(word))

    def _is_sure(self, run: str, label: Label) -> bool:
        words = fold(run).split()
        written = words[0] in self._spelling.capital
        return (
            label.in_collection
            or (written and _is_model(run))
            or all(map(self._spelling.is_name, words))
        )

    def _names_among(
        self, siblings: Mapping[str, Label], labels: Mapping[Label, Sequence[Text]]
    ) -> dict[Words, str]:
        names = {run: tuple(fold(run).split()) for run in siblings}
        if len({name[-1] for name in names.values()}) == 1:  # a shorter run tells them apart
            return {}
        sure = {run for run, label in siblings.items() if self._is_sure(run, label)}
        # A name that only a file's name gives is known by the question, or by a twin page.
        files = {run: labels[label] for run, label in siblings.items() if _is_framed(run, label)}
        if any(self._asked.capital.keys() >= set(names[run]) for run in files):
            sure |= {run for run in files if len(names[run]) == 1}
        sure |= parallel({run: texts for run, texts in files.items() if run[0].isupper()})
        capitals = self._asked.capital | self._spelling.capital
        return {
            names[run]: " ".join(capitals.get(w, w) for w in run.split()) for run in sorted(sure)
        }


def parallel(sections: Mapping[str, Sequence[Text]]) -> set[str]:
    """Return those that have a sentence of another with other values in it."""
    if len(sections) < 2:
        return set()
    figured = [(name, _figured(texts)) for name, texts in sections.items()]
    return {
        name
        for at, (one, own) in enumerate(figured)
        for other, theirs in figured[at + 1 : at + 1 + _NEIGHBOURS]
        if any(_is_varied(sentence, theirs) for sentence in own)
        for name in (one, other)
    }


def _figured(texts: Sequence[Text]) -> list[Text]:
    sentences = (
        (sentence.strip(), language)
        for text, language in texts
        for sentence in _SENTENCE.findall(_HEADING.sub("", text))
    )
    return [each for each in sentences if _DIGITS.search(each[0])][:_NEIGHBOURS]


def _is_varied(sentence: Text, others: Sequence[Text]) -> bool:
    texts = [text for text, _ in others]
    best = process.extractOne(sentence[0], texts, scorer=fuzz.ratio, score_cutoff=_SAME_WORDING)
    if not best or _DIGITS.findall(best[0]) == _DIGITS.findall(sentence[0]):
        return False
    own, theirs = find_mentions(*sentence), find_mentions(*others[best[2]])
    return any(a.kind != CODE and not a.equals(b) for a, b in zip(own, theirs, strict=False))


def _is_model(run: str) -> bool:
    return bool(_MODEL.fullmatch(run))


def _is_framed(run: str, label: Label) -> bool:
    return not label.is_folder and len(WORD.findall(label.text)) > len(run.split())
