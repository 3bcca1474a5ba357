"""Trust by pattern, from the settings."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from fnmatch import fnmatchcase

from tts_rag.hosts import host, publisher
from tts_rag.records import Source


def with_trust(source: Source, patterns: Mapping[str, float]) -> Source:
    """Apply the longest pattern that matches, unless the caller gave the source a trust."""
    matching = [pattern for pattern in patterns if _matches(source, pattern)]
    if source.trust != 1 or not matching:
        return source
    return dataclasses.replace(source, trust=patterns[max(matching, key=len)])


def _matches(source: Source, pattern: str) -> bool:
    path = pattern.replace("\\", "/").removeprefix("./").rstrip("/")
    if any(fnmatchcase(source.id, form) for form in (path, f"{path}/*", f"{path}#*")):
        return True
    name = path.lower().split("://")[-1]
    return any(fnmatchcase(found, form) for found in _hosts(source) for form in (name, f"*.{name}"))


def _hosts(source: Source) -> list[str]:
    # A file's origin is its id, and a url that it states for itself earns it nothing.
    published = bool(source.url) and publisher(str(source.url)) == source.origin
    named = [str(source.origin).lower()] if source.origin != source.id else []
    return [*named, host(str(source.url))] if published else named
