"""The sentences of a source that an LLM must read again, once it has drafted from all of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from tts_rag.parts import Excerpt, Statement
from tts_rag.text.sentences import Span, sentence_spans
from tts_rag.text.words import content_words, fold, split_words, stems

_READ_WHOLE = 500  # bytes, which are nearer to tokens than characters are
_GAP = "…"


def is_own(claim: Statement, excerpt: Excerpt) -> bool:
    """Whether an LLM drafted the claim from this text alone."""
    return not claim.extracted and claim.basis == excerpt.text


def abridged(excerpt: Excerpt, claims: Collection[Statement]) -> list[str]:
    """Return what bears on the claims of each passage, which may be nothing.

    That is every sentence with a claim's value, or else the nearest to the claim, each with its
    neighbours. The text stays whole unless its own claims can be found in it by their words.
    """
    whole = [passage.text for passage in excerpt.passages]
    own = [claim for claim in claims if is_own(claim, excerpt)]
    if not own or len(excerpt.text.encode()) <= _READ_WHOLE:
        return whole
    spans = [sentence_spans(text, excerpt.language) for text in whole]
    sentences = _Sentences(
        text[start:end] for text, found in zip(whole, spans, strict=True) for start, end in found
    )
    if not all(map(sentences.tell, own)):
        return whole
    # "It" and "That is a myth" share no word with a claim, so neighbours come along.
    kept = {at + step for claim in claims for at in sentences.on(claim) for step in (-1, 0, 1)}
    kept |= {at for claim in own for at in sentences.completing(claim, kept)}
    needed = (at in kept for at in range(sum(map(len, spans))))
    return [
        _with_gaps(text, [(span, next(needed)) for span in found])
        for text, found in zip(whole, spans, strict=True)
    ]


class _Sentences:
    def __init__(self, texts: Iterable[str]) -> None:
        self._words = [stems(split_words(fold(text))) for text in texts]
        self._uses = Counter(word for words in self._words for word in words)

    def tell(self, claim: Statement) -> bool:
        """Not so for a translation, a free rewording, a yes or no, or a value worked out."""
        words = _wording(claim)
        worded = 2 * len(words & self._uses.keys()) > len(words)
        return (
            worded
            and claim.value not in ("yes", "no")
            and bool(claim.value is None or self._holding_value(claim))
        )

    def on(self, claim: Statement) -> list[int]:
        return self._holding_value(claim) or self._nearest(_wording(claim))

    def completing(self, claim: Statement, kept: Collection[int]) -> list[int]:
        """Sentences with the claim's other words: its subject's name, or a table's header."""
        missing = _wording(claim).difference(*(w for at, w in enumerate(self._words) if at in kept))
        added = []
        while nearest := self._nearest(missing):
            added += nearest
            missing -= self._words[nearest[0]]
        return added

    def _nearest(self, wanted: set[str]) -> list[int]:
        """The first sentence with most of the words, if any has one. A rare word counts more."""
        scores = [sum(1 / self._uses[w] for w in sorted(wanted & words)) for words in self._words]
        return [scores.index(max(scores))] if any(scores) else []

    def _holding_value(self, claim: Statement) -> list[int]:
        value = stems(split_words(fold(claim.value or "")))
        return [at for at, words in enumerate(self._words) if value and value <= words]


def _wording(claim: Statement) -> set[str]:
    return stems(content_words(claim.text, claim.language))


def _with_gaps(text: str, sentences: Sequence[tuple[Span, bool]]) -> str:
    pieces = []
    for is_kept, run in groupby(sentences, key=lambda sentence: sentence[1]):
        spans = [span for span, _ in run]
        pieces.append(text[spans[0][0] : spans[-1][1]] if is_kept else _GAP)
    return "" if pieces == [_GAP] else " ".join(pieces)
