"""What a statement says, taken apart: its values, and the words that tell what they are about."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

import regex

from tts_rag.audit.clashes.remarks import CHAT_STAMP, LIST_MARK, Remark
from tts_rag.text.values.dates import PartialDate
from tts_rag.text.values.mentions import CODE, Mention, find_mentions

_CELL = regex.compile(r"; (?=[^:;\n]{1,60}: )")
_MARKUP = regex.compile(r"\*\*|__|`|(?<=\])\([^()\s]*\)")
_JOINT = regex.compile(r"; |, (?=(?:and|but|und|aber|et|mais|y|pero|e|en) )")
_LONGEST_PAIR_OF_FACTS = 200
_LONGEST = 600  # characters; the encoder reads no further
_KEY_CELLS = 3
_LONGEST_KEY = 70


@dataclass(frozen=True, slots=True)
class Gist:
    """A statement, or one cell of a row together with the cells that say what the row is about."""

    remark: int
    text: str
    language: str
    mentions: tuple[Mention, ...]
    blank: str  # the text with its values struck out
    heading: str
    title: str
    lead_in: str
    day: PartialDate | None  # its document's date
    key_end: int = 0  # values before it say which row this is

    def wording(self, mention: Mention) -> str:
        return self.text[mention.start : mention.end]


def gists_of(number: int, remark: Remark) -> Iterator[Gist]:
    language, headings = remark.language, remark.quote.headings
    title = remark.source.title or (headings[0] if headings else _file_name(remark.source.id))
    heading = headings[-1] if headings and headings[-1] != title else ""
    whole = _plain(remark.quote.text)
    lead_in = _plain(remark.lead_in)
    if whole.startswith("|"):
        whole, lead_in = _labelled(whole, lead_in), ""
    heading, title, lead_in = (
        blanked(text[:_LONGEST], language, "") for text in (heading, title, lead_in)
    )
    dated = str(remark.source.date or "")[:10].split("-")
    parts = [int(part) if part.isdigit() else None for part in (*dated, "", "")]
    day = PartialDate(*parts[:3]) if parts[0] else None
    for text, key_end in _parts(whole, language):
        text = text[:_LONGEST]
        mentions = find_mentions(text, language)
        blank = blanked(text, language)
        yield Gist(number, text, language, mentions, blank, heading, title, lead_in, day, key_end)


def blanked(text: str, language: str, blank: str = "X") -> str:
    for mention in reversed(find_mentions(text, language)):
        if mention.kind != CODE:
            text = text[: mention.start] + blank + text[mention.end :]
    return text.strip()


def _plain(text: str) -> str:
    return CHAT_STAMP.sub("", LIST_MARK.sub("", " ".join(_MARKUP.sub("", text).split())))


def _file_name(source_id: str) -> str:
    path = PurePosixPath(source_id.partition("#")[0])
    return regex.sub(r"[-_]", " ", path.stem) if path.suffix and "://" not in source_id else ""


def _labelled(row: str, header: str) -> str:
    """Write a row of a Markdown table as the file readers would."""
    cells, names = ([cell.strip() for cell in line.strip("|").split("|")] for line in (row, header))
    if len(cells) != len(names):
        return ": ".join(cells)
    return "; ".join(f"{name}: {cell}" for name, cell in zip(names, cells, strict=True) if cell)


def _parts(text: str, language: str) -> Iterator[tuple[str, int]]:
    first, *cells = _CELL.split(text)
    if not cells or ": " not in first:
        yield text, 0
        if clause := _first_clause(text, language):
            yield clause, 0
        return
    values = [cell for cell in cells if _holds_value(cell, language) or len(cell) > _LONGEST_KEY]
    if not values:
        yield text, len(first)
    key = "; ".join([first, *(cell for cell in cells if cell not in values)][:_KEY_CELLS])
    for cell in values:
        yield f"{key}; {cell}", len(key) if len(first) <= _LONGEST_KEY else 0


def _first_clause(text: str, language: str) -> str | None:
    """A sentence that gives two facts is met by one that gives only the first."""
    joint = _JOINT.search(text)
    if not joint or len(text) > _LONGEST_PAIR_OF_FACTS:
        return None
    units = [
        {getattr(mention.value, "unit", mention.kind) for mention in find_mentions(part, language)}
        for part in (text[: joint.start()], text[joint.end() :])
    ]
    # With a like value, the rest may qualify the first: "It was 120, but is now 150".
    return text[: joint.start()] if all(units) and units[0].isdisjoint(units[1]) else None


def _holds_value(cell: str, language: str) -> bool:
    content = cell.partition(": ")[2][:_LONGEST]
    return any(mention.kind != CODE for mention in find_mentions(content, language))
