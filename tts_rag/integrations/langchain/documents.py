"""Between LangChain's documents and sources."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from langchain_core.documents import Document

from tts_rag.errors import InputError
from tts_rag.integrations.chunks import Chunk, Fields, sources_of
from tts_rag.records import Passage, Source


def as_sources(documents: Iterable[Document], fields: Fields) -> list[Source]:
    given = list(documents) if isinstance(documents, Iterable) else [documents]
    if not all(isinstance(document, Document) for document in given):
        raise InputError("`documents` holds something else than Documents. Give a list of them.")
    return sources_of([Chunk(d.id, d.page_content, d.metadata) for d in given], fields)


def as_document(source: Source, passages: Sequence[Passage]) -> Document:
    details = {
        "source": source.id,
        "origin": source.origin,
        "title": source.title,
        "url": source.url,
        "date": source.date and str(source.date),
        "location": passages[0].location,
    }
    return Document(
        "\n\n".join(passage.text for passage in passages),
        id=source.id,
        metadata={**source.metadata, **{key: value for key, value in details.items() if value}},
    )
