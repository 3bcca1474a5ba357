import dataclasses

import pytest

from tests.llm.helpers import request
from tests.vllm.cases import BRIEF, QUESTION, SOURCES, assert_cited, assert_sound
from tests.vllm.serve import CONTEXT
from tts_rag import LLMError, Message, Pipeline, Settings, Source
from tts_rag.llm import connect

pytestmark = pytest.mark.vllm


@pytest.mark.parametrize(
    ("schedule", "splitter"), [("per-source", "llm"), ("leave-one-out", "spacy")]
)
def test_every_step_runs(url, schedule, splitter):
    with Pipeline(llm=url, settings=Settings(schedule=schedule, splitter=splitter, **BRIEF)) as rag:
        assert_sound(rag.answer(QUESTION, sources=SOURCES))


def test_the_embedded_judge_filters_for_an_llm_writer(url):
    with Pipeline(llm=url, judge="embedded", settings=Settings(**BRIEF)) as rag:
        result = rag.answer(QUESTION, sources=SOURCES)

    assert [verdict.source_id for verdict in result.verdicts if not verdict.kept] == ["blog"]
    assert "1932" in result.text and "1957" not in result.text
    assert result.usage.llm_calls == 1
    assert_cited(result)


def test_a_reply_streams_in_pieces_that_join_to_the_plain_one(url):
    llm = connect(url, Settings(**BRIEF))
    counting = dataclasses.replace(request("Count from one to ten."), max_tokens=12)

    *pieces, reply = llm.complete_stream(counting)

    assert len(pieces) > 1 and "".join(pieces) == reply.text
    assert [reply] == llm.complete([counting])


def test_a_follow_up_is_streamed_however_poorly_the_model_rewords_it(url):
    history = [Message("user", "Who opened the Orla bridge?"), Message("assistant", "The mayor.")]
    with Pipeline(llm=url, judge="embedded", settings=Settings(**BRIEF)) as rag:
        *pieces, result = rag.stream("When?", sources=SOURCES, history=history)

    assert "1932" in result.text == "".join(pieces)
    assert_cited(result)


def test_the_server_counts_as_it_is_told_and_refuses_only_what_is_too_long(url):
    llm = connect(url, Settings(**BRIEF))
    short = request("Count from one to one hundred.")

    reply, error = llm.complete([short, request("lamp " * CONTEXT)])

    assert llm.context_size() == CONTEXT
    assert llm.count_tokens(short) == reply.prompt_tokens
    assert isinstance(error, LLMError) and "llm_context" in str(error)


def test_a_long_source_is_trimmed_to_fit(url):
    lamps = " ".join(f"It has a lamp at post {number}." for number in range(50))
    source = Source("long", f"The Orla bridge opened in 1932. {lamps}")
    with Pipeline(llm=url, settings=Settings(llm_context=400, splitter="spacy", **BRIEF)) as rag:
        result = rag.select(QUESTION, sources=[source])

    assert any("'long' was trimmed" in warning for warning in result.warnings)
    assert result.usage.prompt_tokens < 400 * result.usage.llm_calls
