"""What is quoted beside a marked sentence: its neighbours, its list or its table's rows."""

from __future__ import annotations

import dataclasses
from itertools import groupby

from tts_rag.records import Passage
from tts_rag.retrieve.context import widened
from tts_rag.retrieve.lists import ITEM, opens_list
from tts_rag.text.markup import plain
from tts_rag.writing.brief import Witness
from tts_rag.writing.quotes import quote_of

_LONGEST_LIST = 1500  # characters
_MOST_ROWS = 20


def with_neighbours(witness: Witness, room: int) -> Passage:
    """The sentence stands within `room`. The rest of its passage follows, if that is short."""
    quote, excerpt = quote_of(witness), witness.excerpt
    passage = next(each for each in excerpt.passages if quote.text in each.text)
    around = widened(passage, quote.text, excerpt.language, room)
    onward = passage.text[passage.text.index(around) :].rstrip()
    return dataclasses.replace(quote, text=onward if len(plain(onward)) <= 2 * room else around)


def rows_of(witness: Witness) -> list[Passage]:
    """The rows from which the answer was computed, if it was."""
    return [row for row, match in witness.excerpt.matched if match.computed][:_MOST_ROWS]


def list_of(witness: Witness, is_sure: bool) -> list[Passage]:
    """The list that answers, from the line that opens it, as a slice of each passage that has it.

    One does if the mark is in its opening line, or is an item and not just a detail of one.
    """
    claim = witness.statement
    block = [passage for passage, match in witness.excerpt.matched if match.rank == claim.rank]
    lines = [(passage, line) for passage in block for line in passage.text.splitlines(True)]
    first_line = claim.sentence.partition("\n")[0]
    at = next((n for n, (_, line) in enumerate(lines) if first_line in line), None)
    if at is None or not claim.quote:
        return []
    first, marked = at, plain(lines[at][1])
    while first > 0 and _is_listed(lines[first][1]):
        first -= 1
    end = next((n for n in range(first + 1, len(lines)) if not _is_listed(lines[n][1])), len(lines))
    is_detail = is_sure and 2 * len(claim.value or "") < len(marked)
    if (
        is_detail
        or not opens_list(lines[first][1])
        or not any(ITEM.match(line) for _, line in lines[first + 1 : end])
    ):
        return []
    runs = groupby(lines[first:end], key=lambda line: line[0])
    slices = [Passage("".join(line for _, line in run).strip(), p.location) for p, run in runs]
    return slices if sum(len(plain(each.text)) for each in slices) <= _LONGEST_LIST else []


def _is_listed(line: str) -> bool:
    return bool(ITEM.match(line)) or line[0].isspace()
