from types import SimpleNamespace

from tts_rag.ingest.documents import Document, File, Skipped
from tts_rag.ingest.files import list_files
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.passages import split_document
from tts_rag.ingest.reading import read_file

# Counts words as tokens, so that no model need be loaded.
WORDS = SimpleNamespace(
    room=60, vocabulary=SimpleNamespace(count=lambda texts: [len(text.split()) for text in texts])
)


def readings(path, content=None, **options):
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    chosen = ReadOptions(**options)
    return [
        reading
        for found in list_files(path, chosen)
        for reading in (read_file(found, chosen) if isinstance(found, File) else [found])
    ]


def documents(path, content=None, **options):
    return [found for found in readings(path, content, **options) if isinstance(found, Document)]


def source(path, content=None, **options):
    (document,) = documents(path, content, **options)
    return document.source


def lines(path, content=None, **options):
    return [line for line in source(path, content, **options).text.split("\n") if line]


def reasons(path, content=None, **options):
    return [one.reason for one in readings(path, content, **options) if isinstance(one, Skipped)]


def passage_with(words, path):
    passages = [p for document in documents(path) for p in split_document(document, WORDS)]
    (found,) = [passage for passage in passages if words in passage.text]
    return found
