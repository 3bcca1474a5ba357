"""vLLM in this process."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

from tts_rag.errors import InputError, LLMError
from tts_rag.llm.chat import Reply, Request
from tts_rag.llm.waiting import stop_if_cancelled
from tts_rag.loading import loaded_once
from tts_rag.settings import Settings

_ENVIRONMENT = {
    "VLLM_NO_USAGE_STATS": "1",
    "VLLM_HOST_IP": "127.0.0.1",  # else its workers meet on a public address
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    "VLLM_LOGGING_LEVEL": "ERROR",
    # A separate engine process would import the caller's script again, and run it if unguarded.
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
}
_TEMPLATE = {"enable_thinking": False}


class InProcessVLLM:
    """Loads the model on first use. vLLM is not thread-safe, so batches take turns."""

    def __init__(self, model: str, settings: Settings) -> None:
        if not model.strip():
            raise InputError("The LLM 'vllm:' names no model. Give one, as in vllm:Qwen/Qwen3-8B.")
        self._model = model.strip()
        self._settings = settings
        self._lock = threading.RLock()
        self._engine: Any = None
        self._failure: LLMError | None = None

    def complete(self, requests: Sequence[Request]) -> list[Reply | LLMError]:
        if not requests:
            return []
        with self._lock:
            stop_if_cancelled()
            # One overlong prompt would fail the whole batch.
            context = self.context_size()
            fits = [self.count_tokens(request) < context for request in requests]
            replies = self._generate([r for r, fit in zip(requests, fits, strict=True) if fit])
        too_long = LLMError(
            f"A prompt exceeds the model's context of {context} tokens. Raise llm_context."
        )
        return [next(replies) if fit else too_long for fit in fits]

    def context_size(self) -> int:
        with self._lock:
            return int(self._started().llm_engine.model_config.max_model_len)

    def count_tokens(self, request: Request) -> int:
        with self._lock:
            tokenizer = self._started().get_tokenizer()
            with self._explained("read a prompt with"):
                tokens = tokenizer.apply_chat_template(
                    request.chat(),
                    add_generation_prompt=True,
                    tokenize=True,
                    return_dict=False,
                    **_TEMPLATE,
                )
            return len(tokens)

    def close(self) -> None:
        with self._lock:
            engine, self._engine, self._failure = self._engine, None, None
            if engine is not None:
                engine.llm_engine.engine_core.shutdown()
                del engine
                gc.collect()

    def _generate(self, requests: Sequence[Request]) -> Iterator[Reply]:
        if not requests:
            return iter(())
        with self._explained("run"):
            outputs = self._engine.chat(
                [request.chat() for request in requests],
                [self._sampling(request) for request in requests],
                use_tqdm=False,
                chat_template_kwargs=_TEMPLATE,
            )
        return (
            Reply(
                output.outputs[0].text,
                len(output.prompt_token_ids),
                len(output.outputs[0].token_ids),
                cut_off=output.outputs[0].finish_reason != "stop",
            )
            for output in outputs
        )

    def _sampling(self, request: Request) -> Any:
        from vllm.sampling_params import SamplingParams, StructuredOutputsParams

        options = dict(self._engine.llm_engine.model_config.get_diff_sampling_param())
        options["max_tokens"] = request.max_tokens
        if self._settings.llm_temperature is not None:
            options["temperature"] = self._settings.llm_temperature
        if request.schema is not None:
            options["structured_outputs"] = StructuredOutputsParams(json=dict(request.schema))
        return SamplingParams(**options)

    def _started(self) -> Any:
        if self._failure is not None:  # a load takes minutes: do not repeat it for every question
            raise self._failure
        if self._engine is None:
            try:
                self._engine = loaded_once(self._load)()  # takes turns with other model loads
            except LLMError as error:
                self._failure = error
                raise
        return self._engine

    def _load(self) -> Any:
        for name, value in _ENVIRONMENT.items():
            os.environ.setdefault(name, value)
        options: dict[str, Any] = {
            "gpu_memory_utilization": self._settings.vllm_gpu_memory,  # the encoder needs the rest
            "load_format": "safetensors",
            "use_tqdm_on_load": False,
            # -1: as long as fits. Left out, vLLM will not start unless the model's longest does.
            "max_model_len": self._settings.llm_context or -1,
        }
        _shield_llvmlite()
        with _stdout_to_stderr(), warnings.catch_warnings(action="ignore", category=FutureWarning):
            try:
                from vllm import LLM
            except ImportError as error:
                raise LLMError(
                    f"Cannot import vLLM ({error}). Install tts-rag with its `vllm` extra, "
                    "or give the URL of a server."
                ) from None
            with self._explained("load"):
                return LLM(self._model, **options | self._settings.vllm_options)

    @contextlib.contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # vLLM's errors share no base class
            cause = " ".join(str(error).split())[:300] or type(error).__name__
            raise LLMError(
                f"vLLM cannot {action} {self._model!r} ({cause}). "
                "Check the model's name, llm_context, vllm_gpu_memory and vllm_options."
            ) from error


def _shield_llvmlite() -> None:
    """On a CPU, vLLM calls vars() on everything in every loaded module, and needs a dict back.

    llvmlite's library object, which a search loads through bm25s and numba, gives a function.
    """
    with contextlib.suppress(KeyError, AttributeError):
        sys.modules["llvmlite.binding.ffi"].lib._fntab["__dict__"] = {}


@contextlib.contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """Results own standard output, but vLLM's native code and its workers write to it."""
    sys.stdout.flush()
    original = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(original, 1)
        os.close(original)
