from haystack import Document, Pipeline
from haystack.components.retrievers.in_memory import InMemoryBM25Retriever
from haystack.document_stores.in_memory import InMemoryDocumentStore

from tests.llm.helpers import QUESTION, SOURCES
from tts_rag.integrations.haystack import TTSRagFilter


def test_it_filters_in_a_pipeline_that_was_saved_and_loaded():
    store = InMemoryDocumentStore()
    texts = [*(source.text for source in SOURCES), "The Orla ferry takes bicycles."]
    store.write_documents([Document(content=text) for text in texts])
    built = Pipeline()
    built.add_component("search", InMemoryBM25Retriever(store))
    built.add_component("filter", TTSRagFilter({"rule": "ballot"}, keep_off_topic=False))
    built.connect("search.documents", "filter.documents")
    pipeline = Pipeline.loads(built.dumps(), allowed_modules=["tts_rag.integrations.haystack"])

    result = pipeline.run({"query": QUESTION.text})["filter"]

    assert result["status"] == "corroborated"
    assert ["1932" in document.content for document in result["documents"]] == [True] * 3
    assert {document.meta["tts_rag"]["kind"] for document in result["documents"]} == {"supported"}
    assert pipeline.get_component("filter").settings == {"rule": "ballot"}


def test_splits_of_one_document_share_a_vote():
    documents = [
        Document(content=source.text, meta={"source_id": str("1957" in source.text)})
        for source in SOURCES
    ]

    result = TTSRagFilter().run(QUESTION.text, [*documents, Document()])

    assert (result["status"], len(result["documents"])) == ("disputed", 5)
