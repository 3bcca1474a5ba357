"""Where an index's encoder runs and where FAISS searches: `device` and `index_device`."""

from __future__ import annotations

import importlib
import os
import re
import sys
import threading
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.encoding.encoder import Vectors
from tts_rag.errors import InputError
from tts_rag.settings import Settings

_SCRATCH_BYTES = 128 << 20  # FAISS would set 1.5 GB aside, which the encoder and vLLM need


def load_faiss() -> Any:
    """Return FAISS, ready for this thread. It is untyped: its stubs lack part of the API."""
    if sys.platform != "darwin":
        return importlib.import_module("faiss")
    # On macOS, FAISS and torch each bring an OpenMP runtime. The second aborts unless it is
    # allowed, and crashes if it starts threads. OpenMP keeps that limit for each calling thread.
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    faiss = importlib.import_module("faiss")
    faiss.omp_set_num_threads(1)
    return faiss


def own_device(settings: Settings) -> str:
    """With Ray, `cuda` asks for the workers' GPUs: the commanding machine may have none."""
    return "auto" if (settings.engine, settings.device) == ("ray", "cuda") else settings.device


def gpu_number(device: str) -> int | None:
    """Return the GPU that the setting names, or None for the CPU."""
    name = device.lower()
    if name == "cpu":
        return None
    faiss = load_faiss()
    if name == "auto":
        return 0 if faiss.get_num_gpus() else None
    if not (match := re.fullmatch(r"(?:cuda|gpu)(?::(\d{1,3}))?", name)):
        raise InputError(f"There is no index_device {device!r}. Use cpu, cuda, cuda:N or auto.")
    if not hasattr(faiss, "StandardGpuResources"):
        raise InputError(
            f"index_device is {device!r}, but faiss-cpu is installed, which cannot use a GPU. "
            "Replace it with faiss-gpu (`make gpu` does, on x86-64), or set index_device to 'cpu'."
        )
    number = int(match[1] or 0)
    if number >= faiss.get_num_gpus():
        raise InputError(
            f"index_device is {device!r}, but FAISS sees {faiss.get_num_gpus()} GPUs. "
            "Check the driver and CUDA_VISIBLE_DEVICES, or set index_device to 'cpu'."
        )
    return number


class GpuIndex:
    """Every vector on one GPU in float16, searched exhaustively. Threads may share it."""

    LARGEST_K = 2048  # FAISS's limit

    def __init__(self, number: int, width: int, batches: Iterable[Vectors]) -> None:
        faiss = load_faiss()
        self._lock = threading.Lock()  # GPU searches may not overlap
        options = faiss.GpuIndexFlatConfig()
        options.device, options.useFloat16 = number, True
        try:
            self._resources = faiss.StandardGpuResources()
            self._resources.setTempMemory(_SCRATCH_BYTES)
            self._index = faiss.GpuIndexFlatIP(self._resources, width, options)
            for batch in batches:
                self._index.add(batch)
        except (RuntimeError, MemoryError) as error:
            raise InputError(
                f"Cannot put the index on GPU {number} ({str(error).strip()[-200:]}). "
                "Free some of its memory, or set index_device to 'cpu'."
            ) from error

    def nearest(self, vector: Vectors, k: int) -> tuple[NDArray[np.int64], Vectors]:
        with self._lock:
            cosines, numbers = self._index.search(vector[None], k)
        return numbers[numbers >= 0], cosines[numbers >= 0]
