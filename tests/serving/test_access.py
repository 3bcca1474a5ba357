"""Keys, host names, origins, limits on a body, and what the log holds."""

import json
import logging
import socket
import sys

import pytest

from tests.serving.running import QUESTION, SOURCES, StandIn, error_of, running, user, wait_until
from tts_rag import InputError, LLMError, Settings
from tts_rag.serving.access import Addresses, Keyring
from tts_rag.serving.app import create_app
from tts_rag.serving.refusals import Refusal
from tts_rag.serving.server import Server, bind

FURTHER_ROUTES = ("/v1/rerank", "/v2/rerank", "/rerank", "/v1/document", "/mcp")
KEYS = {"api_key": "all", "api_keys": [{"key": "hr", "where": {"path": "secret-folder"}}]}


@pytest.fixture(scope="module")
def keyed():
    with running(**KEYS) as served:
        yield served


@pytest.mark.parametrize("header", [b"", b"Bearer", b"Bearer al", b"Basic all", b"Bearer \xe9"])
def test_without_the_key_only_the_page_and_health_answer(keyed, header):
    headers = {"authorization": header}
    for path in ("/v1/chat/completions", "/v1/responses", "/v1/select", *FURTHER_ROUTES):
        refusal = keyed.http.post(path, content=b"not even JSON", headers=headers)
        assert error_of(refusal, 401)["code"] == "invalid_api_key"
    for path in ("/v1/models", "/v1/models/tts-rag", "/metrics"):
        error_of(keyed.http.get(path, headers=headers), 401)
    assert all(keyed.http.get(path, headers=headers).is_success for path in ("/", "/health"))


def test_a_key_s_filter_is_joined_to_the_request_s(keyed):
    bound, asked = {"path": "secret-folder"}, {"path": "*"}
    for key in ("all", "hr"):
        for fields in ({}, {"where": {}}, {"where": asked}, {"sources": SOURCES}):
            assert keyed.chat(key=key, **fields).is_success

    assert [call["where"] for call in keyed.pipeline.calls] == [
        *(None, None, asked, None),
        *(bound, bound, {"all": [bound, asked]}, None),
    ]
    assert "secret" not in keyed.chat(key="hr", where={"all": 5}).text


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"api_key": " "}, "api_key is empty"),
        ({"api_key": "a", "api_keys": [{"key": "a"}]}, "given twice"),
        ({"api_keys": [{"key": "a", "name": "hr", "where": {"dir": "x"}}]}, "hr has a wrong"),
        ({"api_keys": [{"key": "a", "wher": {"path": "x"}}]}, "A key has key, name, where"),
    ],
)
def test_a_key_that_would_open_too_much_stops_the_start(settings, words):
    with pytest.raises(InputError, match=words):
        Keyring(Settings(**settings))


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "rag.example"])
def test_there_is_no_public_bind_without_a_key(host):
    with pytest.raises(InputError, match="TTS_RAG_API_KEY, or insist with --without-key"):
        bind(Settings(serve_host=host))


@pytest.mark.parametrize("leave", [{"api_key": "a"}, {"serve_without_key": True}])
def test_a_key_or_insisting_allows_it(leave):
    with bind(Settings(serve_host="0.0.0.0", serve_port=0, **leave)) as claimed:  # never listens
        assert claimed.getsockname()[0] == "0.0.0.0"


def test_a_port_in_use_is_named(endpoint):
    with pytest.raises(InputError, match="Choose another with --port"):
        bind(Settings(serve_port=int(endpoint.url.rpartition(":")[2])))


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the second bind itself fails.")
def test_so_is_one_that_was_taken_while_the_models_loaded():
    with bind(Settings(serve_port=0)) as slower:
        settings = Settings(serve_port=slower.getsockname()[1])
        with bind(settings) as faster, pytest.raises(InputError, match="Choose another"):
            faster.listen()
            Server(create_app(StandIn(), None, settings), slower).serve_until_stopped()


def test_a_foreign_host_name_is_refused(endpoint):
    assert endpoint.url.startswith("http://127.0.0.1:")
    for host in ("other.example", "localhost.other.example", "192.0.2.1", "[", ""):
        assert "--allow-host" in error_of(endpoint.chat(headers={"host": host}), 400)["message"]
    for host in ("localhost:8400", "LOCALHOST.", "[::1]:8400"):
        assert endpoint.chat(headers={"host": host}).is_success


def test_a_public_server_answers_under_addresses_and_the_names_given():
    names = ["RAG.example:8400", "*.corp.example"]
    addresses = Addresses(Settings(serve_host="0.0.0.0", serve_allowed_hosts=names), keyed=True)

    for host in ("192.0.2.1:8400", "rag.example", "a.corp.example:443"):
        addresses.check({"host": host})
    with pytest.raises(Refusal):
        addresses.check({"host": "corp.example.other.example"})


def test_other_origins_get_neither_cors_nor_an_answer_unless_named(endpoint):
    origin = {"origin": "https://chat.example"}
    preflight = origin | {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization",
    }

    error_of(endpoint.chat(headers=origin), 403)
    denied = endpoint.http.options("/v1/chat/completions", headers=preflight)
    with running(api_key="a", serve_allowed_origins=["https://chat.example/"]) as named:
        allowed = named.http.options("/v1/chat/completions", headers=preflight)
        other = named.chat(headers={"origin": "https://other.example", "authorization": "Bearer a"})

    assert endpoint.pipeline.calls == []
    assert endpoint.chat(headers={"origin": endpoint.url}).is_success
    assert allowed.headers["access-control-allow-origin"] == "https://chat.example"
    assert "access-control-allow-origin" not in {*denied.headers, *other.headers}


def test_an_origin_may_be_copied_from_the_address_bar_and_a_useless_one_is_told(caplog):
    given = ["https://Chat.example:443/app/", "http://localhost:8080/#/", "chat.example", "*"]

    origins = Addresses(Settings(serve_allowed_origins=given), keyed=False).origins

    assert {"https://chat.example", "http://localhost:8080", "*"} < set(origins)
    assert [record.args for record in caplog.records] == [("chat.example",)]


def test_too_much_is_413():
    large = json.dumps({"messages": [user(QUESTION)], "sources": ["word " * 1000]}).encode()
    with running(serve_max_body=4096, serve_max_sources=2) as small:
        declared = small.http.post("/v1/chat/completions", content=large)
        chunked = small.http.post("/v1/chat/completions", content=iter([large[:99], large[99:]]))

        assert "over 4,096 bytes" in error_of(declared, 413)["message"]
        assert "over 4,096 bytes" in error_of(chunked, 413)["message"]
        assert "over 2 sources" in error_of(small.chat(sources=SOURCES), 413)["message"]
        assert small.chat(sources=SOURCES[:2]).is_success


def test_the_library_s_own_limits_are_413_too(endpoint):
    error_of(endpoint.chat(sources=["a"] * 201), 413)
    error_of(endpoint.chat(sources=["a" * 2_000_001]), 413)


def test_a_body_that_never_comes_is_408():
    with running(serve_timeout=0.05) as served:
        address = ("127.0.0.1", int(served.url.rpartition(":")[2]))
        with socket.create_connection(address, timeout=60) as client:
            client.sendall(b"POST /v1/select HTTP/1.1\r\nHost: localhost\r\n")
            client.sendall(b"Content-Length: 9\r\n\r\n{")
            assert client.recv(99).startswith(b"HTTP/1.1 408")


def test_the_page_s_route_serves_its_own_files_only(endpoint):
    assert endpoint.http.get("/page/page.js").headers["content-type"].startswith("text/javascript")
    for name in ("routes.py", "..%2Froutes.py", "%2E%2E"):
        error_of(endpoint.http.get(f"/page/{name}"), 404)


@pytest.mark.parametrize("log_text", [False, True])
def test_the_log_holds_no_text_unless_asked_and_never_a_key(caplog, log_text):
    caplog.set_level(logging.DEBUG, "tts_rag.serving")
    caplog.set_level(logging.INFO, "uvicorn")
    pipeline, key = StandIn(), "opensesame"
    with running(pipeline, serve_log_text=log_text, api_key=key) as served:
        served.chat("Where is the zebra?", key=key, sources=["A zebra grazes."])
        served.http.get("/zebra?about=zebra")
        for pipeline.result in (LLMError("zebra"), ValueError("zebra")):
            served.chat(key=key)
        wait_until(lambda: "/v1/chat/completions 500" in caplog.text)

    assert "/v1/chat/completions 200" in caplog.text and "ValueError" in caplog.text
    assert caplog.text.count("zebra") == (3 if log_text else 1)  # the LLM's own error
    assert key not in caplog.text
