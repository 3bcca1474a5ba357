"""Where a source is filed, if it is a file."""

from __future__ import annotations

import regex

from tts_rag.records import Passage, Source

_FILE = regex.compile(r".*/.*|.*\.(?:md|markdown|te?xt|pdf|docx|pptx|xlsx|html?|[ct]sv)", regex.I)


def is_document(source: Source, passage: Passage) -> bool:
    """A bare snippet has nothing around it that could give it a scope."""
    return bool(source.title or passage.headings or path_of(source))


def path_of(source: Source) -> tuple[str, ...]:
    return split_path(source.id)


def split_path(source_id: str) -> tuple[str, ...]:
    """Return the folders and the file's name without its ending, or nothing if it is no file.

    A web address is none: a site's name or country says nothing of what a page covers.
    """
    if "://" in source_id or not _FILE.fullmatch(path := source_id.partition("#")[0]):
        return ()
    *folders, name = path.split("/")
    return *filter(None, folders), name.rpartition(".")[0] or name
