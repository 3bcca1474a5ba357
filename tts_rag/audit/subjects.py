"""Whether two statements that read alike are on one subject, as far as their words tell."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence

from tts_rag.audit.remarks import Remark
from tts_rag.filing.names import is_paperwork
from tts_rag.filing.paths import path_of
from tts_rag.filing.scope import Scope
from tts_rag.filing.scopes import ScopeReader
from tts_rag.text.markup import plain
from tts_rag.text.words import content_words


class Subjects:
    def __init__(self, remarks: Sequence[Remark]) -> None:
        placed = dict.fromkeys((each.source, each.passage, each.language) for each in remarks)
        self._scopes = ScopeReader(placed)
        self._of_passage = functools.cache(self._scopes.of_passage)
        self._words: dict[str, set[str]] = defaultdict(set)  # of each page
        self._names: dict[str, set[str]] = defaultdict(set)
        texts: dict[tuple[str, str], set[str]] = defaultdict(set)
        for remark in remarks:
            page, language = remark.source.id, remark.language
            self._words[page] |= _words(f"{remark.label} {remark.text}", language)
            self._names[page] |= _words(" ".join(name.text for name in remark.names), language)
            texts[page, remark.frame].add(" ".join(figure.text for figure in remark.figures))
        # A page that fills one frame in several ways shows that it alone names no fact.
        self._forms = {frame for (_, frame), filled in texts.items() if len(filled) > 1}

    def differ(self, one: Remark, other: Remark) -> bool:
        if self._scope(one).differs(self._scope(other)):
            return True
        if one.language != other.language:
            return False
        both_ways = (one, other), (other, one)
        return (
            not self._forms.isdisjoint((one.frame, other.frame))
            or all(_names_more(*pair) for pair in both_ways)
            or all(self._is_titled_apart(*pair) for pair in both_ways)
        )

    def _scope(self, remark: Remark) -> Scope:
        named_in = functools.partial(self._scopes.named_in, language=remark.language)
        # A record has no path, so its title is all that can tell Germany's rule from Japan's.
        titled = named_in("" if path_of(remark.source) else remark.source.title or "")
        filed = self._of_passage(remark.source, remark.passage, remark.language)
        return titled.narrowed(filed).narrowed(named_in(remark.text))

    def _is_titled_apart(self, one: Remark, other: Remark) -> bool:
        """As "Brill contract" is from "Tamar contract", or a name from a page that lacks it."""
        own, theirs = (_words(r.source.title or "", r.language) for r in (one, other))
        named = _words(one.label, one.language) & self._names[one.source.id]
        return bool(
            (own & theirs and own - _around(other)) or named - self._words[other.source.id]
        )


def _names_more(one: Remark, other: Remark) -> bool:
    """Whether it names something, such as a city or a product, of which the other is silent."""
    names = (_words(name.text, one.language) for name in one.names)
    return any(words and words.isdisjoint(_around(other)) for words in names)


def _around(remark: Remark) -> frozenset[str]:
    text = f"{remark.source.id.replace('.', ' ')} {remark.label} {plain(remark.passage.text)}"
    return _words(text, remark.language)


@functools.lru_cache(maxsize=4096)
def _words(text: str, language: str) -> frozenset[str]:
    words = content_words(text, language)
    return frozenset(word for word in words if not is_paperwork(word))
