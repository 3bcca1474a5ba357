"""A list of questions, as people save one."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
import regex

from tts_rag.errors import InputError
from tts_rag.ingest.decoding import open_text, read_text
from tts_rag.ingest.formats.delimited import delimited_rows
from tts_rag.ingest.jsonl import read_rows
from tts_rag.ingest.outline import LIST_MARK
from tts_rag.limits import checked_question
from tts_rag.text.sentences import QUESTION_MARKS
from tts_rag.text.words import fold

MOST_QUESTIONS = 10_000

_COLUMN = regex.compile(
    r"(?:question|query|queries|frage|pregunta|pergunta|domanda|vraag)(?:s|n)?|q|質問|問い|问题|질문"
)
_FORMATS = "Give a text, CSV, Excel (.xlsx), JSON or JSONL file."


def read_questions(path: Path) -> list[str]:
    """Return each question once, in order."""
    reader = _READERS.get(path.suffix.lower(), _lines)
    found: dict[str, None] = {}
    for number, text in enumerate(filter(str.strip, reader(path)), start=1):
        if number > MOST_QUESTIONS:
            raise InputError(f"{path} has over {MOST_QUESTIONS:,} questions. Split it.")
        try:
            found[checked_question(text)] = None
        except InputError as error:
            raise InputError(f"{path}, question {number}: {error}") from None
    if not found:
        raise InputError(f"{path} holds no question. Write one on each line.")
    return list(found)


def _lines(path: Path) -> Iterator[str]:
    try:
        text = read_text(path)
    except InputError as error:
        raise InputError(f"{path} is not text. {_FORMATS}") if path.is_file() else error from None
    for line in map(str.strip, text.split("\n")):
        is_heading = line.startswith("#") and not line.endswith(QUESTION_MARKS)
        if regex.search(r"\p{L}", line) and not is_heading:
            yield LIST_MARK.sub("", line.lstrip("# "))


def _delimited(path: Path) -> Iterator[str]:
    with open_text(path) as text:
        rows = [row.cells for row in itertools.islice(delimited_rows(text), 2 * MOST_QUESTIONS)]
    if any(len(row) == 1 and _marked(row) for row in rows):  # commas are the questions' own
        rows = [[", ".join(filter(None, row))] for row in rows]
    return _column(rows)


def _workbook(path: Path) -> Iterator[str]:
    import openpyxl

    try:
        with contextlib.closing(openpyxl.load_workbook(path, True, data_only=True)) as book:
            sheet = book.active
            sheet.reset_dimensions()
            rows = list(itertools.islice(sheet.iter_rows(values_only=True), 2 * MOST_QUESTIONS))
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(f"Cannot read {path} ({error}). Save it as .xlsx or CSV.") from None
    return _column(rows)


def _column(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    """The column that is headed as questions, or else the one with most question marks."""
    columns = [
        [cell.strip() for cell in column if isinstance(cell, str) and cell.strip()]
        for column in itertools.zip_longest(*rows)
    ]
    for cells in columns:
        for place, cell in enumerate(cells[:3]):  # a title may stand above the header
            if _COLUMN.fullmatch(fold(cell)):
                return iter(cells[place + 1 :])
    cells = max(columns, key=lambda c: (_marked(c), len("".join(c))), default=[])
    has_header = _marked(cells[1:]) == len(cells) - 1 > 0 and not _marked(cells[:1])
    return iter(cells[has_header:])


def _marked(cells: Iterable[str | None]) -> int:
    return sum(cell.endswith(QUESTION_MARKS) for cell in cells if cell)


def _json(path: Path) -> Iterator[str]:
    try:
        content = orjson.loads(read_text(path))
    except orjson.JSONDecodeError:
        return _json_lines(path)
    if isinstance(content, dict):
        content = _field(content)
    items = content if isinstance(content, list) else [content]
    return (_question(item, f"{path}, item {n}") for n, item in enumerate(items, start=1))


def _json_lines(path: Path) -> Iterator[str]:
    for line, row in read_rows(path):
        if isinstance(row, InputError):
            raise row
        yield _question(row, f"{path}, line {line}")


def _question(item: Any, place: str) -> str:
    text = _field(item) if isinstance(item, dict) else item
    if not isinstance(text, str):
        raise InputError(f'{place} has no "question". Add one.')
    return text


def _field(row: Mapping[str, Any]) -> Any:
    return next((value for name, value in row.items() if _COLUMN.fullmatch(fold(name))), None)


_READERS = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".xlsx": _workbook,
    ".json": _json,
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
}
