"""Business data as one source, so that its rows share a vote."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence

from tts_rag.ingest import limits
from tts_rag.ingest.documents import VALID_FROM, Document, File, Reading, Skipped
from tts_rag.ingest.draft import Draft, Properties, whole_document
from tts_rag.ingest.tables import Entry
from tts_rag.records import Source

_PART = 200_000  # characters that are held at a time
_LONGEST_TITLE = 100
_MOST_NOTES = 50


class TableSource:
    """A long table comes in parts, which have the first one's origin and details."""

    def __init__(self, file: File, properties: Properties = Properties()) -> None:  # noqa: B008
        self._file, self._properties = file, properties
        self._draft = Draft()
        self._sheet = ""
        self._title: str | None = None
        self._notes: list[str] = []  # the lines that may state the table's date, unlike its rows
        self._since: set[str] = set()  # a "valid from" that all rows share is the table's
        self._first: Source | None = None
        self._parts = 1

    def start_sheet(self, name: str) -> None:
        self._sheet = name
        self._draft.place(f"sheet {name}")
        self._draft.heading(name, 1)

    def add(self, entries: Iterable[Entry], unit: str = "row") -> Iterator[Reading]:
        headers: Sequence[str] = ()
        since = None
        for entry, following in itertools.pairwise(itertools.chain(entries, [None])):
            assert entry is not None
            line, number = entry.line, entry.row.number
            if len(line) > limits.LONGEST_ROW:
                yield Skipped(str(self._file.path), f"{unit} {number}: {limits.too_long()}")
                continue
            if self._draft.length > _PART:
                yield from self.finish()
                self._draft.heading(self._sheet, 1)
            sheet = f"sheet {self._sheet}, " if self._sheet else ""
            self._draft.place(f"{sheet}{unit} {number}")
            if not entry.headers and len(self._notes) < _MOST_NOTES:
                self._notes.append(line)
            if entry.headers is not headers:
                headers = entry.headers
                since = next((n for n, h in enumerate(headers) if h.lower() in VALID_FROM), None)
            if since is not None and len(self._since) < 2:
                self._since.update(filter(None, entry.row.cells[since : since + 1]))
            if self._is_title(entry, following):
                self._title = self._title or (line if number <= 3 else None)
                self._draft.heading(line, 2)
            else:
                self._draft.paragraph(line)

    def finish(self) -> Iterator[Reading]:
        draft, self._draft = self._draft, Draft()
        if self._first is None:
            shared = [f"Valid from: {day}" for day in self._since if len(self._since) == 1]
            notes = "\n".join([*shared, *self._notes])
            for reading in whole_document(
                self._file, draft.text, draft.layout, self._title, self._properties, dated_by=notes
            ):
                self._first = reading.source if isinstance(reading, Document) else None
                yield reading
        elif draft.length:
            self._parts += 1
            name = f"{self._file.name}#part-{self._parts}"
            part = dataclasses.replace(self._first, id=name, text=draft.text)
            yield Document(part, str(self._file.path), layout=draft.layout)

    def _is_title(self, entry: Entry, following: Entry | None) -> bool:
        line = entry.line
        if entry.headers or len(entry.row.filled) > 1 or following is None:
            return False
        leads = bool(following.headers) or (self._title is None and entry.row.number <= 3)
        plain = len(line) <= _LONGEST_TITLE and not line.endswith((".", "。")) and ": " not in line
        return leads and plain
