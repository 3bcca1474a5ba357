"""Parquet, a batch of rows at a time."""

from __future__ import annotations

import datetime
import math
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.formats.json import read_objects
from tts_rag.ingest.options import ReadOptions

_BATCH = 256


def read_parquet(file: File, options: ReadOptions) -> Iterator[Reading]:
    with file.path.open("rb") as content:
        table = pq.ParquetFile(content, buffer_size=2**20, pre_buffer=False)
        for number in range(table.num_row_groups):
            group = table.metadata.row_group(number)
            if group.total_byte_size > max(group.num_rows, 1) * limits.LONGEST_ROW * 4:
                raise InputError(f"its rows are {limits.too_long()}")
        columns = [field.name for field in table.schema_arrow if _is_readable(field)]
        batches = table.iter_batches(_BATCH, columns=columns, use_threads=False)
        rows = (_plain(row) for batch in batches for row in batch.to_pylist())
        yield from read_objects(file, enumerate(rows, start=1), "row", options)


def _is_readable(field: pa.Field) -> bool:
    """Stored vectors and pandas's own row numbers are neither text nor details of it."""
    item = getattr(field.type, "value_type", None)
    is_vector = item is not None and field.type.num_fields and pa.types.is_floating(item)
    return not is_vector and not field.name.startswith("__index_level_")


def _plain(value: Any) -> Any:
    """Return the value as JSON would hold it."""
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        try:
            return value.decode()  # older writers do not mark strings
        except UnicodeDecodeError:
            return None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return value if isinstance(value, str | int | None) else str(value)
