"""Markdown, with front matter. Only its tables and underlined headings are rewritten."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from typing import Any

import yaml

from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import VALID_FROM, Doubt, File, Layout, Reading, take
from tts_rag.ingest.draft import Properties, tidy, whole_document
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.outline import CODE_BLOCK, FENCE, headings
from tts_rag.ingest.tables import Entry, Row

_FRONT_MATTER = {  # the block, and a field of it
    "YAML": (
        re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE),
        re.compile(r"^([\w-]+):[ \t]*(.*)$", re.MULTILINE),
    ),
    "TOML": (
        re.compile(r"\s*\+\+\+[ \t]*\n(.*?)^\+\+\+[ \t]*$", re.DOTALL | re.MULTILINE),
        re.compile(r"^([\w-]+)[ \t]*=[ \t]*(.*)$", re.MULTILINE),
    ),
}
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})[ \t]*")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:+-]+")
_COMMENT_OR_CODE = re.compile(rf"{CODE_BLOCK}|`[^`\n]*`|(<!--(?:(?!<!--).)*?-->)", re.DOTALL | re.M)
_FENCE = re.compile(FENCE)
_LONGEST_FRONT_MATTER = 100_000
_OTHER_DATES = ("updated", "last_updated", "last-updated", "lastmod", "modified", "published")


def read_markdown(file: File, options: ReadOptions) -> Iterator[Reading]:
    yield from markdown_document(file, read_text(file.path, encoding=file.encoding), options)


def markdown_document(file: File, text: str, options: ReadOptions) -> Iterator[Reading]:
    fields: dict[str, Any] = {}
    for syntax, (fenced, field) in _FRONT_MATTER.items():
        block = fenced.match(text, 0, _LONGEST_FRONT_MATTER)
        if not (block and field.search(block[1])):
            continue
        fields = _parsed(block[1], syntax)
        if not fields:
            fields = {key: value.strip("\"' ") for key, value in field.findall(block[1])}
            yield Doubt(f"{file.path}: the front matter is not {syntax} and was read line by line.")
        if date := take(fields, ("date",)) or take(dict(fields), VALID_FROM + _OTHER_DATES):
            fields["date"] = date
        # Blank lines take its place, so that line numbers stay the file's.
        text = "\n" * block[0].count("\n") + text[block.end() :]
        break
    if not options.hidden_text and "-->" in text:
        text = _COMMENT_OR_CODE.sub(lambda m: "\n" * m[0].count("\n") if m[2] else m[0], text)
    text, lines = rewrite_tables(_mark_underlined(text.split("\n")))
    title = next((name for name, _, _ in headings(text)), None)
    yield from whole_document(file, text, Layout(lines=lines), title, Properties(), fields)


def opening_heading(text: str) -> str | None:
    name, _, (start, _) = next(headings(text), (None, 0, (0, 0)))
    return None if text[:start].strip() else name


def rewrite_tables(lines: list[str]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """Join the lines, with each row of a pipe table written out beside its headers.

    Also return the offsets from which the file's line numbers must be counted anew.
    """
    written: list[str] = []
    numbers: list[tuple[int, int]] = []
    offset = 0
    headers: list[str] | None = None
    for number, (line, in_code) in enumerate(zip(lines, _in_code(lines), strict=True), start=1):
        if headers is not None:
            numbers.append((offset, number))
        if in_code or "|" not in line:
            headers = None
        elif headers is not None:
            entry = Entry(Row(_cells(line)), headers if any(headers) else ())
            line = "" if _TABLE_RULE.fullmatch(line) else f"{entry.line}\n"
            line = f"    {line}" if line.startswith("# ") else line
        elif _opens_table(lines[number : number + 2]):
            headers, line = [cell.strip("*_: ") for cell in _cells(line)], ""
        written.append(line)
        offset += len(line) + 1
    return "\n".join(written), tuple(numbers)


def _opens_table(below: list[str]) -> bool:
    return len(below) == 2 and bool(_TABLE_RULE.fullmatch(below[0])) and "|" in below[1]


def _cells(line: str) -> list[str]:
    inside = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    cells = re.split(r"(?<!\\)\|", re.sub(r"<br ?/?>", " ", inside))
    return [tidy(cell.replace("\\|", "|")) for cell in cells]


def _in_code(lines: list[str]) -> Iterator[bool]:
    fence = None
    for line in lines:
        if (found := _FENCE.match(line)) and found[1].startswith(fence or ""):
            fence = None if fence else found[1]
        yield fence is not None


def _mark_underlined(lines: list[str]) -> list[str]:
    for number, in_code in enumerate(list(_in_code(lines))):
        if number and not in_code and (rule := _UNDERLINE.fullmatch(lines[number])):
            name = lines[number - 1].strip()
            alone = number == 1 or not lines[number - 2].strip()
            if name and alone and not name.startswith(("#", "- ", "* ", "|")):
                lines[number - 1 : number + 1] = f"{'#' if '=' in rule[1] else '##'} {name}", ""
    return lines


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


def _parsed(block: str, syntax: str) -> dict[str, Any]:
    try:
        fields = tomllib.loads(block) if syntax == "TOML" else yaml.load(block, _FrontMatterLoader)
    except (yaml.YAMLError, ValueError, RecursionError):
        return {}
    return {str(key): value for key, value in fields.items()} if isinstance(fields, dict) else {}
