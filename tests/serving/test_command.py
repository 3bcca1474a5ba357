"""`tts-rag serve` itself, and the manual's examples against it."""

import json
import logging
import os
import re
import shlex
import signal
import socket
import subprocess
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

DOCS = Path(__file__).parents[2] / "docs"
MANUAL = "".join((DOCS / page).read_text("utf-8") for page in ("serving.md", "integrations.md"))
EXAMPLES = re.findall(r"test_command.py -->\n```\w+\n(.*?)```", MANUAL, re.S)
pytestmark = pytest.mark.skipif(os.name == "nt", reason="Sends POSIX signals.")


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(autouse=True)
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


def serving(arguments, port, use):
    """Run the command here, where signals arrive, and `use` beside it. Return what that gives."""
    ended = threading.Event()

    def beside():
        wait_until(lambda: ended.is_set() or is_open(port), seconds=900)
        assert not ended.is_set()
        try:
            return use()
        finally:
            if is_open(port):
                signal.raise_signal(signal.SIGTERM)

    with ThreadPoolExecutor() as pool:
        result = pool.submit(beside)
        try:
            assert not app([*arguments, "--port", str(port)], standalone_mode=False)
        finally:
            ended.set()
    return result.result()


def test_the_manual_s_examples_run(port, sample_index_folder, tmp_path, capsys):
    start, python, select, toml, rerank = (text.replace("8400", str(port)) for text in EXAMPLES)
    arguments = shlex.split(start.replace("indexes/built/sample", str(sample_index_folder)))[1:]

    def use():
        exec(python, {})
        shell = {"shell": True, "env": os.environ | {"no_proxy": "127.0.0.1"}}
        return [json.loads(subprocess.check_output(curl, **shell)) for curl in (select, rerank)]

    selection, ranking = serving(arguments, port, use)

    assert [verdict["kept"] for verdict in selection["verdicts"]] == [True, False, True]
    assert {result["index"] for result in ranking["results"]} == {0, 2}
    printed = capsys.readouterr().out
    assert "1932" in printed and "Sources:" in printed and printed.endswith("\ncorroborated\n")
    (tmp_path / "keys.toml").write_text(toml)
    keyring = Keyring(Settings.load(tmp_path / "keys.toml"))
    assert "sample/museum" in keyring.identify({"authorization": "Bearer REPLACE-ME"}).where["path"]


def test_sigterm_lets_an_open_request_finish(port, monkeypatch, capsys):
    monkeypatch.setenv("TTS_RAG_API_KEY", "sesame")
    headers = {"authorization": "Bearer sesame", "host": "rag.example"}
    body = {"messages": [user("### Task:\nName it.\nUSER: A zebra?")]}
    url = f"http://127.0.0.1:{port}/v1/chat/completions"

    def reply_after_the_signal(_):
        signal.raise_signal(signal.SIGTERM)
        wait_until(lambda: not is_open(port))
        return "Zed"

    def use():
        return httpx2.post(url, json=body, headers=headers, timeout=120, trust_env=False)

    with FakeLLM(every=reply_after_the_signal) as llm:
        reply = serving(["serve", "--llm", llm.url, "--allow-host", "rag.example"], port, use)

    printed, logged = capsys.readouterr()
    assert (reply.json()["choices"][0]["message"]["content"], printed) == ("Zed", "")
    assert f"http://127.0.0.1:{port}/v1" in logged and "/v1/chat/completions 200" in logged
    assert "zebra" not in logged and "sesame" not in logged and "Traceback" not in logged


def test_an_embedded_judge_s_models_load_at_the_start_beside_an_llm_too(tmp_path, monkeypatch):
    monkeypatch.setenv("TTS_RAG_READER", str(tmp_path))
    monkeypatch.setattr("tts_rag.serving.server.Server.serve_until_stopped", lambda _: None)

    with FakeLLM() as llm, pytest.raises(ModelError, match=tmp_path.name):
        app(["serve", "--port=0", "--llm", llm.url, "--judge=embedded"], standalone_mode=False)

    assert llm.calls == []
