"""How large and how deep a file may be. docs/files.md states these limits."""

from __future__ import annotations

from tts_rag.errors import InputError

MEGABYTE = 1_000_000
LARGEST_TEXT = 100 * MEGABYTE  # a file that is read whole
LARGEST_ROWS = 100_000 * MEGABYTE  # a file of rows, which streams
LARGEST_DOCUMENT = 1000 * MEGABYTE  # PDF and Office files, which are mostly pictures
LARGEST_UNPACKED = 2000 * MEGABYTE
LARGEST_MARKUP = 200 * MEGABYTE  # the XML of a document that is read whole
LONGEST_ROW = 10_000_000  # characters
DEEPEST_DATA = 100  # levels of JSON, and of folders
DEEPEST_MARKUP = 1000  # levels of HTML
MOST_COLUMNS = 20_000
MOST_PAGES = 20_000
MOST_MEMBERS = 100_000
DEEPEST_PACKING = 5  # levels of archives and attachments
_HARMLESS = 20 * MEGABYTE
_TIGHTEST_PACKING = 200  # real XML shrinks to a fiftieth at best


class UnpackingError(InputError):
    """It ends the reading of the outermost file."""


def require_size(size: int, limit: int, fault: str = "too large") -> None:
    if size > limit:
        raise InputError(_over(size, limit, fault))


def require_unpacked(size: int, packed: int, members: int) -> None:
    if size > (limit := min(LARGEST_UNPACKED, _HARMLESS + packed * _TIGHTEST_PACKING)):
        raise UnpackingError(_over(size, limit, "too large unpacked"))
    if members > MOST_MEMBERS:
        raise UnpackingError(f"too many files in it: over the limit of {MOST_MEMBERS:,}. Split it.")


def require_pages(count: int) -> None:
    if count > MOST_PAGES:
        raise InputError(f"too long: over the limit of {MOST_PAGES:,} pages. Split it.")


def locked() -> InputError:
    return InputError("password-protected. Save a copy without the password.")


def too_long() -> str:
    return f"too long: over the limit of {LONGEST_ROW:,} characters a row. Split it."


def too_deep(limit: int) -> InputError:
    return InputError(f"nested too deeply: over the limit of {limit:,} levels. Flatten it.")


def _over(size: int, limit: int, fault: str) -> str:
    sizes = f"{size / MEGABYTE:,.0f} MB, over the limit of {limit // MEGABYTE:,} MB"
    return f"{fault}: {sizes}. Split it."
