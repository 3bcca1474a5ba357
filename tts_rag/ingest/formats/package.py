"""What Office, OpenDocument and EPUB files share: a zip of XML, and its properties."""

from __future__ import annotations

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.draft import Properties

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # encrypted files, and those before 2007
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_STRICT = re.compile(rb"purl\.oclc\.org/ooxml/(\w+)/")
_ROOT = re.compile(rb"<(?:[\w.-]+:)?([A-Za-z][\w.-]*)[\s/>]")
# Stamped on every file that python-docx and python-pptx write.
_TEMPLATE_DAYS = ("2013-12-23", "2013-01-27")


class Package:
    """A file's XML parts, to be edited before a library converts them. Pictures are left out."""

    def __init__(self, path: Path) -> None:
        with opened(path, limits.LARGEST_MARKUP) as archive:
            self.properties = properties(archive, path)
            self._parts = {
                name: transitional(archive.read(name)) if _is_markup(name) else b""
                for name in archive.namelist()
            }
        if b"encryption-data" in self._parts.get("META-INF/manifest.xml", b""):
            raise limits.locked()

    def read(self, *roots: str) -> Iterator[Any]:
        """Yield the parts whose root element has one of these names."""
        return (parse(self._parts[name]) for name in self._named(roots))

    def edit(self, *roots: str) -> Iterator[Any]:
        """As `read`, and keep the changes."""
        for name in self._named(roots):
            yield (part := parse(self._parts[name]))
            self._parts[name] = etree.tostring(part, encoding="utf-8")

    def to_bytes(self) -> bytes:
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, part in self._parts.items():
                archive.writestr(name, part)
        return content.getvalue()

    def _named(self, roots: tuple[str, ...]) -> list[str]:
        found = ((name, _ROOT.search(part)) for name, part in self._parts.items())
        return [name for name, root in found if root and root[1].decode() in roots]


def opened(path: Path, largest_markup: int) -> zipfile.ZipFile:
    """Refuse a file that is locked or unpacks too large."""
    with path.open("rb") as file:
        if file.read(len(_COMPOUND_FILE)) == _COMPOUND_FILE:
            if any(_ENCRYPTED in chunk for chunk in iter(lambda: file.read(2**24), b"")):
                raise limits.locked()
            raise InputError(f"in the Office 97-2003 format. Save it as {path.suffix.lower()}.")
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
    limits.require_unpacked(sum(p.file_size for p in parts), path.stat().st_size, len(parts))
    markup = sum(part.file_size for part in parts if _is_markup(part.filename))
    limits.require_size(markup, largest_markup, "too large unpacked")
    return zipfile.ZipFile(path)


def transitional(part: bytes) -> bytes:
    """Strict Open XML differs from the usual kind in its namespaces, which libraries look for."""
    if part.startswith((b"\xff\xfe", b"\xfe\xff")):
        part = etree.tostring(parse(part), encoding="utf-8")
    return _STRICT.sub(rb"schemas.openxmlformats.org/\1/2006/", part)


def parse(content: bytes) -> Any:
    return etree.fromstring(content, etree.XMLParser(resolve_entities=False, no_network=True))


def remove(element: Any, instead: str = "") -> None:
    """Take an element out, and keep the text that follows it."""
    if (parent := element.getparent()) is None:
        return
    if text := instead + (element.tail or ""):
        if (before := element.getprevious()) is None:
            parent.text = (parent.text or "") + text
        else:
            before.tail = (before.tail or "") + text
    parent.remove(element)


def properties(archive: zipfile.ZipFile, path: Path) -> Properties:
    name = next((n for n in ("docProps/core.xml", "meta.xml") if n in archive.NameToInfo), None)
    if name is None or archive.getinfo(name).file_size > limits.MEGABYTE:
        return Properties()
    try:
        nodes = parse(archive.read(name)).iter("{*}*")
    except etree.XMLSyntaxError:  # encrypted, as the rest will show
        return Properties()
    fields = {etree.QName(node).localname: node.text or "" for node in nodes}
    created = day(fields.get("created") or fields.get("creation-date", ""))
    saved = day(fields.get("modified") or fields.get("date", ""))
    if path.suffix.lower().startswith(".xls") and not fields.get("lastModifiedBy"):
        # A program wrote it, and stamped the time of the export.
        return Properties(fields.get("title"), created if created != saved else None)
    # A new version is mostly a copy of the last one, and keeps its day of creation.
    return Properties(fields.get("title"), saved or created)


def day(stamp: str) -> str | None:
    try:
        found = datetime.date.fromisoformat(stamp.strip()[:10])
    except ValueError:
        return None
    return None if found.year < 1990 or found.isoformat() in _TEMPLATE_DAYS else found.isoformat()


def _is_markup(name: str) -> bool:
    return name.lower().endswith((".xml", ".rels", "html", ".htm", "mimetype"))
