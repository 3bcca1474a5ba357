"""The parts of a statement that another may give differently: figures, names and a denial."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from tts_rag.filing.names import is_paperwork
from tts_rag.text.values.dates import PartialDate
from tts_rag.text.values.mentions import CODE, COUNT, RANGE, Mention, find_mentions
from tts_rag.text.values.quantities import Quantity
from tts_rag.text.words import CAPITALISES_NOUNS, fold, split_words, stop_words

NAME = "name"

_CAPITALS = regex.compile(r"(?<![\w#@/.'’-])\p{Lu}[\w--\p{Lo}]++(?:[ -](?R)|-\d+\w*)?", regex.V1)
_OPENS_CLAUSE = regex.compile(r"(?:^|[:;.!?–—-] )\W*$")

# Only a hint, which decides whether the NLI model is asked.
DENIAL = regex.compile(
    r"n['’]t\b|\b(?:not|no|never|cannot|nicht|kein\w*|nie|niemals|pas|jamais|nunca|non|não|niet|geen"
    r"|inte|ikke|не|нет|لا|لن|ليس|नहीं|prohib\w+|forbidden|banned|verboten|untersagt"
    r"|unzulässig|interdit\w*)\b|ない|ません|禁止|不可|不[得能允许是会]|没有|않|없|금지",
    regex.I,
)


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    start: int
    end: int
    mentions: tuple[Mention, ...] = ()  # none for a name, and two for a range

    @property
    def kind(self) -> str:
        return self.mentions[-1].kind if self.mentions else NAME

    @property
    def is_amount(self) -> bool:
        return self.kind != COUNT and any(isinstance(m.value, Quantity) for m in self.mentions)

    def equals(self, other: Term) -> bool:
        if self.kind == other.kind == "link":  # one page of a site leads to another
            return len({str(t.mentions[0].value).partition("/")[0] for t in (self, other)}) == 1
        if not self.mentions or len(self.mentions) != len(other.mentions):
            return fold(self.text) == fold(other.text)
        return all(map(Mention.equals, self.mentions, other.mentions))

    def is_among(self, others: Sequence[Term]) -> bool:
        return any(map(self.equals, others))


def figures_in(text: str, language: str, date: object = None) -> tuple[Term, ...]:
    """Amounts, dates and addresses. "P-200", "step 3" and a page's own `date` only name things."""
    figures: list[Term] = []
    for mention in find_mentions(text, language):
        if _is_label(mention, text) or _is_day(mention, date):
            continue
        last = figures[-1] if figures else None
        joins = (
            last and last.kind == mention.kind and RANGE.fullmatch(text, last.end, mention.start)
        )
        mentions = (*figures.pop().mentions, mention) if joins else (mention,)
        start = mentions[0].start
        figures.append(Term(text[start : mention.end], start, mention.end, mentions))
    return tuple(figures)


def names_in(text: str, language: str) -> Iterator[Term]:
    """Runs of capitalised words, where neither a clause's start nor grammar explains that."""
    figures = [m for m in find_mentions(text, language) if m.kind != CODE]
    for run in _CAPITALS.finditer(text):
        start, words = run.start(), run[0].split(" ")
        explained = language in CAPITALISES_NOUNS or _OPENS_CLAUSE.search(text, 0, start)
        if (explained or fold(words[0]) in stop_words(language)) and _is_ordinary(words[0]):
            start += len(words[0]) + 1
        if start < run.end() and not any(m.start <= start < m.end for m in figures):
            yield Term(text[start : run.end()], start, run.end())


def _is_label(mention: Mention, text: str) -> bool:
    if mention.kind != COUNT:
        return mention.kind == CODE
    before, after = text[: mention.start], text[mention.end :]
    is_joined = before.endswith("/") or regex.match(r"\p{Lu}|/\d", after)
    return bool(is_joined) or any(map(is_paperwork, split_words(before)[-1:]))


def _is_ordinary(word: str) -> bool:
    return not regex.search(r"(?<=\w)\p{Lu}|\d", word)


def _is_day(mention: Mention, date: object) -> bool:
    parts = [int(part) for part in regex.findall(r"\d+", str(date or "")[:10])]
    value = mention.value
    if not (parts and isinstance(value, PartialDate) and value.year):
        return False
    return value.agrees_with(PartialDate(*(*parts, None, None)[:3]))
