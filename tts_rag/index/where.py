"""The `where` filter of a search, as SQL over the catalog."""

from __future__ import annotations

import calendar
import datetime
import itertools
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tts_rag.errors import InputError
from tts_rag.index.catalog import ID_IS_PATH, JOINED, Catalog
from tts_rag.records import Source
from tts_rag.text.languages import base_language

Where = Mapping[str, Any]
Clause = tuple[str, list[Any]]

_DEEPEST = 8
_MOST_PATHS = 1000
_LONGEST_PATH = 1024
_MOST_GLOBS_SPELT_OUT = 8
_MOST_CONDITIONS = 200
_MOST_DOUBLE_STARS = 3  # that are exact: each doubles the globs
_ANY_FOLDERS = re.compile(r"(?<![^/])\*\*/")  # or none
_EXTENSION = re.compile(r"(?<=\*\.)[A-Za-z]{1,8}\Z")  # scanners and cameras write .PDF
_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")
# What a row's id or origin was before its file's name was put in front of it.
_OWN = "CASE instr({0}, s.file || '#') WHEN 1 THEN substr({0}, length(s.file) + 2) END"
_OWN_ID = _OWN.format("s.id")
# Trying a thousand globs on every source takes seconds. One that is a plain name, with or without
# a last star, is tried only on the sources that begin with it, which a look-up tells.
_GLOBS_TO_TRY = f"""(
    SELECT value FROM json_each(?) UNION ALL
    SELECT substr(name, 1, size.value) || star
    FROM (SELECT s.id name UNION ALL SELECT s.file UNION ALL SELECT {_OWN_ID}), json_each(?) size,
        (SELECT '' star UNION ALL SELECT '*')
    WHERE substr(name, 1, size.value) || star IN (SELECT value FROM json_each(?))
)"""


def both(first: Where | None, second: Where | None) -> Where | None:
    """Return a filter that is no wider than either. None stands for everything."""
    if first is None or second is None:
        return second if first is None else first
    return {"all": [first, second]}


def as_sql(where: Where | None) -> Clause:
    """Return a condition on sources `s` and passages `p`. A bad filter raises InputError."""
    _check_size(where)
    return _all_of({} if where is None else where)


def matching_passages(
    catalog: Catalog, passages: int, condition: str, *values: Any
) -> NDArray[np.bool_]:
    allowed = np.zeros(passages, dtype=np.bool_)
    for page in catalog.pages(f"SELECT p.number FROM {JOINED} WHERE {condition}", *values):
        allowed[[number for (number,) in page]] = True
    return allowed


def _check_size(where: Any) -> None:
    """SQLite refuses a statement that is much larger."""
    level, conditions, paths = [where], 0, 0
    for _ in range(_DEEPEST):
        filters, level = [item for item in level if isinstance(item, Mapping)], []
        for inner in filters:
            fields = inner.get("metadata")
            conditions += max(1, len(inner)) + (len(fields) if isinstance(fields, Mapping) else 0)
            paths += len(_listed(inner.get("path", [])))
            level += [*_listed(inner.get("not", [])), *_listed(inner.get("all", []))]
        if conditions > _MOST_CONDITIONS:
            break
    if level or conditions > _MOST_CONDITIONS or paths > _MOST_PATHS:
        raise InputError(
            f"The filter has over {_MOST_CONDITIONS} conditions, {_MOST_PATHS} paths or "
            f"{_DEEPEST} levels. Simplify it: a list of ids or values may be of any length."
        )


def _all_of(where: Any, negated: bool = False) -> Clause:
    if not isinstance(where, Mapping):
        raise _refusal("where", where, 'a mapping such as {"language": "de"}')
    for key in where:
        if key not in _KEYS:
            raise InputError(
                f"`where` has no condition {key!r}. Use {', '.join(_KEYS)}; "
                f'a field of your own goes in {{"metadata": {{"{key}": ...}}}}.'
            )
    return _join([_condition(key, value, negated) for key, value in where.items()], "AND")


def _condition(key: str, value: Any, negated: bool) -> Clause:
    if key == "not":
        sql, values = _all_of(value, not negated)
        return f"NOT coalesce({sql}, 0)", values  # an undated source is in no range
    if key == "all":
        return _join([_all_of(where, negated) for where in _listed(value)], "AND")
    if key in ("id", "origin"):
        columns = [f"s.{key}", _OWN.format(f"s.{key}")] if negated else [f"s.{key}"]
        return _join([_among(column, _strings(key, value)) for column in columns], "OR")
    return _path(value, negated) if key == "path" else _CONDITIONS[key](value)


def _join(clauses: list[Clause], word: str) -> Clause:
    sql = f" {word} ".join(f"({text})" for text, _ in clauses) or ("1" if word == "AND" else "0")
    return sql, [value for _, values in clauses for value in values]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set | frozenset) else [value]


def _strings(key: str, value: Any) -> list[str]:
    if not all(isinstance(item, str) for item in _listed(value)):
        raise _refusal(key, value, "a string or a list of strings")
    return [item.encode("utf-8", "replace").decode() for item in _listed(value)]


def _among(column: str, values: list[str]) -> Clause:
    return f"{column} IN (SELECT value FROM json_each(?))", [json.dumps(values)]


def _path(value: Any, negated: bool) -> Clause:
    """A folder's name for everything under it, or a glob.

    A row goes by its file. The id that it gives itself can keep it out, but never let it in.
    """
    globs: list[str] = []
    for path in _strings("path", value):
        if len(path) > _LONGEST_PATH or "\0" in path:
            raise _refusal("path", path, f"a path of at most {_LONGEST_PATH} characters")
        globs += dict.fromkeys(_globs(path))
    id_counts = "1" if negated else f"{ID_IS_PATH} OR instr(@, s.file || '#') = 1"
    test = (
        f"s.file GLOB @ OR (s.id GLOB @ AND ({id_counts})) "
        f"OR (instr(s.id, '#') AND s.id GLOB @ || '#*' AND {ID_IS_PATH})"  # a member's rows
    )
    if negated:
        test += f" OR {_OWN_ID} GLOB @"
    if len(globs) <= _MOST_GLOBS_SPELT_OUT:  # several times quicker
        return _join([(test.replace("@", "?"), [glob] * test.count("@")) for glob in globs], "OR")
    sql = f"EXISTS (SELECT 1 FROM {_GLOBS_TO_TRY} WHERE {test.replace('@', 'value')})"
    plain = {glob for glob in globs if {*"*?["}.isdisjoint(glob.removesuffix("*"))}
    sizes = {len(glob.removesuffix("*")) for glob in plain}
    return sql, [json.dumps(sorted(each)) for each in ({*globs} - plain, sizes, plain)]


def _globs(path: str) -> Iterator[str]:
    """Yield a path as SQLite's globs, whose `*` also matches a slash."""
    # Files are named in NFC and with slashes, and a folder may be called "reports [2024]".
    named = unicodedata.normalize("NFC", path).replace("\\", "/").removeprefix("./")
    for form in dict.fromkeys([path, named, named.replace("[", "[[]")]):
        first, *rest = _ANY_FOLDERS.split(_EXTENSION.sub(_in_any_case, form), _MOST_DOUBLE_STARS)
        for parts in itertools.product(*((part, f"*/{part}") for part in rest)):
            glob = (first + "".join(parts)).replace("**/", "*")
            yield from (glob, f"{glob.rstrip('/')}/*")


def _in_any_case(extension: re.Match[str]) -> str:
    return "".join(f"[{letter.lower()}{letter.upper()}]" for letter in extension[0])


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
        if any(isinstance(item, float) and not math.isfinite(item) for item in _listed(value)):
            raise _refusal(f"metadata.{key}", value, "a finite number")
        wanted = [form for item in _listed(value) for form in _equal_values(item)]
        clauses.append((sql, [*_strings("metadata", str(key)), json.dumps(wanted)]))
    return _join(clauses, "AND")


def _equal_values(value: str | float) -> list[str | float]:
    """A CSV file or a workbook gives "2024" where JSON gives 2024."""
    if isinstance(value, str):
        return [value, int(value)] if _WHOLE_NUMBER.fullmatch(value) else [value]
    return [value] if isinstance(value, bool) else [value, str(value)]


def _refusal(key: str, value: Any, wanted: str) -> InputError:
    return InputError(f"The filter's {key} is {repr(value)[:60]}. Give {wanted}.")


_CONDITIONS: dict[str, Callable[[Any], Clause]] = {
    "language": lambda value: _among(
        "p.language", [base_language(tag) for tag in _strings("language", value)]
    ),
    "date": _date,
    "metadata": _metadata,
}
_KEYS = ("path", "id", "origin", *_CONDITIONS, "not", "all")
