"""What a question asks of a table: which sum or list, of which column, over which rows."""

from __future__ import annotations

from dataclasses import dataclass, field

from tts_rag.retrieve.phrases import Phrase, Wording, cues, phrase
from tts_rag.retrieve.tables import Table, column_name, date_in, is_day
from tts_rag.text.values.dates import PartialDate, find_dates
from tts_rag.text.values.mentions import DATE, find_mentions
from tts_rag.text.words import SPACELESS

KINDS = ("list", "most", "least", "upper", "lower", "mean", "total", "count", "which", "all")


@dataclass(slots=True)
class Request:
    asks: dict[str, int] = field(default_factory=dict)  # each kind of cue, and where it stands
    columns: dict[str, int] = field(default_factory=dict)  # the same for the columns named
    filters: dict[str, set[str]] = field(default_factory=dict)  # the cells that rows must have
    rows_at: int | None = None  # where it says what the rows are: by a title, or as "entries"
    unknown: list[str] = field(default_factory=list)  # words that none of that accounts for


def read_request(question: str, language: str, table: Table, title: str) -> Request:
    wording, request = Wording(question, language), Request()
    filler = cues("filler", language)
    # Whole names come first, since they may hold a cue: "Maximum load".
    all_cues = {cue for kind in KINDS for cue in cues(kind, language)}
    names = {column: column_name(column) for column in table.columns}
    _take_columns(wording, request, {c: n for c, n in names.items() if n not in all_cues})
    _take_dates(wording, request, table)
    _take_cells(wording, request, table, {*filler, *all_cues})
    by_length = sorted(((cue, k) for k in KINDS for cue in cues(k, language)), key=_longest_first)
    for cue, kind in by_length:
        for place in wording.take([cue], inflected=False):
            if cue in names.values() and request.asks.keys() - {kind, "which"}:
                request.columns[next(c for c in names if names[c] == cue)] = place.start
            else:
                request.asks.setdefault(kind, place.start)
    # Then a part of a name: "load" for "Safe load".
    for column, name in names.items():
        parts = [(word,) for word in name if (word,) not in filler and not SPACELESS.match(word)]
        for part in parts:
            if sum(part[0] in other for other in names.values()) == 1:
                _take_columns(wording, request, {column: part})
    titles = [phrase(name) for name in (title, *table.headings)]
    words = [(word,) for name in titles for word in name if not SPACELESS.match(word)]
    called = [name for name in (*titles, *words, *cues("rows", language)) if name not in filler]
    request.rows_at = min((place.start for place in wording.take(called)), default=None)
    wording.take(filler, inflected=False)
    request.unknown = [wording.written(at) for at in sorted(wording.left)]
    return request


def _longest_first(item: tuple[Phrase, str]) -> int:
    return -len(item[0])


def _take_columns(wording: Wording, request: Request, names: dict[str, Phrase]) -> None:
    found = {column: wording.find(name) for column, name in names.items()}
    for column in sorted(names, key=lambda column: -len(names[column])):
        # "Price (EUR)" and "Price (USD)" are both named by "price".
        twin = any(names[other] == names[column] for other in request.columns if other in names)
        if places := wording.take([names[column]]) or (found[column] if twin else []):
            request.columns.setdefault(column, places[0].start)


def _take_dates(wording: Wording, request: Request, table: Table) -> None:
    language = wording.language
    dates = [m for m in find_mentions(wording.text, language) if m.kind == DATE]
    if len(dates) != 1 or any(date.unclear for date in find_dates(wording.text, language)):
        return
    (date,) = dates
    dated = [c for c in table.columns if all(date_in(cell, language) for cell in table.values(c))]
    dated = [column for column in dated if column in request.columns] or dated
    if len(dated) == 1 and isinstance(date.value, PartialDate):
        cells = table.values(dated[0])
        if all(len(date_in(cell, language)) == 1 for cell in cells):
            request.filters[dated[0]] = {c for c in cells if is_day([date.value], language, c)}
            wording.take_span(date.start, date.end)


def _take_cells(wording: Wording, request: Request, table: Table, common: set[Phrase]) -> None:
    named: dict[Phrase, dict[str, set[str]]] = {}
    for column in table.columns:
        for cell in table.values(column):
            if wording.find(phrase(cell)):
                named.setdefault(phrase(cell), {}).setdefault(column, set()).add(cell)
    for key in sorted(named, key=len, reverse=True):
        for place in wording.find(key):
            beside = [
                column
                for column in named[key]
                if request.columns.get(column)
                in (place.stop, place.start - len(column_name(column)))
            ]
            # "Grade A" and "12 vans" are filters, but "a" and "12" alone are not.
            needs_name = key in common or (len(key) == 1 and key[0][0].isdigit())
            columns = beside if beside or needs_name else list(named[key])
            if len(columns) == 1 and wording.left.issuperset(place):
                request.filters.setdefault(columns[0], set()).update(named[key][columns[0]])
                wording.left.difference_update(place)
