"""The real pipeline behind the endpoint, and a scripted LLM behind that."""

import http.client
import json
import threading

import openai
import pytest

from tests.fake_llm import BREAK, FakeLLM, Pieces, careful, refusal
from tests.serving.running import QUESTION, SOURCES, error_of, events, running, user, wait_until
from tts_rag import Pipeline

ASKING = {"model": "tts-rag", "messages": [user(QUESTION)], "extra_body": {"sources": SOURCES}}
FIRST = ("The Orla bridge opened in 1932 [1][9]. ", "It opened in ", "1932 with ")


@pytest.fixture
def llm():
    with FakeLLM() as server:
        yield server


@pytest.fixture
def served(llm):
    with Pipeline(llm=llm.url) as pipeline, running(pipeline) as endpoint:
        yield endpoint


def test_the_answer_streams_as_it_is_written_with_checked_citations_only(llm, served):
    seen = threading.Event()
    llm.scripts["write"] = Pieces(*FIRST, seen, "a parade [2].")
    content = ""

    for chunk in served.sdk.chat.completions.create(**ASKING, stream=True):
        content += chunk.choices[0].delta.content or ""
        if "[1]" in content:
            seen.set()  # the LLM waits for this, so a buffered answer would never end

    assert content == served.sdk.chat.completions.create(**ASKING).choices[0].message.content
    assert "[9]" not in content and "Set aside:\n- blog: Says 1957" in content


def test_an_llm_that_fails_mid_stream_gives_an_error_and_never_stop(llm, served):
    checked = threading.Event()  # a failure before the first sentence has a status of its own
    llm.scripts["write"] = lambda _: checked.clear() or Pieces(*FIRST, checked, BREAK)
    llm.scripts["check"] = lambda call: checked.set() or careful(call)

    *chunks, last = events(served.chat(sources=SOURCES, stream=True))
    body = {"input": QUESTION, "sources": SOURCES, "stream": True}
    kinds = [event["type"] for event in events(served.http.post("/v1/responses", json=body))]

    assert "1932" in chunks[1]["choices"][0]["delta"]["content"]
    assert {chunk["choices"][0]["finish_reason"] for chunk in chunks} == {None}
    assert last["error"]["code"] == "llm_failed"
    assert kinds[-2:] == ["error", "response.failed"]
    with pytest.raises(openai.APIError, match="LLM"):
        list(served.sdk.chat.completions.create(**ASKING, stream=True))


@pytest.mark.parametrize("stream", [False, True])
def test_a_hang_up_stops_the_calls_to_the_llm(llm, served, stream):
    hung_up = threading.Event()
    llm.scripts["every"] = lambda call: hung_up.wait(120) and careful(call)
    client = http.client.HTTPConnection(served.url.removeprefix("http://"))
    body = {"messages": [user(QUESTION)], "sources": SOURCES, "stream": stream}
    client.request("POST", "/v1/chat/completions", json.dumps(body))
    wait_until(lambda: llm.calls)

    client.close()
    wait_until(lambda: 'status="499"' in served.http.get("/metrics").text)
    hung_up.set()

    wait_until(lambda: served.metric("tts_rag_questions_running") == 0)
    assert len(llm.calls) == 1


def test_without_an_index_or_sources_the_fix_is_named(llm, served):
    assert "Send `sources`" in error_of(served.chat(), 400)["message"]
    assert served.http.get("/health").json()["index"] is False
    assert llm.calls == []


@pytest.mark.parametrize("route", ["/v1/select", "/v1/rerank", "/v1/responses"])
def test_why_a_source_was_not_judged_is_told_only_to_the_log(llm, served, caplog, route):
    def failing(call):
        return refusal("Secret fault.") if "Few people" in call.prompt else careful(call)

    llm.scripts["draft"] = failing
    texts = [*(source["text"] for source in SOURCES), "The old Orla span opened in 1932."]
    body = dict.fromkeys(("question", "query", "input"), QUESTION)

    reply = served.http.post(route, json=body | {"sources": texts, "documents": texts})

    assert "not judged" in reply.text and "Secret" in caplog.text
    assert "Secret" not in reply.text and llm.url not in reply.text


def test_so_is_why_an_answer_could_not_be_checked(llm, served, caplog):
    llm.scripts["check"] = refusal("Secret fault.")

    reply = served.chat(sources=SOURCES)

    assert "could not be checked" in reply.text and "Secret" in caplog.text
    assert "Secret" not in reply.text and llm.url not in reply.text


def test_while_the_llm_is_away_it_is_502_and_afterwards_all_is_well(caplog):
    with FakeLLM() as gone:
        pipeline = Pipeline(llm=gone.url)
    with pipeline, running(pipeline) as served:
        assert str(gone.port) not in error_of(served.chat(sources=SOURCES), 502)["message"]
        assert str(gone.port) in caplog.text
        assert served.http.get("/health").is_success

        with FakeLLM(port=gone.port):
            assert "1932" in served.chat(sources=SOURCES).json()["tts_rag"]["text"]
