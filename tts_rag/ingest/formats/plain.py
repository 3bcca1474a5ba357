"""Plain text. Evident headings are marked, and every line keeps its number."""

from __future__ import annotations

from collections.abc import Iterator

import regex

from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import File, Layout, Reading
from tts_rag.ingest.draft import whole_document
from tts_rag.ingest.formats.markdown import opening_heading, rewrite_tables
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.outline import MARKER

_LONGEST = 80
_RULE = regex.compile(r"\s*([=\-~*_━─═＝])\1{2,}\s*")
_FRAMED = regex.compile(
    r"([=*~]{2,}|-{3,}) *(?P<name>[^=*~]*\p{L}[^=*~]*?) *\1|【(?P<name>[^【】]+)】"
)
_SENTENCE = regex.compile(r"[.!?,;:。！？、，；：][\"'”’)]?$|[:：] ?\S|[。\t|]| {3}")
_NAMED = regex.compile(
    r"(?P<outer>(?i:chapter|part|appendix|kapitel|teil|anhang|chapitre|capítulo) [\dIVXA-D]+\b"
    r"|第[\d一二三四五六七八九十百]+[章編部]|제 ?\d+ ?장|[附付]\s?則$)"
    r"|(?i:section|article|abschnitt|artikel|artículo|§) ?\d+\b|[■◆] ?\p{L}"
    r"|第[\d一二三四五六七八九十百]+[条條節节](?=[\s(（]|$)|제 ?\d+ ?조"
)
_NUMBERED = regex.compile(
    r"(?P<number>\d{1,2}(?:[.．]\d{1,2})*)(?:[.．]? +|[．\u3000]\s*)[\p{Lu}\p{Lo}]"
)
_SUBJECT = regex.compile(r"^(?:Subject|Title|Betreff|Objet|Asunto|件名|主题) ?[:：](.+)", regex.M)
_LETTERHEAD = regex.compile(r"(?:各位|[様殿]|御中)$|^.{0,6}\d月\d+日$|^\d\d?\.? \p{L}+ \d{4}$")
_MARKED = regex.compile(r"#{1,6} \S")
_ITEM = regex.compile(rf"\s*{MARKER}")


def read_plain(file: File, _: ReadOptions) -> Iterator[Reading]:
    text, lines = rewrite_tables(
        _mark_headings(read_text(file.path, encoding=file.encoding).split("\n"))
    )
    subject = _SUBJECT.search(text, 0, 600)
    title = opening_heading(text) or (subject[1].strip() if subject else None)
    yield from whole_document(file, text, Layout(lines=lines), title)


def named_level(line: str) -> int | None:
    """Return the level of a line such as "Chapter 2" or "第3条（目的）"."""
    if (match := _NAMED.match(line)) and could_be_heading(
        regex.sub(r"^(.{,14}\d): ", r"\1 ", line)
    ):
        if regex.match(r" \p{Ll}", line[match.end() :]):  # "Section 3 of the act says"
            return None
        return 2 if match["outer"] else 3
    return None


def numbering_depth(line: str) -> int:
    """Return 2 for "3.1 Fees", and 0 for a line without a number."""
    match = _NUMBERED.match(line)
    return len(regex.findall(r"\d+", match["number"])) if match else 0


def could_be_heading(line: str) -> bool:
    return len(line) <= _LONGEST and not _SENTENCE.search(line) and any(map(str.isalpha, line))


def _mark_headings(lines: list[str]) -> list[str]:
    if any(map(_MARKED.match, lines[:200])):
        return lines  # Markdown under another name
    padded = ["", *(line.strip() for line in lines), "", ""]
    underlines: dict[str, int] = {}
    first = next((number for number, line in enumerate(padded[1:]) if line), 0)
    for number in range(len(lines)):
        before, line, after, next_but_one = padded[number : number + 4]
        if not line or len(line) > _LONGEST or _RULE.fullmatch(line):
            continue
        ruled_above = bool(_RULE.fullmatch(before))
        if before and not ruled_above and not named_level(line):
            continue
        level = None
        if (rule := _RULE.fullmatch(after)) and not line.endswith((".", "。")):
            level = underlines.setdefault(
                rule[1], 1 if number <= first + 1 else 2 + sum(n > 1 for n in underlines.values())
            )
            lines[number + 1] = ""
            if ruled_above:
                lines[number - 1] = ""
            padded[number + 2] = ""
        elif framed := _FRAMED.fullmatch(line):
            line, level = framed["name"], 2
        elif following := after or next_but_one:
            above = before or padded[max(number - 1, 0)]
            in_list = numbering_depth(above) == numbering_depth(line) > 0 and not lines[
                max(number - 2, 0)
            ].startswith("#")
            level = None if in_list else _level(line, following, not after, number == first)
        if level:
            lines[number] = f"{'#' * min(level, 6)} {line}"
    return lines


def _level(line: str, following: str, alone: bool, opens: bool) -> int | None:
    if level := named_level(line):
        return level
    if not could_be_heading(line) or _LETTERHEAD.search(line):
        return None
    if depth := numbering_depth(line):
        # The steps of a list are followed by their like, and headings by text or a subheading.
        is_step = numbering_depth(following) == depth and not following.startswith("1")
        wraps = following[0].islower() or len(line) > 60
        return None if is_step or wraps else depth + 1
    if _ITEM.match(line) or line[0].islower() or following[0].islower():
        return None
    shouts = line.isupper() and sum(map(str.isupper, line)) > 3 and not following.isupper()
    if opens and (alone or shouts or regex.match(r"[^:：]{2,25}[:：]", following)):
        return 1
    words = len(line.split()) if " " in line else len(line) / 4
    leads_text = not could_be_heading(following) or bool(_ITEM.match(following))
    brief = (
        words <= 6 and not regex.search(r"\d", line) and (alone or len(following) > 1.5 * len(line))
    )
    return 2 if shouts or (brief and leads_text) else None
