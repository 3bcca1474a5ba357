import pytest
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.llms import MockLLM
from llama_index.core.schema import NodeRelationship, NodeWithScore, RelatedNodeInfo, TextNode

from tests.llm.helpers import QUESTION, SOURCES
from tts_rag import InputError
from tts_rag.integrations.llama_index import TTSRagPostprocessor

FERRY = "The ferry takes bicycles."


def test_a_query_engine_s_llm_never_sees_the_outvoted_node():
    documents = [Document(text=text) for text in (*(source.text for source in SOURCES), FERRY)]
    index = VectorStoreIndex(documents, embed_model=MockEmbedding(embed_dim=2))
    engine = index.as_query_engine(
        llm=MockLLM(), similarity_top_k=9, node_postprocessors=[TTSRagPostprocessor()]
    )

    response = engine.query(QUESTION.text)

    prompt = str(response)  # which this LLM repeats
    assert "1932" in prompt and FERRY in prompt and "1957" not in prompt and "tts_rag" not in prompt
    kinds = sorted(found.metadata["tts_rag"]["kind"] for found in response.source_nodes)
    assert kinds == ["off topic", *["supported"] * 3]


async def test_nodes_of_one_document_share_a_vote():
    def found(source):
        parent = RelatedNodeInfo(node_id="blog" if "1957" in source.text else "record")
        node = TextNode(text=source.text, relationships={NodeRelationship.SOURCE: parent})
        return NodeWithScore(node=node, score=0.5)

    nodes = [*map(found, SOURCES)]

    kept = await TTSRagPostprocessor().apostprocess_nodes(nodes, query_str=QUESTION.text)

    assert [(n.metadata["tts_rag"]["status"], n.score) for n in kept] == [("disputed", 0.5)] * 4
    assert not any(node.metadata for node in nodes)


def test_it_needs_the_question():
    with pytest.raises(InputError, match="query_str"):
        TTSRagPostprocessor().postprocess_nodes([])
