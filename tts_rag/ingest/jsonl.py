"""Rows of a JSON Lines file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import Any

import orjson

from tts_rag.errors import InputError
from tts_rag.ingest.decoding import read_text

_FIX = "Write one JSON object on each line."
_ARRAY_OF_ROWS = re.compile(r"\s*\[\s*\{")


def read_rows(path: str | os.PathLike[str]) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """Yield each line's number and its row, or the error that names the file and line.

    Blank lines are passed over. A file that cannot be read raises InputError.
    """
    text = read_text(path)
    if _ARRAY_OF_ROWS.match(text):
        raise InputError(f"{path} is one JSON array, not JSON Lines. {_FIX}")
    # Not splitlines(): JSON strings may hold U+2028 and other separators unescaped.
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = _parse(line.strip())
        except orjson.JSONDecodeError as error:
            cause = f"not JSON ({error.msg} at column {error.colno})"
            yield number, InputError(f"{path}, line {number}: {cause}. {_FIX}")
            continue
        if not isinstance(row, dict):
            row = InputError(f"{path}, line {number}: not a JSON object. {_FIX}")
        yield number, row


def _parse(line: str) -> Any:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError as error:
        # Python writes a table's missing values as NaN, which JSON lacks.
        try:
            return orjson.loads(orjson.dumps(json.loads(line, parse_constant=lambda _: None)))
        except (ValueError, TypeError, RecursionError):
            raise error from None
