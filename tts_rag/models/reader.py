"""Extractive readers: which span of a text answers a question."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from tts_rag.loading import Precision, loaded_once, resolve_device
from tts_rag.models.model import Model
from tts_rag.runtime.memo import Memo
from tts_rag.scoring.table import Floats

if TYPE_CHECKING:
    from tokenizers import Encoding

ENGLISH_READER = "deepset/roberta-base-squad2"

_WINDOW_TOKENS = 384
_OVERLAP_TOKENS = 64
_QUESTION_TOKENS = 96
_ANSWER_TOKENS = 40
_SPANS_KEPT = 20


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    log_odds: float  # against "the text has no answer"


class Reader:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.read_many = Memo(self._read, size=4096)

    def read(self, question: str, text: str) -> tuple[Span, ...]:
        """Return the likeliest spans, best first. `read_many` takes a list of such pairs."""
        return self.read_many([(question, text)])[0]

    def _read(self, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[Span, ...]]:
        windows = [self._windows(question, text) for question, text in pairs]
        logits = self._model.logits(list(chain(*windows)))
        for of_text in windows:
            best: dict[tuple[int, int], float] = {}
            for span in chain(*(_spans(window, next(logits)) for window in of_text)):
                place = span.start, span.end
                best[place] = max(span.log_odds, best.get(place, -np.inf))
            ranked = sorted(best, key=best.__getitem__, reverse=True)[:_SPANS_KEPT]
            yield tuple(Span(*place, best[place]) for place in ranked)

    def _windows(self, question: str, text: str) -> list[Encoding]:
        tokenizer = self._model.tokenizer
        offsets = tokenizer.offsets(question)
        if len(offsets) > _QUESTION_TOKENS:  # a long question ends with the ask
            question = question[offsets[-_QUESTION_TOKENS][0] :]
        return tokenizer.windows(question, text, _WINDOW_TOKENS, _OVERLAP_TOKENS)


def _spans(window: Encoding, logits: Floats) -> Iterator[Span]:
    tokens = [token for token, part in enumerate(window.sequence_ids) if part == 1]
    starts, ends = (logits[tokens] - logits[0]).T
    return _best_spans(starts, ends, window.offsets[tokens[0] :] if tokens else [])


def _best_spans(starts: Floats, ends: Floats, offsets: list[tuple[int, int]]) -> Iterator[Span]:
    lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
    firsts, lasts = np.nonzero((lengths >= 0) & (lengths < _ANSWER_TOKENS))
    odds = starts[firsts] + ends[lasts]
    for pair in np.argsort(-odds)[:_SPANS_KEPT]:
        yield Span(offsets[firsts[pair]][0], offsets[lasts[pair]][1], float(odds[pair]))


@loaded_once
def pretrained_reader(name: str, device: str, precision: Precision) -> Reader:
    """Any Hugging Face model for extractive question answering."""
    from tts_rag.models import published, tuned

    if name == ENGLISH_READER and resolve_device(device) == "cpu":
        return Reader(tuned.roberta_reader(name, precision))
    return Reader(
        published.PublishedModel(name, "AutoModelForQuestionAnswering", device, precision)
    )


@loaded_once
def multilingual_reader(device: str, precision: Precision) -> Reader:
    from tts_rag.models import published, tuned

    if resolve_device(device) == "cpu":
        return Reader(tuned.adapted_reader(precision))
    return Reader(published.adapted_reader(device, precision))
