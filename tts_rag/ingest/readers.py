"""One reader for each type of file. `name` is the file's source id."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from tts_rag.errors import InputError
from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import Doubt, Reading, Skipped, describe, take
from tts_rag.ingest.jsonl import read_rows
from tts_rag.ingest.passages import headings

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+):[ \t]*(.*)$", re.MULTILINE)
_UNDERLINED_TITLE = re.compile(r"\s*(\S[^\n]*)\n={3,}[ \t]*$", re.MULTILINE)
_TEXT_FIELDS = ("text", "content", "contents", "page_content", "body", "passage")


def read_plain(path: Path, name: str) -> Iterator[Reading]:
    if (text := read_text(path)).strip():
        yield from describe(name, text, {}, str(path))


def read_markdown(path: Path, name: str) -> Iterator[Reading]:
    text = read_text(path)
    fields: dict[str, Any] = {}
    if (block := _FRONT_MATTER.match(text)) and _FIELD.search(block[1]):
        fields = _yaml_fields(block[1])
        if not fields:
            fields = {key: value.strip("\"' ") for key, value in _FIELD.findall(block[1])}
            yield Doubt(f"{path}: the front matter is not YAML and was read line by line.")
        # Blank lines take its place, so that line numbers stay the file's.
        text = "\n" * block[0].count("\n") + text[block.end() :]
    if text.strip():
        title = take(fields, ("title",)) or _first_heading(text)
        yield from describe(name, text, {**fields, "title": title}, str(path))


def read_records(path: Path, name: str) -> Iterator[Reading]:
    for line, row in read_rows(path):
        place = f"{path}, line {line}"
        if isinstance(row, InputError):
            yield Skipped(str(path), str(row).removeprefix(f"{path}, "))
            continue
        text, own_id = take(row, _TEXT_FIELDS), take(row, ("id", "_id"))
        if not isinstance(text, str) or not text.strip():
            yield Skipped(str(path), f'line {line}: no text. Give the row a "text" string.')
        elif not isinstance(own_id, str | int | float | None):
            yield Skipped(str(path), f"line {line}: the id is not a string or number. Correct it.")
        else:
            if isinstance(own_id, float) and own_id.is_integer():  # as a table with gaps writes it
                own_id = int(own_id)
            source_id = ("" if own_id is None else str(own_id).strip()) or f"{name}#{line}"
            if isinstance(row.get("metadata"), dict):
                row = {**row.pop("metadata"), **row}
            yield from describe(source_id, text, row, place, f"line {line}")


READERS: dict[str, Callable[[Path, str], Iterator[Reading]]] = {
    ".txt": read_plain,
    ".text": read_plain,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".jsonl": read_records,
    ".ndjson": read_records,
}


class _FrontMatterLoader(yaml.SafeLoader):
    def compose_node(self, parent: Any, index: Any) -> Any:
        # Aliases can make a few lines stand for gigabytes, or for a loop.
        if self.check_event(yaml.AliasEvent):
            raise yaml.YAMLError("aliases are not read")
        return super().compose_node(parent, index)


# YAML 1.1 reads Norwegian's code, "no", as false.
_FrontMatterLoader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value),
)


def _yaml_fields(block: str) -> dict[str, Any]:
    try:
        fields = yaml.load(block, _FrontMatterLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}
    return {str(key): value for key, value in fields.items()} if isinstance(fields, dict) else {}


def _first_heading(text: str) -> str | None:
    if underlined := _UNDERLINED_TITLE.match(text):
        return underlined[1].strip()
    return next((heading for heading, _ in headings(text)), None)
