import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from tests.fake_llm import HANG, TRICKLE, FakeLLM, Raw, refusal
from tests.llm.helpers import request, until
from tts_rag.errors import InputError, LLMError
from tts_rag.journal import Cancelled, Journal
from tts_rag.llm import connect
from tts_rag.llm.replies import ask_live
from tts_rag.settings import Settings


def echo(call):
    return call.prompt


def complete(server, texts, **settings):
    return connect(server.url, Settings(**settings)).complete([request(text) for text in texts])


def test_a_batch_goes_out_together_and_comes_back_in_order():
    together = threading.Barrier(4, timeout=30)

    def wait_for_all(call):
        together.wait()
        return call.prompt

    with FakeLLM(every=wait_for_all) as server:
        replies = complete(server, "abcd")

    assert [reply.text for reply in replies] == list("abcd")
    assert {call.body["model"] for call in server.calls} == {"fake"}


def test_concurrency_is_limited_across_threads():
    slots, overflow = threading.Semaphore(2), []

    def occupy(call):
        overflow.append(not slots.acquire(blocking=False))
        server.closing.wait(0.01)
        slots.release()
        return call.prompt

    with FakeLLM(every=occupy) as server, ThreadPoolExecutor(4) as pool:
        llm = connect(server.url, Settings(llm_concurrency=2))
        list(pool.map(llm.complete, [[request("a")] * 3] * 4))

    assert overflow == [False] * 12


def test_connecting_calls_nothing_and_a_closed_llm_can_be_used_again():
    with FakeLLM(every=echo) as server:
        llm = connect(server.url.removesuffix("/v1"), Settings())
        assert server.paths == []
        llm.complete([request("a")])
        llm.close()
        assert llm.complete([request("b")])[0].text == "b"


@pytest.mark.parametrize(
    "failure",
    [refusal("boom"), Raw(200, "<html>"), Raw(200, {"choices": []}), Raw(200, [1])],
)
def test_a_failed_request_is_an_error_in_its_place(failure):
    with FakeLLM(every=lambda call: failure if call.prompt == "b" else call.prompt) as server:
        first, second, third = complete(server, "abc")

    assert (first.text, third.text) == ("a", "c")
    assert isinstance(second, LLMError)
    assert len(server.calls) == 3


def test_an_unreachable_server_is_one_error():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        llm = connect(f"http://127.0.0.1:{reserved.getsockname()[1]}/v1", Settings())
        with pytest.raises(LLMError, match=r"^Cannot reach the LLM at .*Start the server"):
            llm.complete([request("a")] * 5)


@pytest.mark.parametrize("stall", [HANG, TRICKLE], ids=["silent", "trickling"])
def test_a_slow_server_is_not_asked_again(stall):
    with FakeLLM(every=stall) as server:
        llm = connect(server.url, Settings(llm_timeout=0.7, llm_concurrency=2))
        with pytest.raises(
            LLMError, match=r"did not answer within 0\.7 seconds. Raise llm_timeout"
        ):
            llm.complete([request("a")] * 10)

    assert len(server.calls) <= 2


@pytest.mark.parametrize("status", [408, 429, 500, 503])
def test_a_passing_fault_is_retried(status):
    script = iter([refusal("wait", status)] * 3 + ["ready"])
    with FakeLLM(every=lambda call: next(script)) as server:
        assert complete(server, "a")[0].text == "ready"


def choice(message, finish_reason="stop"):
    return Raw(200, {"choices": [{"message": message, "finish_reason": finish_reason}]})


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (refusal("slow down", 429), "lower llm_concurrency"),
        (refusal("Invalid schema: In context=(), 'items' is missing"), "JSON schema"),
        (refusal("This model's maximum context length is 8 tokens"), "Set llm_context"),
        (refusal("Your input was flagged by moderation", 403), "content filter"),
        (choice({"content": "It op"}, "content_filter"), "content filter"),
        (
            choice({"content": None, "refusal": "I cannot help"}),
            "refused to reply: 'I cannot help'",
        ),
        (Raw(200, {"error": {"message": "No", "metadata": {"raw": "quota"}}}), "failed: No.*quota"),
    ],
)
def test_a_failure_names_its_true_cause(reply, cause):
    with FakeLLM(every=reply) as server:
        [error] = complete(server, "a")

    assert isinstance(error, LLMError) and re.search(cause, str(error))


def test_a_server_that_takes_no_max_items_still_gets_the_schema():
    def azure(call):
        unsupported = "Invalid schema for response_format: In context=(), 'maxItems' is not allowed"
        return refusal(unsupported) if "maxItems" in str(call.body) else "[]"

    with FakeLLM(every=azure) as server:
        connect(server.url, Settings()).complete([request("a", {"type": "array", "maxItems": 2})])

    assert server.calls[-1].body["response_format"]["json_schema"]["schema"] == {"type": "array"}


def test_extra_fields_go_into_every_request_and_are_never_dropped():
    extra = {"temperature": 0.6, "reasoning_effort": "low"}
    with FakeLLM(every=refusal("Unsupported: reasoning_effort")) as server:
        [error] = complete(server, "a", llm_extra_body=extra)

    [call] = server.calls
    assert call.body.items() >= extra.items() and "reasoning_effort" in str(error)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_an_abandoned_call_closes_its_connection_and_frees_its_slot(is_streamed):
    with FakeLLM(every=HANG) as server, ThreadPoolExecutor(1) as pool:
        llm = connect(server.url, Settings(llm_concurrency=1))
        journal = Journal(listener=print if is_streamed else None)
        asking = pool.submit(list, ask_live(llm, request("a"), journal))
        until(lambda: server.calls)
        journal.cancel()

        assert isinstance(asking.exception(), Cancelled)
        until(lambda: server.hang_ups)
        server.scripts["every"] = echo
        assert llm.complete([request("b")])[0].text == "b"


@pytest.mark.parametrize(
    ("owner", "context", "given", "slots"),
    [
        ("library", 4096, {}, 1),
        ("some-namespace", 4096, {}, 1),
        ("library", 4096, {"llm_concurrency": 3}, 3),
        ("llamacpp", 8192, {}, 2),
        ("llamacpp", 65536, {}, 4),
        ("vllm", 8192, {}, 6),
    ],
)
def test_small_servers_get_no_more_at_once_than_they_can_take(owner, context, given, slots):
    together, inside, most = threading.Barrier(slots, timeout=30), threading.Semaphore(slots), []

    def occupy(call):
        most.append(inside.acquire(blocking=False))
        together.wait()
        server.closing.wait(0.01)
        inside.release()
        return call.prompt

    with FakeLLM(owner=owner, context=context, every=occupy) as server:
        complete(server, "a" * (6 if owner == "vllm" else 2 * slots), **given)

    assert all(most)


@pytest.mark.parametrize("key", [None, "for-this-host"])
def test_only_the_configured_key_is_sent(monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private")
    with FakeLLM(every=echo) as server:
        complete(server, "a", llm_api_key=key)

    [call] = server.calls
    assert "private" not in str(call.headers)
    assert call.headers.get("authorization") == (key and f"Bearer {key}")


def test_errors_never_show_the_key():
    with FakeLLM(every=refusal("bad token s3cret")) as server:
        [error] = complete(server, "a", llm_api_key="s3cret")
        server.scripts["every"] = refusal("no", 401)
        with pytest.raises(LLMError, match="TTS_RAG_LLM_API_KEY"):
            complete(server, "a")

    assert "bad token ***" in str(error)


def test_neither_a_redirect_nor_a_proxy_takes_local_documents_elsewhere(monkeypatch):
    with FakeLLM() as elsewhere:
        monkeypatch.setenv("http_proxy", elsewhere.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        moved = Raw(307, headers={"Location": f"{elsewhere.url}/chat/completions"})
        with FakeLLM(every=moved) as server, pytest.raises(LLMError, match="redirects"):
            complete(server, "a")

    assert elsewhere.paths == []


def test_the_model_must_be_named_where_there_are_several():
    with FakeLLM(models=("big", "small"), every=echo) as server:
        with pytest.raises(LLMError, match=r"\(big, small\). Name one in TTS_RAG_LLM_MODEL"):
            complete(server, "a")
        server.models = None  # a named model needs no list
        complete(server, "a", llm_model="small")

    assert [call.body["model"] for call in server.calls] == ["small"]


@pytest.mark.parametrize(
    "target",
    ["", "qwen", "localhost:8000", "ftp://127.0.0.1", "http://", "http://[", "vllm:", "vllm: "],
)
def test_a_target_that_is_no_llm_is_refused_with_an_example(target):
    with pytest.raises(InputError, match="vllm:Qwen"):
        connect(target, Settings())


def test_a_password_in_the_url_is_refused_and_not_shown():
    with pytest.raises(InputError, match="TTS_RAG_LLM_API_KEY") as raised:
        connect("http://me:s3cret@127.0.0.1/v1", Settings())
    assert "s3cret" not in str(raised.value)


def test_refused_parameters_are_adapted_to_and_remembered():
    def strict(call):
        if "max_tokens" in call.body:
            return refusal("'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
        for name in ("temperature", "response_format", "chat_template_kwargs"):
            if name in call.body:
                return refusal(f"Unsupported parameter: '{name}'.")
        if call.body["messages"][0]["role"] == "system":
            return refusal("System role not supported")
        return call.prompt

    with FakeLLM(every=strict) as server:
        llm = connect(server.url, Settings())
        [reply] = llm.complete([request("a", {"type": "object"})])
        server.calls.clear()
        llm.complete([request("b", {"type": "object"})])

    assert reply.text == "Be brief.\n\na"
    assert [call.body["max_completion_tokens"] for call in server.calls] == [50]


def test_a_limit_that_is_too_high_names_its_setting():
    with FakeLLM(every=refusal("max_tokens is too large: 50.")) as server:
        [error] = complete(server, "a")

    assert "llm_max_tokens" in str(error)
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("owner", "size"), [("vllm", 3000), ("llamacpp", 3000), ("library", 4096), ("openai", None)]
)
def test_the_context_size_is_found_where_a_server_tells(owner, size):
    with FakeLLM(owner=owner, context=3000) as server:
        assert connect(server.url, Settings()).context_size() == size


def test_a_request_waits_for_a_server_that_restarts(monkeypatch):
    monkeypatch.setattr("tts_rag.llm.transport._CHAT_RETRIES", 0)
    with FakeLLM(every="Before.") as server:
        llm = connect(server.url, Settings(llm_restart_wait=60))
        llm.complete([request("a")])

    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(llm.complete, [request("a")])
        assert not wait([waiting], timeout=0.3).done
        with FakeLLM(every="After.", port=server.port):
            assert waiting.result()[0].text == "After."


def test_a_server_that_stays_down_fails(monkeypatch):
    monkeypatch.setattr("tts_rag.llm.transport._CHAT_RETRIES", 0)
    with FakeLLM() as server:
        llm = connect(server.url, Settings(llm_restart_wait=0.2))
        llm.complete([request("a")])

    with pytest.raises(LLMError, match="Cannot reach"):
        llm.complete([request("a")])
