"""`tts-rag serve` itself, and the examples of docs/serving.md against it."""

import json
import logging
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import pytest

from tests.fake_llm import FakeLLM
from tests.serving.running import user, wait_until
from tts_rag import ModelError, Settings
from tts_rag.cli import app
from tts_rag.serving.access import Keyring

MANUAL = (Path(__file__).parents[2] / "docs" / "serving.md").read_text("utf-8")
EXAMPLES = re.findall(r"test_command.py -->\n```\w+\n(.*?)```", MANUAL, re.S)
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Sends POSIX signals.")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def _process_restored(monkeypatch):
    """The command takes over signals and loggers. Here it shares the models that are loaded."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    for logger in map(logging.getLogger, ("tts_rag.serving", "uvicorn")):
        for name in ("handlers", "propagate", "level"):
            monkeypatch.setattr(logger, name, getattr(logger, name))
    yield
    for number, handler in handlers.items():
        signal.signal(number, handler)


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.usefixtures("_process_restored")
def test_the_manual_s_examples_run(port, sample_index_folder, tmp_path, capsys):
    start, python, curl, toml = (text.replace("8400", str(port)) for text in EXAMPLES)
    arguments = shlex.split(start.replace("indexes/built/sample", str(sample_index_folder)))[1:]
    ended = threading.Event()

    def use():
        wait_until(lambda: ended.is_set() or is_open(port), seconds=60)
        assert not ended.is_set()
        try:
            exec(python, {})
            environment = os.environ | {"no_proxy": "127.0.0.1"}
            return subprocess.run(curl, shell=True, capture_output=True, env=environment).stdout
        finally:
            os.kill(os.getpid(), signal.SIGTERM)

    with ThreadPoolExecutor() as pool:
        selection = pool.submit(use)
        try:
            app([*arguments, "--port", str(port)], standalone_mode=False)
        finally:
            ended.set()

    assert [v["kept"] for v in json.loads(selection.result())["verdicts"]] == [True, False, True]
    printed = capsys.readouterr().out
    assert "1932" in printed and "Sources:" in printed and printed.endswith("\ncorroborated\n")
    (tmp_path / "keys.toml").write_text(toml)
    keyring = Keyring(Settings.load(tmp_path / "keys.toml"))
    assert "sample/museum" in keyring.identify({"authorization": "Bearer REPLACE-ME"}).where["path"]


def test_sigterm_lets_an_open_request_finish_and_ends_with_status_0(port):
    released = threading.Event()
    headers = {"authorization": "Bearer sesame", "host": "rag.example"}
    body = {"messages": [user("### Task:\nName it.\nUSER: A zebra?")]}
    with FakeLLM(every=lambda _: released.wait(120) and "Zed") as llm, ThreadPoolExecutor() as pool:
        command = f"-m tts_rag.cli serve --port {port} --llm {llm.url} --allow-host rag.example"
        server = subprocess.Popen(
            [sys.executable, *command.split()],
            env=os.environ | {"TTS_RAG_API_KEY": "sesame"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        try:
            wait_until(lambda: server.poll() is not None or is_open(port))
            url = f"http://127.0.0.1:{port}/v1/chat/completions"
            options = {"json": body, "headers": headers, "timeout": 120, "trust_env": False}
            asked = pool.submit(httpx2.post, url, **options)
            wait_until(lambda: llm.calls or asked.done())

            server.terminate()
            wait_until(lambda: not is_open(port))
            released.set()
            printed, logged = server.communicate(timeout=120)
        finally:
            server.kill()

    assert asked.result().json()["choices"][0]["message"]["content"] == "Zed"
    assert (server.returncode, printed) == (0, "")
    assert f"http://127.0.0.1:{port}/v1" in logged and "/v1/chat/completions 200" in logged
    assert "zebra" not in logged and "sesame" not in logged and "Traceback" not in logged


@pytest.mark.usefixtures("_process_restored")
def test_an_embedded_judge_s_models_load_at_the_start_beside_an_llm_too(tmp_path, monkeypatch):
    monkeypatch.setenv("TTS_RAG_READER", str(tmp_path))
    monkeypatch.setattr("tts_rag.serving.server.Server.serve_until_stopped", lambda _: None)

    with FakeLLM() as llm, pytest.raises(ModelError, match=tmp_path.name):
        app(["serve", "--port=0", "--llm", llm.url, "--judge=embedded"], standalone_mode=False)

    assert llm.calls == []
