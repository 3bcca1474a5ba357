"""Extractive readers: which span of a text answers a question."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tts_rag.evidence.reading.runtime import Runtime
from tts_rag.models import loaded_once
from tts_rag.scoring.table import Floats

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
    def __init__(self, runtime: Runtime) -> None:
        from tts_rag.evidence.reading.positions import remember_positions

        remember_positions(runtime.model)
        self._runtime = runtime
        self.read = functools.lru_cache(maxsize=4096)(self._read)

    def _read(self, question: str, text: str) -> tuple[Span, ...]:
        """Return the likeliest spans, best first.

        A text is read alone: in a padded batch its logits would vary with the other texts.
        """
        best: dict[tuple[int, int], float] = {}
        with self._runtime.running():
            for span in self._spans(question, text):
                place = span.start, span.end
                best[place] = max(span.log_odds, best.get(place, -np.inf))
        ranked = sorted(best, key=best.__getitem__, reverse=True)[:_SPANS_KEPT]
        return tuple(Span(*place, best[place]) for place in ranked)

    def _spans(self, question: str, text: str) -> Iterator[Span]:
        import torch

        tokenizer, device = self._runtime.tokenizer, self._runtime.device
        asked = tokenizer(question, add_special_tokens=False, verbose=False)
        if len(asked["input_ids"]) > _QUESTION_TOKENS:  # a long question ends with the ask
            question = question[
                asked.token_to_chars(len(asked["input_ids"]) - _QUESTION_TOKENS)[0] :
            ]
        windows = tokenizer(
            question,
            text,
            truncation="only_second",
            max_length=_WINDOW_TOKENS,
            stride=_OVERLAP_TOKENS,
            return_overflowing_tokens=True,
            split_special_tokens=True,
        )
        for number, window in enumerate(windows.encodings):
            inputs = {
                name: torch.tensor([windows[name][number]], device=device)
                for name in tokenizer.model_input_names
                if name in windows
            }
            starts, ends = (
                row[0].double().cpu().numpy() for row in self._runtime.model(**inputs)[:2]
            )
            tokens = [token for token, part in enumerate(window.sequence_ids) if part == 1]
            offsets = [window.offsets[token] for token in tokens]
            yield from _best_spans(starts[tokens] - starts[0], ends[tokens] - ends[0], offsets)


def _best_spans(starts: Floats, ends: Floats, offsets: list[tuple[int, int]]) -> Iterator[Span]:
    lengths = np.arange(len(ends)) - np.arange(len(starts))[:, None]
    firsts, lasts = np.nonzero((lengths >= 0) & (lengths < _ANSWER_TOKENS))
    odds = starts[firsts] + ends[lasts]
    for pair in np.argsort(-odds)[:_SPANS_KEPT]:
        yield Span(offsets[firsts[pair]][0], offsets[lasts[pair]][1], float(odds[pair]))


@loaded_once
def pretrained_reader(name: str, device: str) -> Reader:
    """Any Hugging Face model for extractive question answering."""
    return Reader(Runtime(name, "AutoModelForQuestionAnswering", device))


@loaded_once
def multilingual_reader(device: str) -> Reader:
    from safetensors.torch import load_file

    from tts_rag.evidence.reading.adapter import BASE_MODEL, WEIGHTS, SpanModel

    runtime = Runtime(BASE_MODEL, "AutoModel", device)
    model = SpanModel(runtime.model, runtime.model.config.hidden_size).to(runtime.device)
    model.merge(load_file(WEIGHTS, device=runtime.device))
    runtime.model = model
    return Reader(runtime)
