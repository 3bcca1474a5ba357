"""Rows of a JSON Lines file."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import orjson

from tts_rag.errors import InputError
from tts_rag.ingest.decoding import read_text

_FIX = "Write one JSON object on each line."


def read_rows(path: str | os.PathLike[str]) -> Iterator[tuple[int, dict[str, Any] | InputError]]:
    """Yield each line's number and its row, or the error that names the file and line.

    Blank lines are passed over. A file that cannot be read raises InputError.
    """
    # Not splitlines(): JSON strings may hold U+2028 and other separators unescaped.
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip():
            continue
        try:
            row = orjson.loads(line.strip())
        except orjson.JSONDecodeError as error:
            cause = f"not JSON ({error.msg} at column {error.colno})"
            yield number, InputError(f"{path}, line {number}: {cause}. {_FIX}")
            continue
        if not isinstance(row, dict):
            row = InputError(f"{path}, line {number}: not a JSON object. {_FIX}")
        yield number, row
