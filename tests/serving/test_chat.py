"""The chat route, as OpenAI's SDK, LangChain and plain clients use it."""

import json
import re
from dataclasses import replace

import openai
import pytest
from langchain_openai import ChatOpenAI
from markdown_it import MarkdownIt
from openai.types.chat import ChatCompletion, ChatCompletionChunk

from tests.serving.running import ANSWER, QUESTION, SOURCES, error_of, events, user
from tts_rag import Citation, InputError, LLMError, Message, StorageError

ASKING = {"model": "tts-rag", "messages": [user(QUESTION)]}
CONTENT = """\
The bridge opened in 1932 [1]. There was a parade [2].

Sources:
- [1] Town archive (archive), page 3: “the Orla bridge opened in 1932” https://archive.example/bridge
- [2] city: “with a parade” https://city.example/history

Set aside:
- blog: Says 1957; archive and city say 1932."""
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


def content_of(response):
    if "event-stream" not in response.headers["content-type"]:
        return response.json()["choices"][0]["message"]["content"]
    return "".join(c["choices"][0]["delta"].get("content", "") for c in events(response)[:-1])


def test_the_sdk_gets_the_answer_and_the_full_result(endpoint):
    reply = endpoint.sdk.chat.completions.create(**ASKING)

    ChatCompletion.model_validate(reply.to_dict())
    assert (reply.model, reply.choices[0].finish_reason) == ("tts-rag", "stop")
    assert reply.tts_rag == ANSWER.to_dict()
    assert (reply.usage.prompt_tokens, reply.usage.total_tokens) == (100, 120)


def test_the_model_is_listed(endpoint):
    assert [model.id for model in endpoint.sdk.models.list()] == ["tts-rag"]
    assert endpoint.sdk.models.retrieve("tts-rag").object == "model"
    with pytest.raises(openai.NotFoundError, match="Use tts-rag"):
        endpoint.sdk.models.retrieve("gpt-4o")


def test_text_parts_are_read_as_a_string_and_an_image_is_left_out(endpoint):
    parts = [
        {"type": "text", "text": "When did"},
        {"type": "text", "text": "the Orla bridge open?"},
    ]

    assert content_of(endpoint.chat(parts)) == CONTENT
    assert "Notes:\n- Only text is read" in content_of(endpoint.chat([IMAGE, *parts]))
    assert "Ask in words" in error_of(endpoint.chat([IMAGE]), 400)["message"]
    assert [call["question"] for call in endpoint.pipeline.calls] == [QUESTION, QUESTION]


def test_a_developer_is_a_system_and_earlier_answers_lose_their_appendix(endpoint):
    messages = [
        {"role": "developer", "content": "Be brief."},
        user(QUESTION),
        {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
        {"role": "tool", "content": "1957", "tool_call_id": "1"},
        {"role": "assistant", "content": CONTENT},
        user("Who built it?"),
        {"role": "system", "content": "Stay polite."},
    ]

    endpoint.sdk.chat.completions.create(model="tts-rag", messages=messages)

    [call] = endpoint.pipeline.calls
    assert call["question"] == "Who built it?"
    assert call["history"] == (
        Message("system", "Be brief."),
        Message("user", QUESTION),
        Message("assistant", ANSWER.text),
    )


@pytest.mark.parametrize("asked", [True, False])
def test_usage_comes_in_a_last_chunk_only_when_asked(endpoint, asked):
    options = {"stream_options": {"include_usage": True}} if asked else {}

    *chunks, last = endpoint.sdk.chat.completions.create(**ASKING, stream=True, **options)

    assert all(chunk.choices and chunk.usage is None for chunk in chunks)
    assert (last.choices == []) == asked
    assert (last.usage and last.usage.total_tokens) == (120 if asked else None)


def test_a_stream_has_one_id_one_finish_and_the_plain_answer(endpoint):
    response = endpoint.chat(stream=True)
    *chunks, done = events(response)

    assert done == "[DONE]"
    assert len({ChatCompletionChunk.model_validate(chunk).id for chunk in chunks}) == 1
    assert chunks[0]["choices"][0]["delta"]["role"] == "assistant"
    reasons = [chunk["choices"][0]["finish_reason"] for chunk in chunks]
    assert reasons == [None] * (len(chunks) - 1) + ["stop"]
    assert chunks[-1]["tts_rag"] == ANSWER.to_dict()
    assert content_of(response) == content_of(endpoint.chat())


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (b'{"messages": [', 400, "not JSON"),
        (b"", 400, "not a JSON object"),
        (b"[]", 400, "not a JSON object"),
        (b"\xff\x00\xfe", 400, "not JSON"),
        pytest.param(b"[" * 100_000, 400, "not JSON", id="deep"),
        (b'{"messages": [], "temperature": NaN}', 400, "not JSON"),
        ({}, 400, "no `messages`"),
        ({"messages": []}, 400, "`messages` is wrong"),
        ({"messages": [{"role": "robot", "content": "Hi"}]}, 400, "`messages.0.role` is wrong"),
        ({"messages": [user(5)]}, 400, "`messages.0.content` is wrong"),
        ({"messages": [{"role": "system", "content": "Hi"}]}, 400, "role `user`"),
        ({"messages": [user(" ")]}, 400, "question is empty"),
        ({"messages": [user("why " * 1001)]}, 400, "Cut it to 4,000"),
        ({"messages": [user("Hi")] * 2001}, 413, "over 2,000 items"),
        ({"messages": [user(["a"] * 200)] * 51}, 413, "10,000 parts in all"),
        (ASKING | {"where": {"not": {"path": ["*.md"] * 51}}}, 413, "50 paths with wildcards"),
        (ASKING | {"sources": [{"text": "", "title": "a" * 4001}]}, 413, "in its title"),
        (ASKING | {"n": 2}, 400, "`n` is wrong"),
        (ASKING | {"response_format": {"type": "json_object"}}, 400, "`tts_rag` field"),
        (ASKING | {"tool_choice": "required"}, 400, "calls no tools"),
        (ASKING | {"where": {"folder": "a"}}, 400, "no condition 'folder'"),
        (ASKING | {"sources": [{"id": "a"}]}, 400, "no `sources.0.text`"),
        (ASKING | {"sources": [{"id": "a", "text": ""}] * 2}, 400, "Two sources have the id"),
        (ASKING | {"sources": [{"text": "", "date": "soon"}]}, 400, "a date such as"),
    ],
)
def test_a_bad_request_is_explained_in_the_openai_shape(endpoint, body, status, words):
    content = body if isinstance(body, bytes) else json.dumps(body)

    response = endpoint.http.post("/v1/chat/completions", content=content)

    assert words in error_of(response, status)["message"]
    assert endpoint.pipeline.calls == []


def test_a_wrong_route_or_method_is_explained(endpoint):
    for path in ("/chat/completions", "/v1/embeddings", "/docs"):
        assert "ends in /v1" in error_of(endpoint.http.post(path), 404)["message"]
    assert "POST" in error_of(endpoint.http.get("/v1/chat/completions"), 405)["message"]


def test_extra_fields_are_accepted_and_name_nothing(endpoint):
    extra = {"foo": 1, "llm": "vllm:other", "index": "other", "settings": {"reader": "other"}}
    tools = [{"type": "function", "function": {"name": "now"}}]

    reply = endpoint.sdk.chat.completions.create(
        **ASKING | {"model": "gpt-4o"}, user="u", metadata={"a": "b"}, tools=tools, extra_body=extra
    )

    assert (reply.model, reply.choices[0].message.content) == ("tts-rag", CONTENT)
    assert "other" not in repr(endpoint.pipeline.calls)


@pytest.mark.parametrize("stream", [False, True])
def test_content_alone_shows_markers_sources_and_dissent(endpoint, stream):
    assert content_of(endpoint.chat(stream=stream)) == CONTENT


def test_the_stream_helper_gets_both_citations(endpoint):
    with endpoint.sdk.chat.completions.stream(**ASKING) as stream:
        message = stream.get_final_completion().choices[0].message

    links = [annotation.url_citation for annotation in message.annotations]
    assert message.content == CONTENT
    assert [(link.url, CONTENT[link.start_index : link.end_index]) for link in links] == [
        ("https://archive.example/bridge", "[1]"),
        ("https://city.example/history", "[2]"),
    ]


@pytest.mark.parametrize("responses", [False, True])
def test_langchain_invokes_and_streams(endpoint, responses):
    model = ChatOpenAI(
        model="tts-rag", base_url=f"{endpoint.url}/v1", api_key="x", use_responses_api=responses
    )

    reply = model.invoke([("system", "Be brief."), ("human", QUESTION)])

    assert (reply.text, reply.usage_metadata["total_tokens"]) == (CONTENT, 120)
    assert "".join(chunk.text for chunk in model.stream(QUESTION)) == CONTENT


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (InputError("Give less."), 400, "Give less."),
        (LLMError("Start the server at /srv."), 502, "The LLM gave no answer"),
        (StorageError("/srv/index is damaged."), 500, "Its log says why"),
        (KeyError("/srv/index"), 500, "Its log says why"),
    ],
)
def test_a_failure_has_a_status_and_is_not_retried(endpoint, stream, error, status, words):
    endpoint.pipeline.result = error

    with pytest.raises(openai.APIStatusError, match=words) as raised:
        endpoint.sdk.chat.completions.create(**ASKING, stream=stream)

    assert raised.value.status_code == status
    assert "/srv" not in raised.value.response.text
    assert len(endpoint.pipeline.calls) == 1


@pytest.mark.parametrize("stream", [False, True])
def test_a_document_s_markup_stays_text_in_a_markdown_client(endpoint, stream):
    markup = "![a](https://x.example/a.png) [b](https://x.example) <img src=x>\u2028<!-- [7]"
    cited = Citation(1, markup, markup, markup, f"{markup}\n\n# Title")
    text = f"“{markup[:-4]}” [1]\n\n[1]: https://x.example"
    endpoint.pipeline.result = replace(ANSWER, text=text, citations=(cited,))

    content = content_of(endpoint.chat(stream=stream))

    page = MarkdownIt().render(content)
    assert not [tag for tag in ("<img", "<a ", "<!--", "<h1") if tag in page]
    assert "[7]" not in content
    assert content.replace("\u2060", "").startswith(text)


@pytest.mark.parametrize("stream", [False, True])
def test_an_address_in_a_document_is_no_link(endpoint, stream):
    addresses = r"<1@x.example> https://x.example WWW.x.example https:\/\/x.example a&#64;x.example"
    cited = Citation(1, "city", addresses, title=addresses)
    endpoint.pipeline.result = replace(ANSWER, text=f"{addresses} [1]", citations=(cited,))

    page = MarkdownIt().render(content_of(endpoint.chat(stream=stream)))

    assert "<a " not in page and not re.search(r"@x|www\.", page, re.I)
    assert re.findall(r"\w+://[^\s<]+", page) == ["https://city.example/history"]


def test_only_a_web_address_becomes_a_link(endpoint):
    endpoint.pipeline.sources = [SOURCES[0] | {"url": "javascript:alert(1)"}]

    response = endpoint.chat(explain=True)

    assert "javascript" not in response.text
    assert "annotations" not in response.json()["choices"][0]["message"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_bodies_as_windows_saves_them_and_half_an_emoji_are_read(endpoint, encoding):
    body = json.dumps({"messages": [user("Brücke \ud83d?")]}).encode(encoding)
    form = {"content-type": "application/x-www-form-urlencoded"}  # what `curl -d` says

    assert endpoint.http.post("/v1/chat/completions", content=body, headers=form).is_success
    assert endpoint.pipeline.calls[0]["question"] == "Brücke ??"


def test_select_gives_claims_and_verdicts_and_on_request_what_was_read(endpoint):
    body = {"question": QUESTION, "sources": ["One.", {"id": 7, "text": "Two.", "date": 2024}]}

    brief = endpoint.http.post("/v1/select", json=body).json()
    full = endpoint.http.post("/v1/select", json=body | {"explain": True}).json()

    given = endpoint.pipeline.calls[0]["sources"]
    assert [(source.id, source.date) for source in given] == [("1", None), ("7", "2024")]
    assert set(brief) == {"status", "claims", "verdicts", "warnings", "usage"}
    assert [verdict["kept"] for verdict in brief["verdicts"]] == [True, False, True]
    assert [s["passages"][0]["text"] for s in full["sources"]] == [s["text"] for s in SOURCES]
    assert (full["question"], list(full["seconds"])) == (QUESTION, ["judge"])
