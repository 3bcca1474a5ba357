"""Machines that the tests do not run on, simulated."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import faiss
import numpy as np
import pytest

from tts_rag.index import devices
from tts_rag.index.dense import DenseIndex

VECTORS = np.eye(4, dtype=np.float32)
ALLOW_TWO = "KMP_DUPLICATE_LIB_OK"


@pytest.mark.parametrize(("system", "allowed"), [("darwin", "TRUE"), ("linux", None)])
def test_on_macos_a_second_openmp_is_allowed_before_faiss_loads(system, allowed, monkeypatch):
    variables, at_import = {}, []

    def import_module(_name):
        at_import.append(variables.get(ALLOW_TWO))
        return SimpleNamespace(omp_set_num_threads=int)

    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(devices, "os", SimpleNamespace(environ=variables))
    monkeypatch.setattr(devices, "importlib", SimpleNamespace(import_module=import_module))
    devices.load_faiss()
    assert at_import == [allowed]


@pytest.mark.parametrize(("system", "threads"), [("darwin", 1), ("linux", 3)])
@pytest.mark.parametrize(
    "use",
    [lambda index: index.nearest(VECTORS[0], 1, None), lambda index: index.vectors(np.arange(4))],
    ids=["search", "vectors"],
)
def test_on_macos_faiss_starts_no_threads_from_any_thread(system, threads, use, monkeypatch):
    def in_a_worker():
        faiss.omp_set_num_threads(3)
        use(index)
        return faiss.omp_get_max_threads()

    index = DenseIndex.of(VECTORS)
    monkeypatch.setattr(devices, "sys", SimpleNamespace(platform=system))
    monkeypatch.setattr(devices, "os", SimpleNamespace(environ={}))
    with ThreadPoolExecutor(1) as worker:
        assert worker.submit(in_a_worker).result() == threads


@pytest.mark.parametrize(("machine", "swaps"), [("x86_64", True), ("aarch64", False)])
def test_make_gpu_removes_faiss_cpu_only_where_faiss_gpu_exists(machine, swaps, tmp_path):
    (tmp_path / "uname").write_text(f"#!/bin/sh\necho {machine}\n")
    (tmp_path / "uname").chmod(0o755)
    steps = subprocess.check_output(
        ["make", "--dry-run", "--directory", Path(__file__).parents[2], "gpu"],
        env={"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        text=True,
    )
    assert ("uninstall" in steps) == ("faiss-gpu" in steps) == swaps
    assert "pytest" in steps
