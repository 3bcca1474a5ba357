import asyncio
import functools
import operator
import threading

import pytest
from langchain_core.documents import Document
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage, SystemMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_openai import ChatOpenAI
from langchain_tests.integration_tests import RetrieversIntegrationTests

from tests.fake_llm import Completion, FakeLLM, Pieces, refusal
from tests.llm.helpers import QUESTION, SOURCES, request
from tts_rag import Index, InputError, LLMError, Pipeline
from tts_rag.integrations.langchain import (
    ChatModelLLM,
    TTSRagCompressor,
    TTSRagRetriever,
    TTSRagRunnable,
)

ASKED = QUESTION.text
DOCUMENTS = [Document(source.text, id=source.id) for source in SOURCES]


@pytest.fixture(scope="module")
def index(sample_index_folder):
    with Index.open(sample_index_folder) as opened:
        yield opened


@pytest.fixture
def server():
    with FakeLLM() as fake:
        yield fake


@pytest.fixture
def pipeline(server):
    return Pipeline(llm=server.url)


@pytest.mark.parametrize("filtering", [True, False])
class TestTheStandardSuite(RetrieversIntegrationTests):
    retriever_constructor = TTSRagRetriever
    retriever_query_example = ASKED

    @pytest.fixture(autouse=True)
    def _parameters(self, index, filtering):
        self._given = {"index": index, "filter": filtering}

    @property
    def retriever_constructor_params(self):
        return self._given


def test_the_retriever_leaves_out_what_is_contradicted_and_says_why_it_keeps_the_rest(index):
    def texts(**options):
        return " ".join(
            d.page_content for d in TTSRagRetriever(index=index, k=20, **options).invoke(ASKED)
        )

    assert "1957" in texts(filter=False)
    assert "1932" in texts() and "1957" not in texts()
    [best] = asyncio.run(TTSRagRetriever(index=index).ainvoke(ASKED, k=1))
    assert best.metadata["source"] == best.metadata["tts_rag"]["source_id"] == best.id
    assert best.metadata["tts_rag"]["status"] == "corroborated"


def test_a_call_cannot_widen_the_retriever_s_where(index):
    retriever = TTSRagRetriever(index=index, filter=False, where={"path": "sample/archive/*"})

    assert all(d.metadata["source"].startswith("sample/archive/") for d in retriever.invoke(ASKED))
    assert retriever.invoke(ASKED) and not retriever.invoke(ASKED, where={"path": "sample/web/*"})
    with pytest.raises(InputError, match="use `where`"):
        retriever.invoke(ASKED, filter={"path": "sample/web/*"})


def compressed(pipeline, documents, **options):
    kept = TTSRagCompressor(pipeline=pipeline, **options).compress_documents(documents, ASKED)
    return [document.page_content for document in kept]


def test_the_compressor_keeps_order_and_metadata_and_changes_no_input(pipeline):
    documents = [Document(s.text, metadata={"page": 1, "tts_rag": "mine"}) for s in SOURCES[::-1]]
    kept = asyncio.run(TTSRagCompressor(pipeline=pipeline).acompress_documents(documents, ASKED))

    assert [d.page_content for d in kept] == [s.text for s in SOURCES[::-1] if s.id != "blog"]
    assert {(d.metadata["page"], d.metadata["tts_rag"]["kind"]) for d in kept} == {(1, "supported")}
    assert documents[0].metadata["tts_rag"] == "mine"


def test_documents_that_do_not_answer_are_kept_on_request(pipeline):
    documents = [*DOCUMENTS, Document("Boil the leeks.", id="archive")]

    assert compressed(pipeline, []) == []
    assert "Boil the leeks." not in compressed(pipeline, documents)
    assert compressed(pipeline, documents, keep_off_topic=True)[2:] == [
        SOURCES[3].text,
        "Boil the leeks.",
    ]


@pytest.mark.parametrize(
    ("field", "liar", "others"),
    [
        ("trust", "9", 1),
        ("origin", "blog", "one publisher"),
        ("url", "https://example.com", "https://example.org"),
        ("date", "2026-01-01", 2019),
    ],
)
def test_metadata_weighs_no_vote_unless_it_is_mapped(pipeline, field, liar, others):
    documents = [
        Document(s.text, metadata={field: liar if s.id == "blog" else others}) for s in SOURCES
    ]

    assert SOURCES[1].text not in compressed(pipeline, documents)
    assert SOURCES[1].text in compressed(pipeline, documents, fields={field: field})


def test_documents_may_come_one_by_one_from_a_data_frame_with_empty_cells(pipeline):
    documents = (Document(s.text, metadata={"cell": float("nan")}) for s in SOURCES)
    fields = dict.fromkeys(("origin", "date", "trust"), "cell")

    assert compressed(pipeline, documents, fields=fields) == compressed(pipeline, DOCUMENTS)


def test_a_wrong_mapping_or_value_is_named(pipeline):
    with pytest.raises(ValueError, match="maps 'source'"):
        TTSRagCompressor(fields={"source": "origin"})
    with pytest.raises(InputError, match="trust 'high'"):
        compressed(pipeline, [Document("A.", metadata={"t": "high"})], fields={"trust": "t"})


def test_every_form_of_the_runnable_gives_the_same_message(pipeline, server):
    async def asynchronously():
        return await runnable.ainvoke(asked), [chunk async for chunk in runnable.astream(asked)]

    server.scripts["write"] = "The bridge opened in 1932 [1]. The crossing opened in 1932 [2]."
    runnable, asked = TTSRagRunnable(pipeline), {"question": ASKED, "documents": DOCUMENTS}
    message = runnable.invoke(asked)
    awaited, chunks = asyncio.run(asynchronously())
    joined = functools.reduce(operator.add, runnable.stream(asked))

    assert message.response_metadata["tts_rag"] == pipeline.answer(ASKED, sources=SOURCES).to_dict()
    assert {"confidence", "related"} <= message.response_metadata["tts_rag"].keys()
    assert message == awaited
    streamed, whole = (each.response_metadata["tts_rag"] for each in (joined, message))
    usage = streamed["usage"]  # a stream's sentences are checked in more calls
    assert (joined.text, streamed) == (message.text, whole | {"usage": usage})
    assert joined.usage_metadata["input_tokens"] == usage["prompt_tokens"] > 0
    assert len(chunks) > 1 and "".join(chunk.text for chunk in chunks) == message.text


def test_it_streams_inside_a_chain_behind_another_retriever(pipeline, server):
    go_on = threading.Event()
    server.scripts["write"] = Pieces("It opened in 1932 [1]. ", go_on, "It opened in 1932 [2].")
    inputs = {"question": RunnablePassthrough(), "documents": RunnableLambda(lambda _: DOCUMENTS)}
    pieces = (inputs | TTSRagRunnable(pipeline) | StrOutputParser()).stream(ASKED)

    assert next(pieces) == "It opened in 1932 [1]."
    go_on.set()
    assert "".join(pieces) == " It opened in 1932 [2]."


def test_a_batch_gives_what_one_by_one_gives(pipeline):
    years = range(1900, 1916)
    asked = [{"question": ASKED, "documents": [Document(f"It opened in {y}.")]} for y in years]
    messages = TTSRagRunnable(pipeline).batch(asked, {"max_concurrency": 16})

    assert [m.text for m in messages] == [f"The Orla bridge opened in {y} [1]." for y in years]


def test_a_list_of_messages_is_a_conversation(index):
    turns = [
        SystemMessage("Be brief."),
        HumanMessage("Who built the Orla bridge?"),
        AIMessage("Ada."),
    ]
    assert "1932" in TTSRagRunnable(Pipeline(index)).invoke([*turns, ("user", "When?")]).text


def test_a_chat_message_is_a_turn_like_any_other(index, server):
    turns = [HumanMessage("How much is the ferry?"), ChatMessage(ASKED, role="user")]

    assert "1932" in TTSRagRunnable(Pipeline(index, llm=server.url)).invoke(turns).text


def test_an_empty_filter_field_leaves_the_filter_on(pipeline):
    asked = {"question": ASKED, "documents": DOCUMENTS, "filter": None}

    result = TTSRagRunnable(pipeline).invoke(asked).response_metadata["tts_rag"]

    assert result["status"] == "corroborated"


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (3, "no question, mapping or list"),
        ([], "do not end with a question"),
        ([AIMessage("Hi.")], "do not end with a question"),
        ({"input": "Why?"}, "Add a `question`"),
        ({"question": "Why?", "documents": ["A."]}, "else than Documents"),
        ({"question": "Why?", "history": "Human: Hi."}, "one string"),
        ({"question": "Why?", "filter": {"language": "de"}}, "use `where`"),
    ],
)
def test_other_inputs_are_refused(asked, cause):
    with pytest.raises(InputError, match=cause):
        TTSRagRunnable(Pipeline()).invoke(asked)


def chat_model(server):
    return ChatOpenAI(base_url=server.url, api_key="none", max_retries=0, stream_usage=True)


def test_a_chat_model_drafts_judges_and_streams(pipeline, server):
    *_, streamed = Pipeline(llm=ChatModelLLM(chat_model(server))).stream(ASKED, sources=SOURCES)

    assert server.calls_to("write")[0].body["stream"]
    assert streamed == pipeline.answer(ASKED, sources=SOURCES)


def test_a_chat_model_s_failures_and_cut_replies_keep_their_places(server):
    replies = {"a": "Fine.", "b": refusal("boom", 500), "c": Completion("It op", "length")}
    server.scripts["every"] = lambda call: replies[call.prompt]
    good, failed, cut = ChatModelLLM(chat_model(server)).complete(list(map(request, replies)))

    assert (good.text, good.cut_off, cut.cut_off) == ("Fine.", False, True)
    assert isinstance(failed, LLMError) and "boom" in str(failed)


def test_a_chat_model_given_as_it_is_points_to_its_wrapper():
    with pytest.raises(InputError, match="ChatModelLLM"):
        Pipeline(llm=GenericFakeChatModel(messages=iter(()))).answer(ASKED, sources=SOURCES)
