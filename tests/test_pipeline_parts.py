"""A pipeline's parts: its LLM, its judge and its journal."""

import pytest

from tests.fake_llm import FakeLLM
from tests.llm.helpers import QUESTION, SOURCES
from tts_rag import Index, Message, ModelError, Pipeline, Settings, Source
from tts_rag.journal import Journal
from tts_rag.llm.plain import plain_reply


def test_the_journal_tells_what_was_read_and_how_long_each_step_took():
    journal = Journal()
    with FakeLLM() as server:
        Pipeline(llm=server.url).answer(QUESTION.text, sources=SOURCES, journal=journal)

    assert {key: read[0].text for key, read in journal.passages.items()} == {
        source.id: source.text for source in SOURCES
    }
    assert all(
        journal.seconds[step] > 0 for step in ("retrieve", "draft", "judge", "score", "write")
    )


def test_a_pipeline_on_another_index_shares_the_llm(monkeypatch):
    closed = []
    with FakeLLM() as server:
        pipeline = Pipeline(Index.build(SOURCES[:1], out=None), llm=server.url)
        monkeypatch.setattr(pipeline.llm, "close", lambda: closed.append(True))
        with pipeline.with_index(Index.build(SOURCES[1:2], out=None)) as other:
            assert "1957" in other.answer(QUESTION.text).text
        assert "1932" in pipeline.answer(QUESTION.text).text

    assert (other.llm, closed) == (pipeline.llm, [])


def test_a_plain_reply_is_one_call_with_the_messages_as_they_are():
    messages, journal = [Message("user", "### Task:\nGive <chat> a title [1].")], Journal()
    with FakeLLM(every="<think>Hm.</think>Bridges") as server:
        reply = plain_reply(Pipeline(llm=server.url).llm, messages, Settings(), journal)

    assert (reply.text, journal.usage.llm_calls) == ("Bridges", 1)
    assert [call.prompt for call in server.calls] == [messages[0].content]


def test_a_judge_that_leaves_out_an_excerpt_is_told_so():
    class Forgetful:
        def judge(self, question, excerpts, claims, journal):
            return [["abstain"] * len(claims) for _ in excerpts[1:]]

    with pytest.raises(ModelError, match="one row of stances for each excerpt"):
        Pipeline(judge=Forgetful()).answer(QUESTION.text, sources=SOURCES)


@pytest.mark.parametrize("name", ["./", "/", "././#a"])
def test_an_id_may_be_a_path_without_a_name(name):
    source = Source(name, "The Orla bridge opened in 1932.")
    assert "1932" in Pipeline().answer("When did the Orla bridge open?", sources=[source]).text
