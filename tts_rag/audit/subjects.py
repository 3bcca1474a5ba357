"""Whether two statements that read alike are on one subject, as far as their words tell."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence

from tts_rag.audit.sentences import Sentence
from tts_rag.filing.names import is_paperwork
from tts_rag.filing.paths import path_of
from tts_rag.filing.scope import Scope
from tts_rag.filing.scopes import ScopeReader
from tts_rag.text.markup import plain
from tts_rag.text.words import content_words, stems

_TERSE = 2  # words


class Subjects:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        placed = dict.fromkeys((each.source, each.passage, each.language) for each in sentences)
        self._scopes = ScopeReader(placed)
        self._of_passage = functools.cache(self._scopes.of_passage)
        self._words: dict[str, set[str]] = defaultdict(set)  # of each page
        self._names: dict[str, set[str]] = defaultdict(set)
        texts: dict[tuple[str, frozenset[str]], set[object]] = defaultdict(set)
        for sentence in sentences:
            page, language = sentence.source.id, sentence.language
            self._words[page] |= _words(f"{sentence.label} {sentence.text}", language)
            self._names[page] |= _words(" ".join(name.text for name in sentence.names), language)
            values = (figure.text for figure in sentence.figures)
            texts[page, _frame(sentence)].add((sentence.passage.headings, *values))
        # Words that a page uses for several values, or in several sections, name no one fact.
        self._forms = {frame for (_, frame), filled in texts.items() if len(filled) > 1}

    def differ(self, one: Sentence, other: Sentence) -> bool:
        if self._scope(one).differs(self._scope(other)):
            return True
        if one.language != other.language:
            return False
        both_ways = (one, other), (other, one)
        return (
            not self._forms.isdisjoint(map(_frame, (one, other)))
            or _lack_a_subject(one, other)
            or all(_names_more(*pair) for pair in both_ways)
            or all(self._is_titled_apart(*pair) for pair in both_ways)
        )

    def _scope(self, sentence: Sentence) -> Scope:
        named_in = functools.partial(self._scopes.named_in, language=sentence.language)
        # A record has no path, so its title is all that can tell Germany's rule from Japan's.
        titled = named_in("" if path_of(sentence.source) else sentence.source.title or "")
        filed = self._of_passage(sentence.source, sentence.passage, sentence.language)
        return titled.narrowed(filed).narrowed(named_in(sentence.text))

    def _is_titled_apart(self, one: Sentence, other: Sentence) -> bool:
        """As "Brill contract" is from "Tamar contract", or a name from a page that lacks it."""
        own, theirs = (_words(r.source.title or "", r.language) for r in (one, other))
        named = _words(one.label, one.language) & self._names[one.source.id]
        return bool((own & theirs and own - _around(other)) or named - self._words[other.source.id])


def _frame(sentence: Sentence) -> frozenset[str]:
    return _words(sentence.frame, sentence.language) - {"x"}


def _lack_a_subject(one: Sentence, other: Sentence) -> bool:
    """Only its own heading can say what "The device weighs 2 kg" is about."""
    words, titled = _frame(one), _words(f"{one.label} {other.label}", one.language)
    is_bare = words == _frame(other) and len(words) <= _TERSE and not one.names
    return is_bare and one.label != other.label and stems(titled).isdisjoint(stems(words))


def _names_more(one: Sentence, other: Sentence) -> bool:
    """Whether it names something, such as a city or a product, of which the other is silent."""
    named = one.key.partition(": ")[2], *(name.text for name in one.names)
    names = (_words(name, one.language) for name in named)
    return any(words and words.isdisjoint(_around(other)) for words in names)


def _around(sentence: Sentence) -> frozenset[str]:
    text = f"{sentence.source.id.replace('.', ' ')} {sentence.label} {plain(sentence.passage.text)}"
    return _words(text, sentence.language)


@functools.lru_cache(maxsize=4096)
def _words(text: str, language: str) -> frozenset[str]:
    words = content_words(text, language)
    return frozenset(word for word in words if not is_paperwork(word))
