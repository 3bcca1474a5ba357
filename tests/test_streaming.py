"""The streamed and asynchronous forms of an answer, against the scripted server."""

import asyncio
import dataclasses
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.fake_llm import BREAK, Completion, FakeLLM, Pieces, Raw, careful, refusal
from tests.llm.helpers import QUESTION, SOURCES, until
from tts_rag import Answer, InputError, LLMError, Pipeline, Settings
from tts_rag.journal import Cancelled, Journal

FIRST = "The bridge opened in 1932 [1]. "
SECOND = "The crossing opened in 1932 [2]."


def stream(server, **settings):
    pipeline = Pipeline(llm=server.url, settings=Settings(**settings))
    return pipeline.stream(QUESTION.text, sources=SOURCES)


def answer(server):
    return Pipeline(llm=server.url).answer(QUESTION.text, sources=SOURCES)


def test_a_sentence_arrives_while_the_next_is_still_being_written():
    go_on = threading.Event()
    with FakeLLM(write=Pieces(FIRST, go_on, SECOND)) as server:
        pieces = stream(server)
        assert next(pieces) == FIRST.strip()
        go_on.set()
        second, result = pieces

    assert (second, result.text) == (f" {SECOND}", FIRST + SECOND)


@pytest.mark.parametrize(
    "reply",
    [
        FIRST + SECOND,
        "It is haunted [1]. The bridge opened in 1932 [3][9].",
        f"{FIRST}It is haunted [2]. It opened in 1957 [1]. The span opened in 1932 [9].",
        f"<think>It opened in 1932 [2]. Or did it?</think>{FIRST}",
        f"{FIRST}\n\nSources:\n[2] The crossing opened in 1932.",
        Completion(f"{FIRST}The crossing opened in 1932 and", "length"),
        "The bridge opened in 1890 [1]. It is haunted.",
        "NO ANSWER",
        None,
    ],
)
def test_the_pieces_join_to_the_plain_answer(reply):
    with FakeLLM(write=reply) as server:
        *pieces, result = stream(server)
        assert result == dataclasses.replace(answer(server), usage=result.usage)

    assert "".join(pieces) == result.text
    assert "1932" in result.text
    assert not any(word in result.text for word in ("haunted", "1957", "1890", "[9]", " and"))


def test_thinking_without_its_opening_tag_is_never_shown():
    def thinking(call):
        return f"Okay, the user wants a year. {SECOND} Hm.</think>\n{careful(call)}"

    with FakeLLM(every=thinking, write=f"Okay. {SECOND} Hm.</think>\n{FIRST}") as server:
        *pieces, result = stream(server)

    assert (pieces, result.warnings) == ([FIRST.strip()], ())


def test_a_dispute_is_held_back_until_it_has_every_side():
    with FakeLLM(write=f"{FIRST}It is haunted [2].") as server:
        *pieces, result = Pipeline(llm=server.url).stream(QUESTION.text, sources=SOURCES[:2])

    assert pieces == [result.text]
    assert "1932" in result.text and "1957" in result.text


@pytest.mark.parametrize(
    "failure",
    [BREAK, {"error": {"message": "Engine died"}}, {"choices": [{"finish_reason": "abort"}]}],
)
def test_a_failure_in_mid_stream_is_raised(failure):
    go_on = threading.Event()
    with FakeLLM(write=Pieces(FIRST, "The cross", go_on, failure, BREAK)) as server:
        pieces = stream(server)
        assert next(pieces) == FIRST.strip()
        go_on.set()
        with pytest.raises(LLMError, match=r"broke off|Engine died"):
            next(pieces)


def test_so_is_an_outage_while_a_later_sentence_is_checked():
    go_on = threading.Event()
    with FakeLLM(write=Pieces(FIRST, go_on, SECOND)) as server:
        pieces = stream(server)
        next(pieces)
        server.scripts["check"] = Raw(401)
        go_on.set()
        with pytest.raises(LLMError):
            next(pieces)


def test_one_request_at_a_time_is_enough_to_stream_and_check():
    with FakeLLM(write=FIRST + SECOND) as server:
        assert list(stream(server, llm_concurrency=1))[-1].text == FIRST + SECOND


@pytest.mark.parametrize("refused", ["stream_options", "stream", None])
def test_a_server_that_cannot_stream_as_asked_still_answers(refused):
    def write(call):
        return refusal(f"Unsupported: {refused}") if refused in call.body else FIRST + SECOND

    with FakeLLM(write=write) as server:
        server.streams = refused is not None
        assert list(stream(server))[-1].text == FIRST + SECOND

    assert ("stream" in server.calls_to("write")[-1].body) == (refused != "stream")


def test_a_proxy_s_upstream_error_is_not_taken_for_a_refusal_to_stream():
    with FakeLLM(write=refusal("Upstream error")) as server, pytest.raises(LLMError):
        list(stream(server))

    assert len(server.calls_to("write")) == 1


def test_an_llm_that_only_completes_can_be_streamed_from():
    class Completing:
        def complete(self, requests):
            return inner.complete(requests)

    with FakeLLM(write=FIRST + SECOND) as server:
        inner = Pipeline(llm=server.url).llm
        *pieces, _ = Pipeline(llm=Completing()).stream(QUESTION.text, sources=SOURCES)

    assert pieces == [FIRST + SECOND]


def test_without_an_llm_the_text_comes_as_one_piece():
    text, result = Pipeline().stream(QUESTION.text, sources=[])
    assert (text, result.status) == (result.text, "unanswered")


def test_bad_input_is_raised_by_every_form():
    async def first():
        return await anext(Pipeline().astream(" "))

    for ask in (
        lambda: next(Pipeline().stream(" ")),
        lambda: asyncio.run(first()),
        lambda: asyncio.run(Pipeline().aanswer(" ")),
    ):
        with pytest.raises(InputError, match="empty"):
            ask()


def test_the_asynchronous_forms_give_the_same_and_leave_the_loop_free():
    go_on = threading.Event()

    async def both(pipeline):
        asyncio.get_running_loop().call_soon(go_on.set)
        result = await pipeline.aanswer(QUESTION.text, sources=SOURCES)
        return result, [piece async for piece in pipeline.astream(QUESTION.text, sources=SOURCES)]

    with FakeLLM(draft=lambda call: go_on.wait(60) and careful(call)) as server:
        result, pieces = asyncio.run(both(Pipeline(llm=server.url)))
        assert pieces == [result.text, result] == [result.text, answer(server)]


def test_closing_a_stream_ends_the_calls():
    go_on = threading.Event()
    with FakeLLM(write=Pieces(FIRST, go_on, SECOND)) as server:
        pieces = stream(server)
        next(pieces)
        pieces.close()
        calls = len(server.calls)
        go_on.set()
        time.sleep(0.2)
        assert len(server.calls) == calls


@pytest.mark.parametrize("form", ["journal", "task"])
def test_cancelling_stops_even_the_calls_that_wait_for_their_turn(form):
    go_on, journal = threading.Event(), Journal()

    async def cancel_task():
        task = asyncio.create_task(pipeline.aanswer(QUESTION.text, sources=SOURCES))
        await asyncio.to_thread(until, lambda: server.calls_to("draft"))
        task.cancel()
        await asyncio.wait([task])

    with FakeLLM(draft=lambda call: go_on.wait(60) and careful(call)) as server:
        pipeline = Pipeline(llm=server.url, settings=Settings(llm_concurrency=1))
        if form == "task":
            asyncio.run(cancel_task())
        else:
            with ThreadPoolExecutor(1) as pool:
                work = pool.submit(pipeline.answer, QUESTION.text, sources=SOURCES, journal=journal)
                until(lambda: server.calls_to("draft"))
                journal.cancel()
                assert isinstance(work.exception(), Cancelled)
        go_on.set()
        time.sleep(0.2)
        assert len(server.calls) == 2  # the plan and one draft
        assert isinstance(pipeline.answer(QUESTION.text, sources=SOURCES), Answer)
