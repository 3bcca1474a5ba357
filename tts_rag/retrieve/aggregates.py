"""Counts, extremes, sums and lists: computed over a whole table, or declined with the reason."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tts_rag.records import Passage
from tts_rag.retrieve.figures import holds_figures, read_figures
from tts_rag.retrieve.phrases import Wording, cues, cues_anywhere, phrase
from tts_rag.retrieve.requests import KINDS, Request, read_request
from tts_rag.retrieve.tables import Row, Table, read_tables
from tts_rag.text.words import SPACELESS

_EXTREMES = {"most": max, "upper": max, "least": min, "lower": min}
_ON_FIGURES = {*_EXTREMES, "total", "mean"}
_NEAR = 3  # tokens from a cue to what it counts: "how many different depots"


@dataclass(frozen=True, slots=True)
class Computed:
    value: str
    rows: tuple[Passage, ...]  # those that bear it out, verbatim
    method: str


@dataclass(frozen=True, slots=True)
class Declined:
    reason: str


def asks_aggregate(question: str, language: str) -> bool:
    """Whether the question has a word that may ask for one. Only the table can tell for sure."""
    wording = Wording(question, language)
    return any(wording.find(cue, inflected=False) for kind in KINDS for cue in cues(kind, language))


def over_table(
    question: str, language: str, table: Sequence[Passage], title: str = ""
) -> Computed | Declined | None:
    """Answer from all passages of one source. Its title or file name may say what its rows are.

    None means that the question is not about many rows, and should be answered as any other.
    """
    if not asks_aggregate(question, language):
        return None
    parts = read_tables(tuple(table))
    whole = [part for part in parts if len(part.rows) > 1]
    # A lone row is a sentence with colons, unless it was parted from a table like it.
    tables = [part for part in parts if any(other.fits(part.columns) for other in whole)]
    requests = [read_request(question, language, part, title) for part in tables]
    fewest = min((len(request.unknown) for request in requests), default=0)
    outcomes = [
        _Query(request, part, language).outcome()
        for request, part in zip(requests, tables, strict=True)
        if len(request.unknown) == fewest
    ]
    given = [outcome for outcome in outcomes if outcome]
    if len(outcomes) > 1 and any(isinstance(outcome, Computed) for outcome in given):
        return Declined(
            f"The question fits {len(outcomes)} tables of this source, which are not mixed. "
            "Name the sheet or the heading of the one that you mean."
        )
    return given[0] if given else None


class _Query:
    def __init__(self, request: Request, table: Table, language: str) -> None:
        self._request, self._language = request, language
        self._key = table.columns[0]
        self._all = [row for row in table.rows if not _adds_up(row)]
        self._rows = [
            row
            for row in self._all
            if all(row.cells.get(column) in cells for column, cells in request.filters.items())
        ]
        free = [column for column in request.columns if column not in request.filters]
        # Figures in the first column name their rows, as order numbers and years do.
        self._measures = [c for c in free if c != self._key and holds_figures(table.values(c))]
        self._labels = [column for column in free if column not in self._measures]

    def outcome(self) -> Computed | Declined | None:
        request = self._request
        kind = self._kind()
        if kind is None:
            return None
        if request.unknown:
            joint = "" if all(map(SPACELESS.match, request.unknown)) else " "
            return Declined(
                f'This needs the whole table, but "{joint.join(request.unknown)}" matches none of '
                "its columns or values. Ask in the table's own words, with no other condition."
            )
        if not self._rows:
            return Declined("No row of the table meets all of these conditions. Leave one out.")
        if len(self._labels) > 1 or len(request.asks.keys() & _ON_FIGURES) > 1:
            return Declined("This asks the table for several things. Ask for one at a time.")
        if kind in _ON_FIGURES:
            return self._on_figures(kind)
        column = (*self._labels, *self._measures, self._key)[0]
        if self._labels and self._measures:
            return Declined("This asks for several columns of the table. Ask for one at a time.")
        values = [row.cells[column] for row in self._rows if column in row.cells]
        different = list(dict.fromkeys(values))
        if kind == "list":
            return self._computed(", ".join(different), self._rows, "Listed from")
        if self._labels and len(different) < len(self._rows):
            how = f'Counted the different values of "{column}" in'
            return self._computed(str(len(different)), self._rows, how)
        return self._computed(str(len(self._rows)), self._rows, "Counted over")

    def _kind(self) -> str | None:
        """What is asked of the rows. A loose cue counts only if every other word is understood."""
        request, asks = self._request, self._request.asks
        keys = request.filters.get(self._key, ())
        if len(keys) == 1 and len(self._rows) <= 1:  # one row's cell
            return None
        if not (request.columns or request.filters or request.rows_at is not None):
            return None
        understood = not request.unknown
        places = [request.columns[column] for column in self._labels]
        places += [] if request.rows_at is None else [request.rows_at]
        for kind in _EXTREMES.keys() & asks.keys():
            asks_row = bool(places) and ("which" in asks or min(places) < asks[kind])
            asks_row = asks_row or ("which" in asks and bool(self._measures))
            is_sure = asks_row and (kind in ("most", "least") or "which" in asks)
            return kind if is_sure or (understood and self._measures) else None
        if "mean" in asks or ("total" in asks and self._measures):
            kind = "mean" if "mean" in asks else "total"
            is_sure = "all" in asks or "count" in asks or kind == "mean"
            return kind if self._measures and (understood or is_sure) else None
        if "count" in asks:
            counted = [abs(place - asks["count"]) for place in places]
            measured = [abs(request.columns[column] - asks["count"]) for column in self._measures]
            if measured and (not counted or min(measured) < min(counted)):
                # "How many vans does the depot have?" means one depot, and "… are there?" all.
                is_all = "all" in asks or not (keys or self._labels)
                return "total" if understood and is_all and len(self._rows) > 1 else None
            is_near = bool(counted) and (min(counted) <= _NEAR or self._is_spaceless())
            return "count" if is_near or (understood and request.filters and not keys) else None
        if "list" in asks:
            return "list" if places or understood else None
        is_loose_list = "all" in asks or ("which" in asks and bool(request.filters))
        return "list" if is_loose_list and understood and len(self._rows) > 1 else None

    def _is_spaceless(self) -> bool:
        return any(SPACELESS.match(cue[0]) for cue in cues("count", self._language))

    def _on_figures(self, kind: str) -> Computed | Declined:
        if len(self._measures) != 1:
            return Declined(
                "This needs one column of figures in the table. Name it in the question."
            )
        (column,) = self._measures
        cells = [row.cells.get(column, "") for row in self._rows]
        figures = read_figures(cells, self._language)
        if isinstance(figures, str):
            cell = f'"{figures}"' if figures else "an empty cell"
            return Declined(
                f'The column "{column}" has {cell}, which cannot be reckoned with its other '
                "figures. Give every row a number in one unit, or ask about single rows."
            )
        label = self._labels[0] if self._labels else self._key
        names = [row.cells.get(label, "") for row in self._rows]
        asks = self._request.asks
        is_first = any(self._request.columns[c] < asks.get(kind, 0) for c in self._labels)
        is_first = is_first or (self._request.rows_at or asks.get(kind, 0)) < asks.get(kind, 0)
        asks_row = kind in _EXTREMES and ("which" in asks or is_first)
        if (asks_row or label != self._key) and (len(set(names)) < len(names) or not all(names)):
            return Declined(
                f'Rows share their "{label}" or lack one, and are not added up by group. '
                f'Ask for the total of "{column}" for one of them.'
            )
        if kind == "total":
            return self._computed(figures.total(), self._rows, f'Added up "{column}" over')
        if kind == "mean":
            return self._computed(figures.mean(), self._rows, f'Averaged "{column}" over')
        extreme = _EXTREMES[kind](figures.values)
        best = [at for at, value in enumerate(figures.values) if value == extreme]
        value = ", ".join(names[at] for at in best) if asks_row else cells[best[0]]
        return self._computed(value, [self._rows[at] for at in best], "Computed over")

    def _computed(self, value: str, rows: Sequence[Row], how: str) -> Computed:
        scope = f"all {len(self._all)} rows of the table"
        if self._request.filters:
            scope += (
                f", of which {len(self._rows)} {'matches' if len(self._rows) == 1 else 'match'}"
            )
        return Computed(value, tuple(row.passage for row in rows), f"{how} {scope}.")


def _adds_up(row: Row) -> bool:
    return phrase(next(iter(row.cells.values()))) in cues_anywhere("sums")
