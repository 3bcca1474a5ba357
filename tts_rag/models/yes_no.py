"""Yes or no, by an instruction-tuned model that reads English."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from typing import Any

from tts_rag.journal import stop_if_cancelled
from tts_rag.loading import (
    Precision,
    fastest_dtype,
    gpu_memory,
    loaded_once,
    loading,
    model_folder,
    quietly,
    resolve_device,
)
from tts_rag.models.model import batches_for
from tts_rag.runtime.memo import Memo

MODEL = "google/flan-t5-base"

_PROMPT = "Answer this yes/no question from the text.\n\nText: {text}\n\nQuestion: {question}"
_MAX_TOKENS = 512


class YesNoModel:
    def __init__(self, device: str, precision: Precision) -> None:
        from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

        folder, device = model_folder(MODEL), resolve_device(device)
        with quietly(), loading(repr(MODEL), f"Delete {folder.parents[1]}, and it is downloaded."):
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, truncation_side="left")
            dtype = fastest_dtype(device, precision)
            model: Any = AutoModelForSeq2SeqLM.from_pretrained(folder, dtype=dtype)
        with gpu_memory():
            self._model, self._device = model.to(device).eval(), device
        self._yes, self._no = (
            [self._tokenizer.encode(word)[0] for word in words]
            for words in (("yes", "Yes"), ("no", "No"))
        )
        self._turn = threading.Lock()
        self.log_odds = Memo(self._score, size=4096)  # of "yes", for (question, text) pairs

    def _score(self, pairs: Sequence[tuple[str, str]]) -> Iterator[float]:
        import torch

        prompts = [_PROMPT.format(text=text, question=question) for question, text in pairs]
        for batch in batches_for(self._device, prompts):
            with self._turn, torch.inference_mode(), gpu_memory():
                stop_if_cancelled()
                tokens = self._tokenizer(
                    batch,
                    truncation=True,
                    max_length=_MAX_TOKENS,
                    padding=True,
                    return_tensors="pt",
                ).to(self._device)
                first = self._model.config.decoder_start_token_id
                start = torch.full_like(tokens.input_ids[:, :1], first)
                logits = self._model(**tokens, decoder_input_ids=start).logits[:, 0].float()
            yes, no = (logits[:, words].logsumexp(1) for words in (self._yes, self._no))
            yield from (yes - no).tolist()


@loaded_once
def load_yes_no(device: str, precision: Precision) -> YesNoModel:
    return YesNoModel(device, precision)
