"""How large and how deep a file may be. docs/files.md states these limits."""

from __future__ import annotations

from pathlib import Path

from tts_rag.errors import InputError

MEGABYTE = 1_000_000
LARGEST_TEXT = 100 * MEGABYTE  # a file that is read whole
LARGEST_ROWS = 100_000 * MEGABYTE  # a file of rows, which streams
LARGEST_DOCUMENT = 1000 * MEGABYTE  # PDF and Office files, which are mostly pictures
LARGEST_UNPACKED = 2000 * MEGABYTE
LONGEST_ROW = 10_000_000  # characters
DEEPEST_DATA = 100  # levels of JSON, and of folders
DEEPEST_MARKUP = 1000  # levels of HTML
MOST_COLUMNS = 20_000
MOST_PAGES = 20_000


def require_size(path: Path, limit: int) -> None:
    if (size := path.stat().st_size) > limit:
        raise InputError(
            f"too large: {size / MEGABYTE:,.0f} MB, over the limit of {limit // MEGABYTE:,} MB. "
            "Split it."
        )


def too_long() -> str:
    return f"too long: over the limit of {LONGEST_ROW:,} characters a row. Split it."


def too_deep(limit: int) -> InputError:
    return InputError(f"nested too deeply: over the limit of {limit:,} levels. Flatten it.")
