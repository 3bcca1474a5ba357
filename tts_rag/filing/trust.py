"""Trust by pattern, from the settings."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from fnmatch import fnmatchcase

from tts_rag.hosts import host
from tts_rag.records import Source


def with_trust(source: Source, patterns: Mapping[str, float]) -> Source:
    """Apply the longest pattern that matches, unless the caller gave the source a trust."""
    matching = [pattern for pattern in patterns if matches(source, pattern)]
    if source.trust != 1 or not matching:
        return source
    return dataclasses.replace(source, trust=patterns[max(matching, key=len)])


def matches(source: Source, pattern: str) -> bool:
    path = pattern.replace("\\", "/").removeprefix("./").split("://")[-1].rstrip("/")
    if _is_within(source.id, path):
        return True
    # A file, or a row of one: the url that it states for itself earns it nothing.
    if source.origin == source.id or source.id.startswith(f"{source.origin}#"):
        return False
    places = [str(source.origin)]
    if source.url and host(source.url):
        places.append(f"{host(source.url)}/{source.url.split('://')[-1].partition('/')[2]}")
    for place in map(str.lower, places):
        labels = place.partition("/")[0].count(".")  # a host stands for its subdomains too
        if any(_is_within(place.split(".", n)[-1], path.lower()) for n in range(labels + 1)):
            return True
    return False


def _is_within(name: str, path: str) -> bool:
    literally = name == path or name.startswith((f"{path}/", f"{path}#"))
    return literally or any(fnmatchcase(name, glob) for glob in (path, f"{path}/*", f"{path}#*"))
