"""Loading pretrained models: from the cache first, once per process, on the right device."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable, Hashable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, ParamSpec, TypeVar

from tts_rag.errors import ModelError

if TYPE_CHECKING:
    import torch

Precision = Literal["auto", "full"]

_Arguments = ParamSpec("_Arguments")
_Loaded = TypeVar("_Loaded")

# transformers changes process-wide state while it builds a model, so loads take turns.
_loading = threading.RLock()

_NEEDED_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def loaded_once(load: Callable[_Arguments, _Loaded]) -> Callable[_Arguments, _Loaded]:
    """Cache a loader by its arguments, so that racing threads share one model."""
    cache: dict[Hashable, _Loaded] = {}

    @functools.wraps(load)
    def cached(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Loaded:
        key = (args, tuple(kwargs.items()))
        if key not in cache:
            with _loading:
                if key not in cache:
                    cache[key] = load(*args, **kwargs)
        return cache[key]

    return cached


def model_folder(name: str, revision: str | None = None) -> Path:
    """Return the folder of a model given by path or hub name.

    A cached model costs no network request. Pickled weights are never downloaded.
    """
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    folder = _cached(name, revision) or _download(name, revision)
    if not _has_weights(folder):
        raise ModelError(
            f"The model {name!r} has no safetensors weights, and pickled ones are not loaded. "
            "Choose another model, or convert this one and give its folder."
        )
    return folder


@contextlib.contextmanager
def loading(what: str, fix: str) -> Iterator[None]:
    """Turn any failure into a ModelError: each library underneath has errors of its own."""
    try:
        yield
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(f"Cannot load {what} ({first_line(error)}). {fix}") from error


def reading_files(name: str, folder: Path) -> contextlib.AbstractContextManager[None]:
    """`loading` for a default model, where only damaged files can be the cause."""
    return loading(repr(name), f"Delete {folder.parents[1]}, and it is downloaded again.")


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Silence transformers, and leave it as the user's program had set it."""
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


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _cached(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            name,
            revision=revision,
            local_files_only=True,
            allow_patterns=_NEEDED_FILES,
            ignore_patterns=_OTHER_RUNTIMES,
        )
    except (OSError, ValueError):
        return None
    return Path(folder) if _has_weights(Path(folder)) else None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        folder = snapshot_download(
            name, revision=revision, allow_patterns=_NEEDED_FILES, ignore_patterns=_OTHER_RUNTIMES
        )
    except Exception as error:  # the hub client raises those of its HTTP library too
        raise ModelError(
            f"Cannot download the model {name!r} ({first_line(error)}). "
            "Check its name and your connection, or give the path of a model folder."
        ) from error
    return Path(folder)


def _has_weights(folder: Path) -> bool:
    return any(folder.rglob("*.safetensors"))


def resolve_device(device: str) -> str:
    """Turn the `device` setting into a torch device name."""
    import torch

    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if device.startswith("cuda") and not torch.cuda.is_available():
        raise ModelError(
            f"The device is set to {device!r}, but torch sees no GPU. "
            "Install a CUDA build of torch, or set device to 'cpu'."
        )
    return device


def fastest_dtype(device: str, precision: Precision = "auto") -> torch.dtype:
    """bfloat16 where the hardware has it. In float16, DeBERTa and T5 overflow."""
    import torch

    if device.startswith("cuda"):
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_avx512 = device == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512"
        native = has_avx512 and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native and precision == "auto" else torch.float32


@contextlib.contextmanager
def gpu_memory() -> Iterator[None]:
    import torch

    try:
        yield
    except torch.OutOfMemoryError:
        raise ModelError(
            "The GPU's memory is full. Free some, lower vllm_gpu_memory if vLLM shares the GPU, "
            "or set device to 'cpu'."
        ) from None
