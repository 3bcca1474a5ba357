"""Trust by pattern, from the settings."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from fnmatch import fnmatchcase

from tts_rag.hosts import host
from tts_rag.records import Source


@dataclasses.dataclass(frozen=True, slots=True)
class PartOfFile(Source):
    """A row, an attachment or an archive's member. A row picks its own id, but not its file."""

    file: str = ""


def with_trust(source: Source, patterns: Mapping[str, float]) -> Source:
    """Apply the longest pattern that matches, unless the caller gave the source a trust."""
    if source.trust != 1:
        return source
    placed = [pattern for pattern in patterns if _matches_place(source, _path(pattern))]
    named = [p for p in patterns if p not in placed and _matches_id(source, _path(p))]
    trust = patterns[max(placed, key=len)] if placed else 1
    if named:  # what a row calls itself can only cost it trust
        trust = min(trust, patterns[max(named, key=len)])
    return source if trust == 1 else dataclasses.replace(source, trust=trust)


def matches(source: Source, pattern: str) -> bool:
    """Whether a pattern that counts against a source names it in any way."""
    return _matches_id(source, _path(pattern)) or _matches_place(source, _path(pattern))


def is_within(name: str, path: str) -> bool:
    literally = name == path or name.startswith((f"{path}/", f"{path}#"))
    return literally or any(fnmatchcase(name, glob) for glob in (path, f"{path}/*", f"{path}#*"))


def _path(pattern: str) -> str:
    return pattern.replace("\\", "/").removeprefix("./").split("://")[-1].rstrip("/")


def _matches_id(source: Source, path: str) -> bool:
    """A row whose id was taken has its file's name in front of it."""
    prefix = f"{source.file}#" if isinstance(source, PartOfFile) else ""
    return any(is_within(name, path) for name in {source.id, source.id.removeprefix(prefix)})


def _matches_place(source: Source, path: str) -> bool:
    file = source.file if isinstance(source, PartOfFile) else source.id
    id_counts = source.id.startswith(f"{file}/") or path.startswith(f"{file}#")
    if is_within(file, path) or (id_counts and is_within(source.id, path)):
        return True
    # A file, or a part of one: the url that it states for itself earns it nothing.
    origin = str(source.origin)
    if origin in (source.id, file) or source.id.startswith(f"{origin}#"):
        return False
    if origin.startswith(f"{file}/"):
        return False
    places = [origin]
    if source.url and host(source.url):
        places.append(f"{host(source.url)}/{source.url.split('://')[-1].partition('/')[2]}")
    for place in map(str.lower, places):
        labels = place.partition("/")[0].count(".")  # a host stands for its subdomains too
        if any(is_within(place.split(".", n)[-1], path.lower()) for n in range(labels + 1)):
            return True
    return False
