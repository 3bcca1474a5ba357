"""A list belongs with the line that opens it, wherever passages cut it."""

from __future__ import annotations

from collections.abc import Sequence

import regex

from tts_rag.ingest.outline import MARKER
from tts_rag.records import Passage
from tts_rag.text.markup import plain

ITEM = regex.compile(rf"[ \t]*{MARKER}")

_LONGEST = 6  # passages


def opens_list(text: str) -> bool:
    return plain(text).rstrip().endswith((":", "："))


def list_around(passage: Passage, passages: Sequence[Passage]) -> list[Passage]:
    """The passage and those of its neighbours in which a list of it begins or goes on."""
    texts = [each.text for each in passages]
    if passage.text not in texts:
        return [passage]
    first = last = at = texts.index(passage.text)

    def runs_on(later: int) -> bool:
        before, after = passages[later - 1], passages[later]
        end = before.text.rstrip().rpartition("\n")[2]
        in_list = ITEM.match(after.text) and (ITEM.match(end) or opens_list(end))
        return bool(in_list) and before.headings == after.headings and last - first + 1 < _LONGEST

    while last + 1 < len(passages) and runs_on(last + 1):
        last += 1
    while first > 0 and runs_on(first):
        first -= 1
    return [*passages[first:at], passage, *passages[at + 1 : last + 1]]
