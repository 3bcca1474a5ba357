"""What Word, PowerPoint and Excel files share: a zip of XML, and its properties."""

from __future__ import annotations

import datetime
import zipfile
from pathlib import Path
from typing import Any

from lxml import etree

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.draft import Properties

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # encrypted files, and those before 2007
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_HARMLESS = 20 * limits.MEGABYTE
_TIGHTEST_PACKING = 200  # real XML shrinks to a fiftieth at best
_LARGEST_PROPERTIES = limits.MEGABYTE
# Stamped on every file that python-docx and python-pptx write.
_TEMPLATE_DAYS = ("2013-12-23", "2013-01-27")


def checked_properties(path: Path, largest_markup: int) -> Properties:
    """Refuse a file that is locked or unpacks too large. Return its title and date."""
    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            if any(_ENCRYPTED in chunk for chunk in iter(lambda: file.read(2**24), b"")):
                raise InputError("password-protected. Save a copy without the password.")
            raise InputError(f"in the Office 97-2003 format. Save it as {path.suffix.lower()}.")
    with zipfile.ZipFile(path) as package:
        parts = package.infolist()
        markup = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
        unpacked = sum(part.file_size for part in parts)
        limit = min(limits.LARGEST_UNPACKED, _HARMLESS + path.stat().st_size * _TIGHTEST_PACKING)
        for size, most in ((unpacked, limit), (markup, largest_markup)):
            if size > most:
                raise InputError(
                    f"too large unpacked: {size // limits.MEGABYTE:,} MB, over its limit of "
                    f"{most // limits.MEGABYTE:,} MB. Split it."
                )
        for part in parts:
            if part.filename == "docProps/core.xml" and part.file_size < _LARGEST_PROPERTIES:
                return _properties(parse(package.read(part)), path.suffix.lower())
    return Properties()


def parse(content: bytes) -> Any:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))


def _properties(core: Any, suffix: str) -> Properties:
    fields = {etree.QName(node).localname: node.text or "" for node in core.iterchildren("{*}*")}
    created, saved = (_day(fields.get(name, "")) for name in ("created", "modified"))
    if suffix.startswith(".xls") and not fields.get("lastModifiedBy"):
        # A program wrote it, and stamped the time of the export.
        return Properties(fields.get("title"), created if created != saved else None)
    # A new version is mostly a copy of the last one, and keeps its day of creation.
    return Properties(fields.get("title"), saved or created)


def _day(stamp: str) -> str | None:
    try:
        day = datetime.date.fromisoformat(stamp.strip()[:10])
    except ValueError:
        return None
    return None if day.year < 1990 or day.isoformat() in _TEMPLATE_DAYS else day.isoformat()
