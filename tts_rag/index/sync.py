"""The catalog of a new generation: what was given, and what the old one held from elsewhere."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tts_rag.encoding.encoder import Encoder
from tts_rag.encoding.progress import Progress
from tts_rag.errors import InputError
from tts_rag.index.catalog import Catalog, PassageRow, SourceRow
from tts_rag.index.folder import is_index
from tts_rag.ingest.documents import Document, Doubt, Skipped
from tts_rag.ingest.files import read_root
from tts_rag.ingest.passages import split_passages
from tts_rag.records import Source
from tts_rag.text.languages import base_language, detect_language


class Synchroniser:
    def __init__(self, new: Catalog, old: Catalog | None, encoder: Encoder, resplit: bool) -> None:
        self.changes: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        self.warnings: list[str] = []
        self._new, self._old, self._encoder, self._resplit = new, old, encoder, resplit
        self._places: dict[str, str] = {}

    def run(self, roots: Sequence[Path], sources: Sequence[Source], progress: Progress) -> None:
        advance = progress.stage("Reading", None if roots else len(sources))
        for root in roots:
            for reading in read_root(root, leave_out=is_index):
                if isinstance(reading, Skipped):
                    self.skipped.append(reading)
                elif isinstance(reading, Doubt):
                    self.warnings.append(reading.message)
                else:
                    self._add(reading, str(root))
                    advance(1)
        for source in sources:
            self._add(Document(source, "a Source object"), None)
            advance(1)
        self._carry_over(roots)
        self._new.commit()

    def _add(self, document: Document, root: str | None) -> None:
        source = document.source
        if source.id in self._places:
            raise _collision(source.id, self._places[source.id], document.place)
        self._places[source.id] = document.place
        try:
            row = SourceRow.of(source, root, document.location)
        except TypeError:
            raise InputError(f"Source {source.id!r} is not valid Unicode. Correct it.") from None
        before = self._old.source(source.id) if self._old else None
        if self._old and before and before.digest == row.digest and not self._resplit:
            passages = self._old.passages_of(source.id)
        else:
            passages = self._split(document)
        if not passages:
            self.skipped.append(Skipped(source.id, "empty"))
            return
        self._new.add(row, passages)
        same = before is not None and before._replace(root=root) == row
        self.changes["unchanged" if same else "changed" if before else "added"] += 1

    def _split(self, document: Document) -> list[PassageRow]:
        source = document.source
        given = base_language(source.language or "")
        likely = [given or detect_language(source.text)]
        return [
            PassageRow(
                p.text,
                document.location or p.location,
                given or detect_language(p.text, likely),
                json.dumps(p.headings) if p.headings else None,
            )
            for p in split_passages(source, self._encoder)
        ]

    def _carry_over(self, roots: Sequence[Path]) -> None:
        if self._old is None:
            return
        replaced: dict[str | None, bool] = {None: False}
        for row in self._old.sources():
            if row.root not in replaced:
                replaced[row.root] = self._is_replaced(self._old, Path(row.root or ""), roots)
            newer = self._new.source(row.id)
            if replaced[row.root] or (row.root is None and row.id in self._places):
                if newer and row.root is None and newer.root is not None:
                    raise _collision(row.id, "a Source object in the index", self._places[row.id])
                self.changes["removed"] += newer is None
            elif row.id in self._places:
                raise _collision(row.id, f"{row.root}, indexed before,", self._places[row.id])
            else:
                self._new.add(row, self._old.passages_of(row.id))
                self.changes["unchanged"] += 1

    def _is_replaced(self, old: Catalog, earlier: Path, roots: Sequence[Path]) -> bool:
        """Whether the roots cover one that was indexed before."""
        if any(earlier.resolve().is_relative_to(root.resolve()) for root in roots):
            return True
        self.warnings += [
            f"{root} is inside {earlier}, so its text may be in the index twice. "
            f"Index {earlier} again to update it and remove the double."
            for root in roots
            if root.resolve().is_relative_to(earlier.resolve())
        ]
        if earlier.exists() or all(earlier.name != root.name for root in roots):
            return False
        # Gone, and a namesake has its files: it has moved. Else it may only be unmounted.
        held = old.query("SELECT id FROM sources WHERE root = ?", str(earlier))
        return any(source_id in self._places for (source_id,) in held)


def _collision(source_id: str, first: str, second: str) -> InputError:
    return InputError(
        f"Two sources have the id {source_id!r}: {first} and {second}. "
        "Give each its own id, or rename one file or folder."
    )
