"""From documents to sources that are ready for the catalog. Any process may do this."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator

from tts_rag.encoding.encoder import Encoder
from tts_rag.errors import ModelError, StorageError
from tts_rag.index import terms
from tts_rag.index.entries import Entry, encode
from tts_rag.index.lexical import hash_terms
from tts_rag.index.rows import PassageRow, Prepared, SourceRow, read_headings
from tts_rag.index.subwords import pack_subwords
from tts_rag.ingest import passages
from tts_rag.ingest.documents import Document, File, Reading, Skipped
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.reading import read_file
from tts_rag.records import Passage
from tts_rag.text.languages import base_language, detect_language

_BATCH_CHARACTERS = 100_000
_BATCH_ROWS = 256
_LONGEST_NAME = 300  # characters of a title or heading

Earlier = Callable[[str], Prepared | None]  # by source id: work that may not need doing again


def recipe(encoder: Encoder) -> str:
    """Name all that a source's passages depend on, besides the source and the tokenizer."""
    return f"{passages.METHOD} {passages.passage_limit(encoder)} {terms.METHOD}"


def prepare_file(
    file: File, options: ReadOptions, encoder: Encoder, earlier: Earlier = lambda _: None
) -> Iterator[bytes]:
    """Yield the file's encoded entries. What goes wrong with it is one of them."""
    path = str(file.path)
    try:
        yield from map(encode, prepare(read_file(file, options), encoder, earlier, path))
    except (sqlite3.Error, OSError, StorageError, ModelError):  # no fault of the file's
        raise
    except Exception as error:  # odd text can trip any of the libraries that split it
        reason = f"cannot be split into passages ({repr(error)[:120]}). Save it as another type."
        yield encode(Skipped(path, reason, failed=True))


def prepare(
    readings: Iterable[Reading], encoder: Encoder, earlier: Earlier, path: str | None = None
) -> Iterator[Entry]:
    """Yield one entry for each reading, in order."""
    batch: list[Reading] = []
    characters = 0
    for reading in readings:
        batch.append(reading)
        characters += len(reading.source.text) if isinstance(reading, Document) else 0
        if characters >= _BATCH_CHARACTERS or len(batch) >= _BATCH_ROWS:
            yield from _prepare_batch(batch, encoder, earlier, path)
            batch, characters = [], 0
    yield from _prepare_batch(batch, encoder, earlier, path)


def refreshed(prepared: Prepared, encoder: Encoder) -> Prepared:
    """Bring the terms of a source that is not read again up to this release's."""
    source = prepared.source
    if (source.recipe or "").endswith(f" {terms.METHOD}"):
        return prepared
    rows = _analysed(source.title, prepared.passages, None, encoder)
    return prepared._replace(source=source._replace(recipe=f"? {terms.METHOD}"), passages=rows)


def _prepare_batch(
    batch: list[Reading], encoder: Encoder, earlier: Earlier, path: str | None
) -> list[Entry]:
    entries: list[Entry] = []
    unsplit: list[tuple[Document, Prepared, Prepared | None]] = []
    method = recipe(encoder)
    for reading in batch:
        if not isinstance(reading, Document):
            entries.append(reading)
            continue
        try:
            row = SourceRow.of(reading, method)
        except TypeError:
            name = ascii(reading.source.id)
            entries.append(Skipped(path or name, f"{name} is not valid Unicode. Correct it."))
            continue
        entries.append(entry := Prepared(row, [], reading.place))
        before = earlier(row.id)
        if before and (before.source.recipe, before.source.title) != (method, row.title):
            before = None
        if before and before.source.digest == row.digest:
            entry.passages.extend(before.passages)
        else:
            unsplit.append((reading, entry, before))
    split = passages.split_documents([item[0] for item in unsplit], encoder) if unsplit else []
    for (document, entry, before), found in zip(unsplit, split, strict=True):
        rows = list(_with_languages(document, found))
        entry.passages.extend(_analysed(entry.source.title, rows, before, encoder))
    return entries


def _with_languages(document: Document, found: list[Passage]) -> Iterator[PassageRow]:
    source = document.source
    given = base_language(source.language or "")
    likely = given or detect_language(source.text)
    for passage in found:
        settled = given or len(found) == 1
        language = likely if settled else detect_language(passage.text, [likely])
        headings = json.dumps(passage.headings) if passage.headings else None
        yield PassageRow(passage.text, passage.location, language, headings, None, None)


def _analysed(
    title: str | None, rows: list[PassageRow], before: Prepared | None, encoder: Encoder
) -> list[PassageRow]:
    """Fill in terms and subwords. A changed document still has most of its passages."""

    def key(row: PassageRow) -> tuple[str, str, str | None]:
        return row.text, row.language, row.headings

    known = {key(row): (row.terms, row.subwords) for row in (before.passages if before else ())}
    new = [row for row in rows if key(row) not in known]
    for start in range(0, len(new), _BATCH_ROWS):
        batch = new[start : start + _BATCH_ROWS]
        texts = [_in_context(title, row) for row in batch]
        for row, text, ids in zip(batch, texts, encoder.vocabulary.subwords(texts), strict=True):
            known[key(row)] = (
                hash_terms(terms.passage_terms(text, row.language)),
                pack_subwords(ids),
            )
    return [PassageRow(*row[:4], *known[key(row)]) for row in rows]


def _in_context(title: str | None, row: PassageRow) -> str:
    """A later passage often leaves out the subject that its title and headings name."""
    names = dict.fromkeys([title, *read_headings(row.headings)])
    missing = [name[:_LONGEST_NAME] for name in names if name and name not in row.text]
    return "\n".join([*missing, row.text])
