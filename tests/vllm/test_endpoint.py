"""OpenAI's SDK and LangChain, through the endpoint, in front of a real vLLM."""

import re

import pytest
from langchain_openai import ChatOpenAI

from tests.serving.running import running, user
from tests.vllm.cases import BRIEF, QUESTION, SOURCES
from tts_rag import Pipeline, Settings

pytestmark = pytest.mark.vllm

BROUGHT = {"sources": [{"id": source.id, "text": source.text} for source in SOURCES]}
ASKING = {"model": "tts-rag", "messages": [user(QUESTION)], "extra_body": BROUGHT}


@pytest.fixture(scope="module")
def served(url):
    """The embedded judge filters, as the test's model is too small to; vLLM writes."""
    pipeline = Pipeline(llm=url, judge="embedded", settings=Settings(**BRIEF))
    with pipeline, running(pipeline, serve_timeout=900) as endpoint:
        yield endpoint


def assert_filtered_and_cited(content):
    answer, _, appendix = content.partition("\n\nSources:")
    assert "1932" in answer and "1957" not in answer
    assert set(re.findall(r"\[\d+\]", answer)) == set(re.findall(r"- (\[\d+\])", appendix)) != set()
    assert "Set aside:\n- blog: " in appendix


def test_chat_plain_and_through_the_stream_helper(served):
    reply = served.sdk.chat.completions.create(**ASKING)
    with served.sdk.chat.completions.stream(**ASKING, stream_options={"include_usage": True}) as s:
        streamed = s.get_final_completion()

    for completion in (reply, streamed):
        assert_filtered_and_cited(completion.choices[0].message.content)
        assert completion.usage.prompt_tokens > completion.usage.completion_tokens > 0


def test_responses(served):
    with served.sdk.responses.stream(model="tts-rag", input=QUESTION, extra_body=BROUGHT) as stream:
        assert_filtered_and_cited(stream.get_final_response().output_text)


def test_langchain(served):
    model = ChatOpenAI(
        model="tts-rag", base_url=f"{served.url}/v1", api_key="x", extra_body=BROUGHT
    )

    assert_filtered_and_cited("".join(chunk.text for chunk in model.stream(QUESTION)))


def test_a_client_s_job_is_one_plain_call(served):
    before = served.metric("tts_rag_llm_calls_total")

    reply = served.chat("### Task:\nWrite a title for a chat about bridges.", max_tokens=8).json()

    assert 0 < reply["usage"]["completion_tokens"] <= 8 and reply["tts_rag"] is None
    assert served.metric("tts_rag_llm_calls_total") == before + 1
