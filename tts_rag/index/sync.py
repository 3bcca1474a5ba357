"""The catalog of a new generation: what was given, and what the old one held from elsewhere."""

from __future__ import annotations

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from tts_rag.encoding.encoder import Encoder
from tts_rag.errors import InputError
from tts_rag.index.catalog import Catalog
from tts_rag.index.entries import Entry, Note, decode, encode
from tts_rag.index.preparing import refreshed
from tts_rag.index.rows import FileRow, Prepared, SourceRow
from tts_rag.index.scanning import Scanned
from tts_rag.index.worklog import WorkLog
from tts_rag.ingest.documents import Doubt, Skipped
from tts_rag.ingest.files import lists

OBJECT = "a Source object"


class Synchroniser:
    """Call `add_object` and `add_root` for what was given, and then `finish`."""

    def __init__(self, new: Catalog, old: Catalog | None, log: WorkLog, encoder: Encoder) -> None:
        self.changes: Counter[str] = Counter()
        self.skipped: list[Skipped] = []
        self.warnings: list[str] = []
        self.altered = old is None  # whether the new catalog is worth publishing
        self._new, self._old, self._log, self._encoder = new, old, log, encoder
        self._roots: dict[Path, Path] = {}  # where each really is
        self._empty: dict[str, str] = {}  # the places of sources that were given without text
        self._failed: dict[str, tuple[str, str]] = {}  # root and path, by a file's or folder's name
        self._renamed: dict[str | None, list[str]] = {}  # by file, the ids that were taken
        self._replaced: dict[str | None, bool] = {None: False}

    def add_object(self, entry: Entry) -> None:
        if not isinstance(entry, Prepared):
            raise InputError(f"Source {entry.reason if isinstance(entry, Skipped) else entry}")
        if self._add(entry):
            self._log.store(entry.source.id.encode(), [encode(entry)])

    def add_root(self, root: Path, found: Iterable[Scanned | Note]) -> None:
        self._roots[root] = root.resolve()
        item = None
        for item in found:
            if not isinstance(item, Scanned):
                self._note(root, item)
            elif self._old and item.unchanged:
                for row in self._old.sources(item.row):
                    self._add(self._old.prepared(row))
                for line in item.row.notes.splitlines():
                    self._note(root, decode(line))
                self._new.add_file(item.row)
            else:
                self._add_file(root, item.row)
        if item is None and self._old:
            self._warn_if_emptied(self._old, root)

    def finish(self, deleted: Collection[str] = ()) -> None:
        if self._old:
            incomplete = self._carry_over(self._old, deleted)
            for file in self._old.files():
                if not self._is_replaced(self._old, file.root) and file[:2] not in incomplete:
                    self._new.add_file(file)
            self.altered |= _digest_of_files(self._old) != _digest_of_files(self._new)
        self.warnings += [self._renaming(file).message for file in list(self._renamed)]
        self._new.commit()

    def _warn_if_emptied(self, old: Catalog, root: Path) -> None:
        if old.query("SELECT 1 FROM sources WHERE root = ? LIMIT 1", str(root)):
            self.warnings.append(
                f"{root} holds no documents now, so its sources were removed. "
                "If it is a drive that is not mounted, mount it and index it again."
            )

    def _add_file(self, root: Path, file: FileRow) -> None:
        notes: list[Note] = []
        for entry in self._log.entries(file.key):
            if not isinstance(entry, Prepared):
                notes.append(entry)
            elif entry.passages:
                source = entry.source._replace(root=file.root, file=file.name)
                self._add(entry._replace(source=source))
            else:
                notes.append(Skipped(entry.place, "empty"))
        if file.name in self._renamed:
            notes.append(self._renaming(file.name))
        for note in notes:
            self._note(root, note)
        if any(isinstance(note, Skipped) and note.failed for note in notes):
            self._log.read_again(file.key)  # the cause may pass while the file stays the same
        else:
            self._new.add_file(file._replace(notes=b"\n".join(map(encode, notes))))

    def _add(self, entry: Prepared) -> bool:
        """Return whether the source differs from the old catalog's in any way."""
        row = entry.source
        if (first := self._place_of(row.id)) is not None:
            entry = entry._replace(source=(row := self._make_way(row, first, entry.place)))
        if not entry.passages:
            self._empty[row.id] = entry.place
            self.skipped.append(Skipped(row.id, "empty"))
            return False
        self._new.add(entry)
        before = self._old.source(row.id) if self._old else None
        same = before is not None and before.says_the_same(row)
        self.changes["unchanged" if same else "changed" if before else "added"] += 1
        self.altered |= before != row
        return before != row

    def _make_way(self, row: SourceRow, first: str, second: str) -> SourceRow:
        """Rename the row of two sources with one id, or the newer row. Return `row` as it ends."""
        holder = self._new.source(row.id)
        before = self._old.source(row.id) if self._old else None
        had_it = holder and before and _home(before) == _home(row) != _home(holder)
        if holder and holder.is_row and (had_it or not row.is_row):
            self._new.rename(holder.id, self._under_its_file(holder))
            return row
        if row.is_row:
            return self._under_its_file(row)
        raise _collision(row.id, first, second)

    def _under_its_file(self, row: SourceRow) -> SourceRow:
        taken = self._renamed.setdefault(row.file, [])
        taken.append(row.id)
        name = f"{row.file}#{row.id.removeprefix(f'{row.file}#')}"
        while self._place_of(name) is not None:
            name = f"{name}-{len(taken)}"
        return row._replace(id=name, origin=name if row.origin == row.id else row.origin)

    def _renaming(self, file: str | None) -> Doubt:
        taken = self._renamed.pop(file)
        return Doubt(
            f"{file}: other sources have the ids of {len(taken):,} of its rows, such as "
            f"{taken[0]!r}. These rows' ids now start with {file}#."
        )

    def _note(self, root: Path, note: Entry) -> None:
        if isinstance(note, Doubt):
            self.warnings.append(note.message)
        elif isinstance(note, Skipped):
            self.skipped.append(note)
            if note.failed and Path(note.path).is_relative_to(root):
                name = Path(note.path).relative_to(root.parent).as_posix()
                self._failed[unicodedata.normalize("NFC", name)] = str(root), note.path

    def _place_of(self, source_id: str) -> str | None:
        return self._empty.get(source_id) or self._new.place_of(source_id)

    def _carry_over(self, old: Catalog, deleted: Collection[str]) -> set[tuple[object, object]]:
        """Return the root and name of each file that has lost sources, and must be read again."""
        incomplete: set[tuple[object, object]] = set()
        kept: Counter[str] = Counter()
        for row in old.sources():
            replaced = self._is_replaced(old, row.root)
            if replaced and (failure := self._failure_over(row)) and not self._is_renewed(row):
                self._keep(old, row, failure[0])
                kept[failure[1]] += 1
            elif (place := self._place_of(row.id)) is not None:
                if replaced or (row.root is None and place == OBJECT):
                    self.changes["removed"] += row.id in self._empty
                    continue
                first = f"{row.root}, indexed before," if row.root else f"{OBJECT} in the index"
                holder = self._new.source(row.id)
                if holder is None or not holder.is_row:
                    raise _collision(row.id, first, place)
                self._keep(old, row, row.root)
            elif row.id in deleted:
                incomplete.add((row.root, row.file))
                self.changes["removed"] += 1
            elif not replaced:
                self._keep(old, row, row.root)
            else:
                self.changes["removed"] += 1
        self.altered |= self.changes["removed"] > 0
        self.warnings += [
            f"{path} cannot be read now, so the index keeps its earlier text. "
            "Remove or exclude it to have that forgotten."
            for path in kept
        ]
        return incomplete

    def _keep(self, old: Catalog, row: SourceRow, root: str | None) -> None:
        entry = refreshed(old.prepared(row._replace(root=root)), self._encoder)
        if (first := self._place_of(row.id)) is not None:
            entry = entry._replace(source=self._make_way(entry.source, first, entry.place))
        self._new.add(entry)
        self.changes["unchanged"] += 1
        self.altered |= entry.source != row

    def _is_renewed(self, row: SourceRow) -> bool:
        """Whether its id now stands for its successor, as against a stranger in another file."""
        if holder := self._new.source(row.id):
            return row.file is None or holder.file in (None, row.file)
        return row.id in self._empty

    def _failure_over(self, row: SourceRow) -> tuple[str, str] | None:
        """Return the root and path of the unreadable folder, file or member that held a source."""
        if not self._failed:
            return None
        # Format 1 does not name a source's file, but most ids do.
        path = row.file if row.file and not row.id.startswith(f"{row.file}/") else row.id
        names = [path[: end.start()] for end in re.finditer(r"[/#]|\Z", path)]
        return next((self._failed[name] for name in names[::-1] if name in self._failed), None)

    def _is_replaced(self, old: Catalog, root: str | None) -> bool:
        """Whether the roots given cover one that was indexed before."""
        if root is not None and root not in self._replaced:
            self._replaced[root] = self._is_covered(Path(root)) or self._has_moved(old, Path(root))
        return self._replaced[root]

    def _is_covered(self, earlier: Path) -> bool:
        if earlier in self._roots:
            return True
        real = earlier.resolve()
        if any(lists(root, real) for root in self._roots.values()):
            return True
        self.warnings += [
            f"{root} is inside {earlier}, so its text may be in the index twice. "
            f"Index {earlier} again to update it and remove the double."
            for root, inner in self._roots.items()
            if lists(real, inner)
        ]
        return False

    def _has_moved(self, old: Catalog, earlier: Path) -> bool:
        """Gone, and a namesake has its files: it has moved. Else it may only be unmounted."""
        if all(earlier.name != root.name for root in self._roots) or earlier.exists():
            return False
        held = old.query("SELECT id FROM sources WHERE root = ?", str(earlier))
        return any(self._place_of(source_id) is not None for (source_id,) in held)


def _home(row: SourceRow) -> tuple[str | None, str | None]:
    return row.root, row.file


def _digest_of_files(catalog: Catalog) -> bytes:
    """Without their stamps: a file that was only touched is no reason for a new generation."""
    digest = hashlib.sha256()
    for file in catalog.files():
        digest.update(file.key)
    return digest.digest()


def _collision(source_id: str, first: str, second: str) -> InputError:
    return InputError(
        f"Two sources have the id {source_id!r}: {first} and {second}. "
        "Give each its own id, or rename or exclude one file or folder."
    )
