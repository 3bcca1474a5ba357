"""The filter in Haystack. It needs the extra `haystack`."""

import dataclasses
from typing import Any

from haystack import Document, component

from tts_rag.integrations.chunks import Chunk, checked_fields, notes_on_kept, sources_of
from tts_rag.pipeline import Pipeline
from tts_rag.records import Source
from tts_rag.settings import Settings

__all__ = ["TTSRagFilter"]

_FIRST_QUESTION = "When did the library open?", Source("1", "The library opened in 1990.")


@component
class TTSRagFilter:
    """Drops the documents that their peers contradict. Splits of one document share a vote.

    `settings` holds settings by name, and no Pipeline, so that the component can be saved.
    """

    def __init__(
        self,
        settings: dict[str, Any] | None = None,
        fields: dict[str, str] | None = None,
        keep_off_topic: bool = True,
    ) -> None:
        self.settings, self.fields = settings or {}, checked_fields(fields or {})
        self.keep_off_topic = keep_off_topic
        self._settings = Settings.load(**self.settings)
        self._pipeline: Pipeline | None = None

    def warm_up(self) -> None:
        self._warm_pipeline()

    @component.output_types(documents=list[Document], status=str)
    def run(self, query: str, documents: list[Document]) -> dict[str, Any]:
        chunks = [Chunk(d.id, d.content or "", d.meta, d.meta.get("source_id")) for d in documents]
        sources = sources_of(chunks, self.fields)
        selection = self._warm_pipeline().select(query, sources=sources)
        notes = notes_on_kept(selection, self.keep_off_topic)
        kept = [
            dataclasses.replace(document, meta=document.meta | {"tts_rag": notes[source.id]})
            for source, document in zip(sources, documents, strict=True)
            if source.id in notes
        ]
        return {"documents": kept, "status": selection.status.value}

    def close(self) -> None:
        if self._pipeline:
            self._pipeline.close()
        self._pipeline = None

    def _warm_pipeline(self) -> Pipeline:
        if self._pipeline is None:
            self._pipeline = Pipeline(settings=self._settings)
            if self._pipeline.llm is None:  # the local models load on first use
                question, source = _FIRST_QUESTION
                self._pipeline.select(question, sources=[source])
        return self._pipeline
