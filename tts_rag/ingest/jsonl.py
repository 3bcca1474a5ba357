"""Rows of a JSON Lines file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

import orjson

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.decoding import open_text, read_lines

_FIX = "Write one JSON object on each line."
_SURROGATE = re.compile("[\ud800-\udfff]")
ARRAY_OF_ROWS = re.compile(r"\s*\[\s*\{")


def read_rows(
    path: str | os.PathLike[str], encoding: str | None = None
) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """Yield each line's number and its row, or the error that names the file and line.

    Blank lines are passed over. A file that cannot be read raises InputError.
    """
    with open_text(path, encoding) as file:
        if ARRAY_OF_ROWS.match(file.read(4096)):
            raise InputError(f"{path} is one JSON array, not JSON Lines. {_FIX}")
        file.seek(0)
        for number, line in enumerate(read_lines(file), start=1):
            if line is None or line.strip():
                row = limits.too_long() if line is None else _row(line.strip())
                yield (
                    number,
                    row if isinstance(row, dict) else InputError(f"{path}, line {number}: {row}"),
                )


def mended(value: Any) -> Any:
    """Replace each half of a surrogate pair, as a text that was cut by length leaves."""
    try:
        orjson.dumps(value)
    except TypeError:
        return orjson.loads(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    return value


def _row(line: str) -> dict[str, Any] | str:
    """Return the row, or why there is none."""
    try:
        row = _parse(line)
    except orjson.JSONDecodeError as error:
        return f"not JSON ({error.msg} at column {error.colno}). {_FIX}"
    return row if isinstance(row, dict) else f"not a JSON object. {_FIX}"


def _parse(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        # Python writes a table's missing values as NaN, which JSON lacks.
        try:
            return mended(json.loads(line, parse_constant=lambda _: None))
        except (ValueError, TypeError, RecursionError):
            raise error from None
