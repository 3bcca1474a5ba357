"""What an LLM is told of where a text stands."""

from __future__ import annotations

from tts_rag.parts import Excerpt

_LONGEST_PART = 80


def heading_of(excerpt: Excerpt) -> str:
    """The title, and the headings above all of its passages: often only they name the subject."""
    trails = [passage.headings for passage in excerpt.passages] or [()]
    shared = [heading for heading in trails[0] if all(heading in trail for trail in trails)]
    parts = dict.fromkeys(filter(None, (excerpt.source.title, *shared[-2:])))
    return " › ".join(part[:_LONGEST_PART] for part in parts)
