"""Whether a title can give a scope. A headline names a country as its subject, or its outlet."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

import regex

from tts_rag.filing.countries import Found
from tts_rag.filing.paths import path_of
from tts_rag.records import Source
from tts_rag.text.words import fold, split_words

_OF_RULES = regex.compile(
    r"\b(?:polic\w+|handbook|manual|guide\w*|rules|terms|office|staff|employees?|prices?|règle\w*"
    r"|política)\b|richtlinie|handbuch|regel|büro|standort|mitarbeit|規[程則定]|ハンドブック|オフィス|手册|政策",
    regex.I,
)
_SITE = regex.compile(r" [-–—|] ")


def scoping_titles(
    sources: Iterable[tuple[Source, str]], find: Callable[[str, str], list[Found]]
) -> set[str]:
    """Those of files and of rules, and those that differ from another title only in a scope."""
    titles: set[str] = set()
    frames: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for source, language in sources:
        if not (title := source.title):
            continue
        if path_of(source) or _OF_RULES.search(title):
            titles.add(title)
        elif found := find(title, language):
            frames[_frame(title, found)].add(title)
    return titles.union(*(siblings for siblings in frames.values() if len(siblings) > 1))


def _frame(title: str, found: list[Found]) -> tuple[str, ...]:
    """The title's other words. "Paris - Wikipedia" is an article, and so has a frame of its own."""
    rest = title
    for _, (start, end) in found:
        rest = rest[:start] + "\0" * (end - start) + rest[end:]
    first, *site = _SITE.split(rest)
    return (title,) if site and not split_words(first) else tuple(split_words(fold(rest)))
