"""The queue, time-outs, hang-ups, shutdown and the counts of them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.serving.running import QUESTION, StandIn, error_of, events, running, user, wait_until
from tts_rag.serving import delivery


@pytest.fixture
def slow():
    return StandIn(gate=threading.Event())


@pytest.fixture
def clients():
    with ThreadPoolExecutor(50) as pool:
        yield pool


def test_health_and_models_answer_while_50_questions_are_stuck(slow, clients):
    with running(slow, serve_workers=50) as served:
        asked = [clients.submit(served.chat, stream=n % 2 == 0) for n in range(50)]
        wait_until(lambda: len(slow.calls) == 50)

        assert served.http.get("/health").json() == {"status": "ok", "index": True}
        assert served.http.get("/v1/models").is_success
        assert not any(reply.done() for reply in asked)
        slow.gate.set()
        assert {reply.result().status_code for reply in asked} == {200}


def test_a_full_queue_is_429_and_the_rest_are_served_in_order(slow, clients):
    with running(slow, serve_workers=1, serve_queue=2) as served:
        asked = []
        for question in "abc":
            asked.append(clients.submit(served.chat, question))
            wait_until(lambda: served.metric("tts_rag_questions_") == len(asked))

        for stream in (False, True):
            refusal = served.chat(stream=stream)
            assert error_of(refusal, 429)["type"] == "rate_limit_error"
            assert refusal.headers["retry-after"] == "1"
        slow.gate.set()
        assert {reply.result().status_code for reply in asked} == {200}
        assert [call["question"] for call in slow.calls] == ["a", "b", "c"]


def test_one_client_never_meets_a_full_queue():
    with running(serve_workers=1, serve_queue=0) as served:
        assert {served.chat(stream=n % 2 == 0).status_code for n in range(30)} == {200}


def test_a_question_past_its_time_is_504_and_frees_its_worker(slow):
    with running(slow, serve_timeout=0.3) as served:
        assert "serve_timeout" in error_of(served.chat(), 504)["message"]
        wait_until(lambda: served.metric("tts_rag_questions_") == 0)


def test_a_long_wait_keeps_the_stream_alive_and_then_fails_in_it(slow, monkeypatch):
    monkeypatch.setattr(delivery, "KEEP_ALIVE_SECONDS", 0.001)
    with running(slow, serve_timeout=1) as served:
        response = served.chat(stream=True)

        assert ": waiting\n\n" in response.text
        assert events(response)[-1]["error"]["code"] == "timeout"
        wait_until(lambda: served.metric('tts_rag_requests_total{route="/v1/chat/completions",s'))
        assert 'status="504"' in served.http.get("/metrics").text


def test_a_client_that_leaves_the_queue_is_never_served(slow, clients):
    with running(slow, serve_workers=1) as served:
        first = clients.submit(served.chat, "first")
        wait_until(lambda: slow.calls)
        body = {"messages": [user(QUESTION)]}
        with pytest.raises(httpx2.ReadTimeout):
            served.http.post(
                "/v1/chat/completions", json=body, timeout=httpx2.Timeout(60, read=0.2)
            )
        wait_until(lambda: 'status="499"' in served.http.get("/metrics").text)

        slow.gate.set()
        assert first.result().is_success and served.chat("last").is_success
        assert [call["question"] for call in slow.calls] == ["first", "last"]


def test_shutdown_lets_an_open_question_finish(slow, clients):
    with running(slow, serve_grace=120) as served:
        asked = clients.submit(served.chat)
        wait_until(lambda: slow.calls)
        served.server.should_exit = True
        wait_until(lambda: not served.server.servers[0].is_serving())

        slow.gate.set()
        assert asked.result().json()["tts_rag"]["status"] == "corroborated"


def test_shutdown_tells_those_that_outlast_the_grace(slow, clients):
    with running(slow, serve_workers=1, serve_grace=0) as served:
        asked = [clients.submit(served.chat, stream=stream) for stream in (False, True)]
        wait_until(lambda: served.metric("tts_rag_questions_") == 2)
        served.server.should_exit = True

        assert {error_of(reply.result(), 503)["code"] for reply in asked} == {"shutting_down"}


def test_metrics_give_time_per_step_and_sources_dropped():
    with running() as served:
        served.chat()
        served.chat(filter=False)
        served.http.post("/v1/select", json={"question": QUESTION})

        assert served.metric('tts_rag_step_seconds_count{step="judge"}') == 3
        assert served.metric('tts_rag_sources_dropped_total{kind="contradicted"}') == 2
        assert served.metric("tts_rag_sources_kept_total") == 4
        assert served.metric('tts_rag_answers_total{status="corroborated"}') == 2
        assert served.metric('tts_rag_requests_total{route="/v1/select",status="200"}') == 1
