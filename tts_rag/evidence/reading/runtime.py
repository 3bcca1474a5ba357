"""Running one transformer safely from many threads."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from tts_rag.errors import ModelError
from tts_rag.models import fastest_dtype, model_folder, resolve_device


class Runtime:
    """A model and its tokenizer. Calls take turns: a tokenizer holds state while it runs."""

    def __init__(self, name: str, architecture: str, device: str) -> None:
        import transformers

        folder = model_folder(name)
        self.device = resolve_device(device)
        self._turn = threading.Lock()
        try:
            with _quietly():
                self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(folder)
                model, report = getattr(transformers, architecture).from_pretrained(
                    folder,
                    dtype=fastest_dtype(self.device),
                    use_safetensors=True,
                    output_loading_info=True,
                )
        except (OSError, ValueError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"Cannot load {name!r}: {cause} Choose another model.") from error
        if report["missing_keys"]:  # transformers would fill them at random
            raise ModelError(
                f"{name!r} was not trained as a {architecture.removeprefix('Auto')}. "
                "Choose a model that was."
            )
        self.model: Any = model.to(self.device).eval()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        import torch

        with self._turn, torch.inference_mode():
            yield


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    from transformers.utils import logging

    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
