"""E-books: their chapters are web pages, read in the order of the book's spine."""

from __future__ import annotations

import posixpath
import urllib.parse
from collections.abc import Iterator

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading, Skipped
from tts_rag.ingest.draft import Draft, Properties, whole_document
from tts_rag.ingest.formats.html import write_page
from tts_rag.ingest.formats.package import day, opened, parse
from tts_rag.ingest.options import ReadOptions


def read_epub(file: File, options: ReadOptions) -> Iterator[Reading]:
    draft = Draft()
    with opened(file.path, limits.LARGEST_MARKUP) as book:
        names = set(book.namelist())
        index = parse(book.read("META-INF/container.xml")).find(".//{*}rootfile").get("full-path")
        package = parse(book.read(index))
        files = {
            item.get("id"): posixpath.normpath(
                posixpath.join(posixpath.dirname(index), urllib.parse.unquote(item.get("href")))
            )
            for item in package.iterfind("{*}manifest/{*}item")
        }
        chapters = [files[ref.get("idref")] for ref in package.iterfind("{*}spine/{*}itemref")]
        if "META-INF/encryption.xml" in names:  # which may list only fonts
            locked = parse(book.read("META-INF/encryption.xml")).iter("{*}CipherReference")
            if {urllib.parse.unquote(part.get("URI", "")) for part in locked} & set(chapters):
                raise InputError("copy-protected. Get a copy without DRM.")
        for number, chapter in enumerate(dict.fromkeys(chapters), start=1):
            if chapter not in names:
                yield Skipped(str(file.path), f"section {number}: {chapter} is missing.")
                continue
            draft.place(f"section {number}")
            content = book.read(chapter)
            wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))  # EPUB allows these two
            markup = content.decode("utf-16" if wide else "utf-8-sig", "replace")
            write_page(markup, draft, options.hidden_text, xhtml=True)
    title, date = (package.findtext(f"{{*}}metadata/{{*}}{name}") for name in ("title", "date"))
    properties = Properties(title, day(date or ""))
    yield from whole_document(file, draft.text, draft.layout, draft.title, properties)
