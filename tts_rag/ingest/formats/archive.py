"""Zip archives, such as the exports of Notion and Confluence."""

from __future__ import annotations

import functools
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import IO

from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Member, Skipped
from tts_rag.ingest.options import ReadOptions

_NOTION_ID = re.compile(r" [0-9a-f]{32}(?:_all)?(?=/|\.\w+$)")
_LOCKED, _UTF8 = 0x1, 0x800  # a member's flags
_PAGE_PARTS = re.compile(r"(?:^|/)(?:styles/[^/]+\.css|images/icons/.*)$")  # Confluence's own


def read_zip(file: File, _: ReadOptions) -> Iterator[Member | Skipped]:
    with zipfile.ZipFile(file.path) as archive:
        parts = [part for part in archive.infolist() if not part.is_dir()]
        unpacked = sum(part.file_size for part in parts)
        limits.require_unpacked(unpacked, file.path.stat().st_size, len(parts))
        names = {part.filename for part in parts}
        if "exportDescriptor.properties" in names:
            yield Skipped(str(file.path), "a Confluence XML export. Export the space as HTML.")
            return
        # Notion writes a database twice: as it was filtered, and with all its rows.
        parts = [part for part in parts if not _is_partial(part, names)]
        namesakes = Counter(_NOTION_ID.sub("", _name(part)) for part in parts)
        for part in sorted(parts, key=lambda part: part.filename):
            if not _PAGE_PARTS.search(name := _name(part)):
                short = _NOTION_ID.sub("", name)
                opener = functools.partial(_open, archive, part)
                yield Member(short if namesakes[short] == 1 else name, part.file_size, opener)


def _is_partial(part: zipfile.ZipInfo, names: set[str]) -> bool:
    whole = f"{part.filename.removesuffix('.csv')}_all.csv"
    return whole in names and _NOTION_ID.search(part.filename) is not None


def _name(part: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so."""
    if part.flag_bits & _UTF8:
        return part.filename
    try:
        return part.filename.encode("cp437").decode()
    except UnicodeError:
        return part.filename


def _open(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> IO[bytes]:
    if part.flag_bits & _LOCKED:
        raise limits.locked()
    return archive.open(part)
