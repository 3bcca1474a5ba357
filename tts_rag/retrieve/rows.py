"""A table's row answers only if it holds the code, name or date that was asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tts_rag.records import Passage
from tts_rag.retrieve.lookup import Lookup
from tts_rag.retrieve.phrases import Wording
from tts_rag.retrieve.tables import Row, Table, column_name, read_tables, rows_of

MOST_ROWS = 5


def rows_in(passage: Passage) -> list[Passage]:
    """Each table row of the passage, verbatim."""
    return [row.passage for row in rows_of(passage)]


def fitting_rows(
    question: str, language: str, passage: Passage, table: Callable[[], Sequence[Passage]]
) -> list[Passage] | None:
    """The rows to read instead of the passage. `table` gives all passages of its source.

    None means that it should be read as it is, and [] that no row has what was asked for.
    """
    own = rows_of(passage)
    if not (own and _may_name_a_key(Wording(question, language), own)):
        return None
    # A page break or a group's title parts a table, and sheets may continue each other.
    parts = [part for part in read_tables(tuple(table())) if part.fits(list(own[0].cells))]
    columns = list(dict.fromkeys(column for part in parts for column in part.columns))
    whole = Table(passage.headings, columns, [row for part in parts for row in part.rows])
    if len(whole.rows) < 2:  # a sentence with colons
        return None
    found = Lookup(question, language, whole).rows()
    if not found:
        return found
    here = {row.passage.text for row in own}
    if len(found) > MOST_ROWS:
        if here <= {row.text for row in found}:
            return None
        found = [row for row in found if row.text in here] or found
    found.sort(key=lambda row: (row.headings != passage.headings, row.text not in here))
    return found[:MOST_ROWS]


def _may_name_a_key(wording: Wording, rows: Sequence[Row]) -> bool:
    texts = (text for row in rows for cell in row.cells.items() for text in cell)
    return any(
        token[0].isdigit() or wording.is_name(at) for at, token in enumerate(wording.tokens)
    ) or any(wording.find(column_name(text)) for text in texts)
