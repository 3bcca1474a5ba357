"""The peers, as their manuals use them. Each function loads, and returns the step to time."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

Step = Callable[[Any], int]  # returns how many answers, passages or hits it made

_RERANKED, _READ = 16, 5  # passages; ours are at least as many
_PACKAGES = {
    "haystack": "haystack-ai",
    "llama_index": "llama-index-core",
    "langchain_community": "langchain-community",
    "rank_bm25": "rank-bm25",
    "sentence_transformers": "sentence-transformers",
    "onnxruntime": "onnxruntime",
    "torch": "torch",
}


def haystack_reader(model: str) -> Step:
    from haystack import Document
    from haystack_integrations.components.readers.transformers import TransformersExtractiveReader

    reader = TransformersExtractiveReader(model)
    reader.warm_up()

    def run(case: dict[str, Any]) -> int:
        documents = [Document(content=text) for text in case["texts"]]
        return len(reader.run(case["question"], documents, top_k=1, no_answer=False)["answers"])

    return run


def haystack_pipeline(encoder: str, reranker: str, reader: str, passages: str) -> Step:
    """A retriever, a ranker and a reader, over our index's passages."""
    from haystack import Document, Pipeline
    from haystack.components.retrievers.in_memory import InMemoryEmbeddingRetriever
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack_integrations.components.embedders.sentence_transformers import (
        SentenceTransformersTextEmbedder,
    )
    from haystack_integrations.components.rankers.sentence_transformers import (
        SentenceTransformersSimilarityRanker,
    )
    from haystack_integrations.components.readers.transformers import TransformersExtractiveReader

    store, pipeline = InMemoryDocumentStore(), Pipeline()
    store.write_documents([Document(**row) for row in json.loads(Path(passages).read_bytes())])
    pipeline.add_component(
        "embed", SentenceTransformersTextEmbedder(model=encoder, progress_bar=False)
    )
    pipeline.add_component("retrieve", InMemoryEmbeddingRetriever(store, top_k=_RERANKED))
    pipeline.add_component(
        "rank", SentenceTransformersSimilarityRanker(model=reranker, top_k=_READ)
    )
    pipeline.add_component(
        "read", TransformersExtractiveReader(model=reader, top_k=1, no_answer=False)
    )
    pipeline.connect("embed.embedding", "retrieve.query_embedding")
    pipeline.connect("retrieve.documents", "rank.documents")
    pipeline.connect("rank.documents", "read.documents")

    def run(question: str) -> int:
        return len(pipeline.run({"text": question, "query": question})["read"]["answers"])

    return run


def haystack_build(model: str, onnx: str | None = None, **options: Any) -> Step:
    from haystack import Document
    from haystack.document_stores.in_memory import InMemoryDocumentStore
    from haystack_integrations.components.embedders.sentence_transformers import (
        SentenceTransformersDocumentEmbedder,
    )

    embedder = SentenceTransformersDocumentEmbedder(
        model=model, progress_bar=False, **_backend(onnx), **options
    )
    embedder.warm_up()

    def run(texts: list[str]) -> int:
        documents = embedder.run([Document(content=text) for text in texts])["documents"]
        return int(InMemoryDocumentStore().write_documents(documents))

    return run


def llama_index_build(model: str, onnx: str | None = None, **options: Any) -> Step:
    from llama_index.core import VectorStoreIndex
    from llama_index.core.schema import TextNode
    from llama_index.embeddings.huggingface import HuggingFaceEmbedding

    embedder = HuggingFaceEmbedding(model, **_backend(onnx), **options)

    def run(texts: list[str]) -> int:
        index = VectorStoreIndex([TextNode(text=text) for text in texts], embed_model=embedder)
        return len(index.index_struct.nodes_dict)

    return run


def export(model: str, onnx: str) -> Step:
    """Save the encoder in ONNX with int8 weights, the fastest CPU setting in their manuals."""
    from sentence_transformers import SentenceTransformer, export_dynamic_quantized_onnx_model

    def run(folder: str) -> int:
        exported = SentenceTransformer(model, backend="onnx")
        exported.save(folder)
        export_dynamic_quantized_onnx_model(exported, onnx, folder, file_suffix=onnx)
        return 1

    return run


def langchain_search(model: str, folder: str) -> Step:
    from langchain_classic.retrievers import EnsembleRetriever
    from langchain_community.retrievers import BM25Retriever
    from langchain_community.vectorstores import FAISS
    from langchain_huggingface import HuggingFaceEmbeddings

    documents = json.loads(Path(folder, "documents.json").read_bytes())
    texts = [text for document in documents for text in document]
    pairs = zip(texts, np.load(Path(folder, "vectors.npy")), strict=True)
    encoder = HuggingFaceEmbeddings(model_name=model, encode_kwargs={"normalize_embeddings": True})
    dense = FAISS.from_embeddings(list(pairs), encoder).as_retriever(search_kwargs={"k": 10})
    hybrid = EnsembleRetriever(retrievers=[dense, BM25Retriever.from_texts(texts, k=10)])
    return lambda question: len(hybrid.invoke(question)[:10])


def versions() -> dict[str, str]:
    return {name: version(name) for module, name in _PACKAGES.items() if module in sys.modules}


def _backend(onnx: str | None) -> dict[str, Any]:
    if onnx is None:
        return {}
    import onnxruntime

    session = onnxruntime.SessionOptions()
    session.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    options = {"file_name": f"onnx/model_{onnx}.onnx", "session_options": session}
    return {"backend": "onnx", "model_kwargs": options}
