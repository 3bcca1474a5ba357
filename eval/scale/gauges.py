"""Time and memory."""

from __future__ import annotations

import multiprocessing
import os
import platform
import re
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

from tts_rag import Index, Source
from tts_rag.index import build


def apart(step: Callable[..., Any], *arguments: Any) -> Any:
    """Run a step in a new process, so that no memory or cache is left from another."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(step, *arguments).result()


def resident_mb() -> float:
    """Mapped files count, as far as they have been touched."""
    return psutil.Process().memory_info().rss / 1e6


def own_mb() -> float:
    """Without mapped files, where the system tells them apart."""
    memory = psutil.Process().memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) / 1e6


def load_models() -> None:
    with Index.build(Source("warm-up", "One sentence. And another one.")) as index:
        index.search("A sentence?")


def timed_build(inputs: Path | Iterable[Source], out: Path) -> dict[str, Any]:
    """Memory is counted above what the process held before. The system may drop mapped weights."""
    before, samples, done = own_mb(), [0.0], threading.Event()
    figures: dict[str, Any] = {"models_mb": round(before)}

    def watch() -> None:
        while not done.wait(0.05):
            samples.append(own_mb() - before)

    def write_dense(*arguments: Any, write: Any = build.write_dense) -> None:
        figures["reading_and_embedding_cpu_s"] = round(time.process_time() - cpu, 1)
        figures["reading_and_embedding_peak_mb"] = round(max(samples))
        write(*arguments)

    threading.Thread(target=watch, daemon=True).start()
    cpu, wall = time.process_time(), time.perf_counter()
    with mock.patch.object(build, "write_dense", write_dense), Index.build(inputs, out) as index:
        report = index.report
    done.set()
    return {
        **{name: getattr(report, name) for name in ("passages", "embedded", "index_type")},
        "cpu_s": round(time.process_time() - cpu, 1),
        "wall_s": round(time.perf_counter() - wall, 1),
        "peak_mb": round(max(samples)),
        **figures,
        "disk_mb": round(sum(file.stat().st_size for file in out.rglob("*.*")) / 1e6),
    }


def ratios(small: dict[str, Any], large: dict[str, Any]) -> dict[str, float]:
    def ratio(*names: str) -> float:
        return round(sum(large[n] for n in names) / max(sum(small[n] for n in names), 0.1), 2)

    return {
        "cpu": ratio("cpu_s"),
        "reading_and_embedding_peak": ratio("reading_and_embedding_peak_mb", "models_mb"),
        "reading_and_embedding_peak_models_aside": ratio("reading_and_embedding_peak_mb"),
    }


def machine() -> dict[str, Any]:
    described = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", described.read_text()) if described.exists() else []
    return {
        "cpu": names[0] if names else platform.processor(),
        "cores": os.cpu_count(),
        "threads": 1,
        "load": round(psutil.getloadavg()[1], 1),
    }
