"""Hosts and publishers of URLs."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


def publisher(url: str) -> str:
    """Return "bbc.co.uk" for "https://www.bbc.co.uk/news", and an intranet's host whole."""
    return host(url) and (_splitter()(url).top_domain_under_public_suffix.lower() or host(url))


def host(url: str) -> str:
    """Return "" for a path, a DOI or anything else that names no host."""
    parts = _splitter()(url)
    if url.startswith("file:") or not (parts.top_domain_under_public_suffix or "://" in url):
        return ""
    return ".".join(filter(None, (parts.subdomain, parts.domain, parts.suffix))).lower()


@functools.cache
def _splitter() -> TLDExtract:
    from tldextract import TLDExtract

    # Only the suffix list inside the package: by default a fresh one is fetched.
    return TLDExtract(suffix_list_urls=(), cache_dir=None)
