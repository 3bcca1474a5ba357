"""The filter in LlamaIndex. It needs the extra `llama-index`."""

from __future__ import annotations

from typing import Any

from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.schema import BaseNode, NodeWithScore, QueryBundle
from pydantic import Field, field_validator

from tts_rag.errors import InputError
from tts_rag.integrations.chunks import Chunk, checked_fields, notes_on_kept, sources_of
from tts_rag.pipeline import Pipeline

__all__ = ["TTSRagPostprocessor"]


class TTSRagPostprocessor(BaseNodePostprocessor):
    """Drops the nodes that their peers contradict. Nodes of one document share a vote."""

    pipeline: Pipeline = Field(default_factory=Pipeline, exclude=True)
    fields: dict[str, str] = Field(default_factory=dict)
    keep_off_topic: bool = True

    _check_fields = field_validator("fields")(checked_fields)

    @classmethod
    def class_name(cls) -> str:
        return "TTSRagPostprocessor"

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        if query_bundle is None:
            raise InputError("The filter needs the question. Give `query_str` or `query_bundle`.")
        chunks = [Chunk(n.node_id, n.get_content(), n.metadata, n.node.ref_doc_id) for n in nodes]
        sources = sources_of(chunks, self.fields)
        selection = self.pipeline.select(query_bundle.query_str, sources=sources)
        notes = notes_on_kept(selection, self.keep_off_topic)
        return [
            NodeWithScore(node=_noted(found.node, notes[source.id]), score=found.score)
            for source, found in zip(sources, nodes, strict=True)
            if source.id in notes
        ]


def _noted(node: BaseNode, note: dict[str, Any]) -> BaseNode:
    """A reason may quote what was dropped, so the LLM is not shown it."""
    hidden = ("excluded_llm_metadata_keys", "excluded_embed_metadata_keys")
    changes = {name: [*getattr(node, name), "tts_rag"] for name in hidden}
    return node.model_copy(update={"metadata": node.metadata | {"tts_rag": note}, **changes})
