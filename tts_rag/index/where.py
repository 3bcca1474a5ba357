"""The `where` filter of a search, as SQL over the catalog."""

from __future__ import annotations

import calendar
import datetime
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.errors import InputError
from tts_rag.index.catalog import Catalog
from tts_rag.records import Source
from tts_rag.text.languages import base_language

Where = Mapping[str, Any]
Clause = tuple[str, list[Any]]


def both(first: Where | None, second: Where | None) -> Where | None:
    """Return a filter that is no wider than either. None stands for everything."""
    if first is None or second is None:
        return second if first is None else first
    return {"all": [first, second]}


def as_sql(where: Where | None) -> Clause:
    """Return a condition on sources `s` and passages `p`. A bad filter raises InputError."""
    return _all_of({} if where is None else where)


def matching_passages(
    catalog: Catalog, where: Mapping[str, Any], passages: int
) -> NDArray[np.bool_]:
    """Mark the passages that meet every condition. A list of values means any of them."""
    condition, values = _all_of(where)
    rows = catalog.query(
        f"SELECT p.number FROM sources s JOIN passages p ON s.number = p.source WHERE {condition}",
        *values,
    )
    allowed = np.zeros(passages, dtype=np.bool_)
    allowed[[number for (number,) in rows]] = True
    return allowed


def _all_of(where: Any) -> Clause:
    if not isinstance(where, Mapping):
        raise _refusal("where", where, 'a mapping such as {"language": "de"}')
    for key in where:
        if key not in _CONDITIONS:
            raise InputError(
                f"`where` has no condition {key!r}. Use {', '.join(_CONDITIONS)}; "
                f'a field of your own goes in {{"metadata": {{"{key}": ...}}}}.'
            )
    return _join([_CONDITIONS[key](value) for key, value in where.items()], "AND")


def _join(clauses: list[Clause], word: str) -> Clause:
    sql = f" {word} ".join(f"({text})" for text, _ in clauses) or ("1" if word == "AND" else "0")
    return sql, [value for _, values in clauses for value in values]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _strings(key: str, value: Any) -> list[str]:
    if not all(isinstance(item, str) for item in _listed(value)):
        raise _refusal(key, value, "a string or a list of strings")
    return _listed(value)


def _among(column: str, values: list[str]) -> Clause:
    return f"{column} IN (SELECT value FROM json_each(?))", [json.dumps(values)]


def _path(value: Any) -> Clause:
    """A glob on the id, or a folder's name for everything under it."""
    globs = [
        (glob.replace("**/", "*"), f"{glob.rstrip('/')}/*") for glob in _strings("path", value)
    ]
    return _join([("s.id GLOB ? OR s.id GLOB ?", list(pair)) for pair in globs], "OR")


def _date(value: Any) -> Clause:
    """Both ends count, and a year or month stands for all its days."""
    ends = value if isinstance(value, Mapping) else {"from": value, "to": value}
    if not ends or set(ends) - {"from", "to"}:
        raise _refusal("date", value, '{"from": "2024-01-01", "to": "2024-06"} or one of the two')
    first, last = ends.get("from", "0001"), ends.get("to", "9999")
    end = _day(last)
    if isinstance(last, str) and len(last) in (4, 7):
        month = end.month if len(last) == 7 else 12
        end = datetime.date(end.year, month, calendar.monthrange(end.year, month)[1])
    return "s.day BETWEEN ? AND ?", [_day(first).isoformat(), end.isoformat()]


def _day(value: Any) -> datetime.date:
    try:
        day = Source("where", "", date=value).day
    except InputError:
        day = None
    if day is None:
        raise _refusal("date", value, 'a date such as "2024-03-01", or {"from": ..., "to": ...}')
    return day


def _metadata(fields: Any) -> Clause:
    """A stored list, such as tags, matches if any of its items does."""
    if not isinstance(fields, Mapping):
        raise _refusal("metadata", fields, 'a mapping such as {"team": "legal"}')
    sql = (
        "EXISTS (SELECT 1 FROM json_each(s.metadata) field, json_each(CASE field.type "
        "WHEN 'array' THEN field.value ELSE json_array(field.atom) END) item "
        "WHERE field.key = ? AND item.atom IN (SELECT atom FROM json_each(?)))"
    )
    clauses = []
    for key, value in fields.items():
        if not all(isinstance(item, str | int | float) for item in _listed(value)):
            raise _refusal(f"metadata.{key}", value, "a string, number or boolean, or a list")
        clauses.append((sql, [str(key), json.dumps(_listed(value))]))
    return _join(clauses, "AND")


def _negation(where: Any) -> Clause:
    sql, values = _all_of(where)
    return f"NOT coalesce({sql}, 0)", values  # an undated source is in no range


def _refusal(key: str, value: Any, wanted: str) -> InputError:
    return InputError(f"The filter's {key} is {repr(value)[:60]}. Give {wanted}.")


_CONDITIONS: dict[str, Callable[[Any], Clause]] = {
    "id": lambda value: _among("s.id", _strings("id", value)),
    "path": _path,
    "origin": lambda value: _among("s.origin", _strings("origin", value)),
    "language": lambda value: _among(
        "p.language", [base_language(tag) for tag in _strings("language", value)]
    ),
    "date": _date,
    "metadata": _metadata,
    "not": _negation,
    "all": lambda filters: _join([_all_of(where) for where in _listed(filters)], "AND"),
}
