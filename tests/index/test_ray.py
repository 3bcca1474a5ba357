"""Builds on a real Ray. Each worker loads the encoder, so there are few of them."""

import itertools
import json
import secrets
import shutil
import socket
import sys
import threading
import time
from contextlib import nullcontext

import psutil
import pytest

from tts_rag import Index, Settings, Source
from tts_rag.encoding import cache
from tts_rag.encoding.encoder import load_encoder
from tts_rag.errors import InputError, ModelError
from tts_rag.index import ray_engine, ray_tasks
from tts_rag.index.preparing import prepare_file
from tts_rag.index.ray_session import NO_TPU, kept_private, ray_session
from tts_rag.ingest.files import list_files
from tts_rag.ingest.options import ReadOptions

ray = pytest.importorskip("ray")
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:ray")

QUESTIONS = ["When did the bridge open?", "Was kostet die Fähre?", "library fines", "locker 57"]
ON_GPUS = Settings(engine="ray", device="cuda")


@pytest.fixture(autouse=True)
def _own_token(monkeypatch):
    """Else Ray writes one to the home folder."""
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())


@pytest.fixture
def corpus(sample_folder, tmp_path):
    folder = shutil.copytree(sample_folder, tmp_path / "docs")
    rows = [{"text": f"Locker {n} is on floor {n % 7}."} for n in range(120)]
    (folder / "lockers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (folder / "broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    return folder


@pytest.fixture
def cluster():
    from ray.cluster_utils import Cluster

    sizes = {"num_cpus": 1, "resources": NO_TPU, "memory": 2_000_000_000}
    notice_soon = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 300}
    with kept_private():
        started = Cluster(shutdown_at_exit=False)
        try:
            started.add_node(include_dashboard=False, _system_config=notice_soon, **sizes)
            second = started.add_node(**sizes)
        except BaseException:
            started.shutdown()
            raise
    yield started, second
    started.shutdown()


def results(index):
    hits = [hit for question in QUESTIONS for hit in index.search(question, k=10)]
    return hits, index.report


def busy_worker(node, task, stop):
    """Wait until a worker of this node runs the task: Ray puts that in the process's title."""
    raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
    while not stop.is_set():
        for worker in raylet.children():
            try:
                title = " ".join(worker.cmdline())
            except psutil.Error:
                continue
            if title.startswith("ray::MapBatches") and task in title:
                return worker
        time.sleep(0.02)
    return None


def test_a_cluster_that_loses_a_worker_and_a_node_builds_the_local_index(
    cluster, corpus, tmp_path, monkeypatch, capsys
):
    started, second = cluster
    monkeypatch.setattr(cache, "_BATCH", 4)  # many tasks, so that a node dies among them
    killed, stop = [], threading.Event()

    def fail():
        if worker := busy_worker(second, "read", stop):
            worker.kill()
            killed.append("a worker while reading")
        if busy_worker(second, "embed", stop):
            started.remove_node(second, allow_graceful=False)
            killed.append("a node while embedding")

    failures = threading.Thread(target=fail)
    failures.start()
    try:
        settings = Settings(engine="ray", ray_address=started.address)
        spread = Index.build([corpus], out=tmp_path / "ray", settings=settings)
    finally:
        stop.set()
        failures.join()

    assert killed == ["a worker while reading", "a node while embedding"]
    assert not ray.is_initialized()
    assert capsys.readouterr().out == ""  # it belongs to the report
    with spread, Index.build([corpus], out=tmp_path / "local") as local:
        assert results(spread) == results(local)
        assert [skip.path for skip in spread.report.skipped] == [str(corpus / "broken.pdf")]


def test_a_local_ray_is_private_and_ends_with_the_build(tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("The bridge opened in 1932.")
    before = set(psutil.Process().children(recursive=True))
    seen = {}
    close = ray_engine.RayEngine.close

    def look_and_close(engine):
        own = set(psutil.Process().children(recursive=True)) - before
        seen["processes"] = own
        seen["commands"] = " ".join(" ".join(p.cmdline()[:3]) for p in own if p.is_running())
        sockets = [c for c in psutil.net_connections() if c.pid in {p.pid for p in own}]
        seen["hosts"] = {end.ip for c in sockets for end in (c.laddr, c.raddr) if end}
        close(engine)

    monkeypatch.setattr(ray_engine.RayEngine, "close", look_and_close)
    with Index.build([tmp_path / "a.md"], settings=Settings(engine="ray")) as index:
        assert index.search("When did it open?")[0].text == "The bridge opened in 1932."

    assert "raylet" in seen["commands"]
    assert "dashboard.py" not in seen["commands"]  # the process that probes cloud addresses
    assert {host.removeprefix("::ffff:") for host in seen["hosts"]} == {"127.0.0.1"}
    _, alive = psutil.wait_procs(seen["processes"], timeout=20)
    assert [p for p in alive if p.status() != psutil.STATUS_ZOMBIE] == []


def test_big_files_come_in_parts_and_unseen_ones_are_read_by_the_driver(
    corpus, monkeypatch, caplog
):
    def run_in_turns(_, tasks, work, **__):
        with monkeypatch.context() as patch:  # as if the workers lacked one folder
            patch.setattr(ray_tasks, "file_size", lambda p: -1 if "web" in p.parts else size(p))
            streams = [[t.to_pylist()[0] for t in work({"files": [t["files"]]})] for t in tasks]
        return filter(None, itertools.chain(*itertools.zip_longest(*streams)))

    size, encoder = ray_tasks.file_size, load_encoder()
    monkeypatch.setattr(ray_tasks, "_PART", 500)
    monkeypatch.setattr(ray_engine.RayEngine, "_run", run_in_turns)
    monkeypatch.setattr(ray_engine.RayEngine, "_resources", {"CPU": 2})
    monkeypatch.setattr(ray_engine.RayEngine, "_on_cpus", {})
    files = list(list_files(corpus))
    engine = ray_engine.RayEngine(Settings(), encoder)
    assert {file: list(entries) for file, entries in engine.read(files)} == {
        file: list(prepare_file(file, ReadOptions(), encoder)) for file in files
    }
    assert "Mount the files at the same path" in caplog.text


def test_without_the_extra_the_error_names_it(tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("Text.")
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(InputError, match=r"tts-rag\[ray\]"):
        Index.build([tmp_path / "a.md"], settings=Settings(engine="ray"))


def test_a_wrong_address_is_refused_at_once():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))  # ours, and not listening
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="No Ray answers"), ray_session(address):
            pass
        with pytest.raises(InputError, match="ray job submit"), ray_session(f"ray://{address}"):
            pass


def test_a_head_without_a_gpu_embeds_on_gpu_workers_that_may_not_fail_without_end(monkeypatch):
    def run(_, tasks, _work, **placement):
        placements.append(placement)
        for task in tasks:
            yield from ray_tasks.Embedder(choice)({k: [v] for k, v in task.items()}).to_pylist()

    placements, choice = [], ray_tasks.EncoderChoice.of(load_encoder(), Settings())
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr(ray_engine.RayEngine, "_resources", {"GPU": 2})
    monkeypatch.setattr(ray_engine.RayEngine, "_run", run)
    with Index.build(Source("a", "A bridge."), settings=ON_GPUS) as index:
        assert index.search("bridge")[0].source_id == "a"

    [placement] = placements
    assert placement["fn_constructor_args"][1] == "cuda"
    assert placement["max_restarts"] == placement["max_task_retries"] == 5


def test_cuda_is_refused_on_a_cluster_without_a_gpu(monkeypatch):
    monkeypatch.setattr(ray_engine, "ray_session", nullcontext)
    monkeypatch.setattr(ray, "cluster_resources", lambda: {"CPU": 2})
    with pytest.raises(ModelError, match="no node of the Ray cluster has a GPU"):
        Index.build(Source("a", "A bridge."), settings=ON_GPUS)
