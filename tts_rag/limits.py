"""What the pipeline's arguments must be like, checked before any model runs."""

from __future__ import annotations

import dataclasses
import itertools
import os
from collections.abc import Iterable, Mapping

from tts_rag.errors import InputError
from tts_rag.records import Source, require_unique_ids

LONGEST_QUESTION = 4_000  # characters
LONGEST_SOURCE = 2_000_000
LONGEST_DETAIL = 4_000  # a source's id, title and so on
MOST_SOURCES = 200

_DETAILS = ("id", "origin", "title", "url", "language")


def checked_question(question: str) -> str:
    if not isinstance(question, str) or not question.strip():
        raise InputError("The question is empty or not text. Ask something.")
    if len(question) > LONGEST_QUESTION:
        raise InputError(
            f"The question has {len(question):,} characters. Cut it to {LONGEST_QUESTION:,}."
        )
    return " ".join(_encodable(question).split())


def checked_sources(sources: Iterable[Source]) -> list[Source]:
    if not isinstance(sources, Iterable):
        raise InputError("`sources` is not a list. Give a list of Source objects.")
    given = list(itertools.islice(sources, MOST_SOURCES + 1))
    if not all(isinstance(source, Source) for source in given):
        raise InputError("A source is not a Source. Wrap each as Source(id=..., text=...).")
    if len(given) > MOST_SOURCES:
        raise InputError(f"There are over {MOST_SOURCES} sources. Build an index of them.")
    require_unique_ids(given)
    for source in given:
        if problem := excess_of(source):
            raise InputError(problem)
    return list(map(_readable, given))


def excess_of(source: Source) -> str | None:
    """Say what is too long in a source, if anything is."""
    name = f"Source {source.id[:60]!r}"
    if len(source.text) > LONGEST_SOURCE:
        return f"{name} has over {LONGEST_SOURCE:,} characters. Index it instead."
    for detail in _DETAILS:
        if len(getattr(source, detail) or "") > LONGEST_DETAIL:
            return f"{name} has over {LONGEST_DETAIL:,} characters in its {detail}. Shorten that."
    return None


def check_filter(switch: object) -> None:
    """Elsewhere `filter` names a search's conditions. Taken as a switch, they would be lost."""
    if isinstance(switch, Mapping) and switch:
        raise InputError("`filter` turns filtering on or off. To narrow the search, use `where`.")


def check_part(name: str, part: object, method: str, wanted: str) -> None:
    """A name or a path is checked where it is looked up."""
    if part and not (isinstance(part, str | os.PathLike) or hasattr(part, method)):
        raise InputError(f"`{name}` is of the type {type(part).__name__}. Give {wanted}.")


def _readable(source: Source) -> Source:
    """The id stays as it is, so that the caller finds its verdict."""
    return dataclasses.replace(
        source,
        text=_encodable(source.text),
        title=source.title and _encodable(source.title),
        language=source.language and _encodable(source.language),
    )


def _encodable(text: str) -> str:
    """Replace half an emoji, as left by cutting UTF-16 text, which no tokenizer accepts."""
    return text.encode("utf-8", "replace").decode("utf-8")
