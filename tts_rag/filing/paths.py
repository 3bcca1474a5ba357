"""Where a source is filed, if it is a file."""

from __future__ import annotations

from pathlib import PurePosixPath

import regex

from tts_rag.records import Passage, Source

_FILE = regex.compile(r".*/.*|.*\.(?:md|markdown|te?xt|pdf|docx|pptx|xlsx|html?|[ct]sv)", regex.I)


def is_document(source: Source, passage: Passage) -> bool:
    """A bare snippet has nothing around it that could give it a scope."""
    return bool(source.title or passage.headings or path_of(source))


def path_of(source: Source) -> tuple[str, ...]:
    """A web address is left out: a site's name or country says nothing of what a page covers."""
    if "://" in source.id or not _FILE.fullmatch(path := source.id.partition("#")[0]):
        return ()
    *folders, name = PurePosixPath(path).parts or [""]
    return *folders, PurePosixPath(name).stem
