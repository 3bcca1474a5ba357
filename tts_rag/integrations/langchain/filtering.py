"""The filter as a retriever, and as a compressor for any other retriever's documents."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from langchain_core.callbacks import Callbacks
from langchain_core.documents import BaseDocumentCompressor, Document
from langchain_core.retrievers import BaseRetriever
from pydantic import ConfigDict, Field, field_validator

from tts_rag.errors import InputError
from tts_rag.index import Index
from tts_rag.index.where import both
from tts_rag.integrations.chunks import checked_fields, notes_on_kept
from tts_rag.integrations.langchain.documents import as_document, as_sources
from tts_rag.journal import Journal
from tts_rag.limits import check_filter
from tts_rag.pipeline import Pipeline
from tts_rag.records import Kind, Passage, Selection
from tts_rag.streaming import result_of

Where = Mapping[str, Any] | None


class TTSRagRetriever(BaseRetriever):
    """Searches an index, and returns what was read of up to `k` sources that the filter keeps.

    With `filter=False` it returns the best `k` passages. A call may give another `k`, and a
    `where` that narrows this one. `pipeline` brings an LLM or settings.
    """

    index: Index
    pipeline: Pipeline = Field(default_factory=Pipeline)
    k: int = Field(default=4, ge=1)
    where: Where = None
    filter: bool = True

    def _get_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        return self._search(query, options, Journal())

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: Any, **options: Any
    ) -> list[Document]:
        journal = Journal()
        return await result_of(functools.partial(self._search, query, options, journal), journal)

    def _search(self, query: str, options: Mapping[str, Any], journal: Journal) -> list[Document]:
        check_filter(options.get("filter"))
        k = self.k if options.get("k") is None else options["k"]
        where = both(self.where, options.get("where"))
        if not isinstance(k, int) or k < 1:
            raise InputError(f"k is {k!r}. Give a whole number of 1 or more.")
        if not self.filter:
            hits = self.index.search(query, k, where)
            found = [as_document(hit.source, [Passage(hit.text, hit.location)]) for hit in hits]
            return [document.model_copy(update={"id": None}) for document in found]  # ids repeat
        selection = self.pipeline.with_index(self.index).select(query, where=where, journal=journal)
        read = {
            source_id: as_document(journal.sources[source_id], passages)
            for source_id, passages in journal.passages.items()
            if passages
        }
        kept = _kept(read, selection, keep_off_topic=False)
        return sorted(kept, key=lambda found: found.metadata["tts_rag"]["kind"] == Kind.COPY)[:k]


class TTSRagCompressor(BaseDocumentCompressor):
    """Drops the documents that their peers contradict, and those that do not answer.

    Metadata weighs no vote unless `fields` maps it, as in `{"origin": "source"}`.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    pipeline: Pipeline = Field(default_factory=Pipeline)
    fields: dict[str, str] = Field(default_factory=dict)
    keep_off_topic: bool = False

    _check_fields = field_validator("fields")(checked_fields)

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks | None = None
    ) -> list[Document]:
        return self._filter(documents, query, Journal())

    async def acompress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks | None = None
    ) -> list[Document]:
        journal = Journal()
        return await result_of(functools.partial(self._filter, documents, query, journal), journal)

    def _filter(
        self, documents: Sequence[Document], query: str, journal: Journal
    ) -> list[Document]:
        documents = list(documents) if isinstance(documents, Iterator) else documents
        sources = as_sources(documents, self.fields)
        selection = self.pipeline.select(query, sources=sources, journal=journal)
        by_id = {source.id: document for source, document in zip(sources, documents, strict=True)}
        return _kept(by_id, selection, self.keep_off_topic)


def _kept(
    documents: Mapping[str, Document], selection: Selection, keep_off_topic: bool
) -> list[Document]:
    """Copies of the kept documents, in their order, each with its verdict."""
    notes = notes_on_kept(selection, keep_off_topic)
    return [
        document.model_copy(update={"metadata": document.metadata | {"tts_rag": notes[source_id]}})
        for source_id, document in documents.items()
        if source_id in notes
    ]
