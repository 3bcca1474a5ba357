"""AsciiDoc. Its one established Python library is under the GPL, so lines are read here."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterator

from tts_rag.ingest import limits
from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, tidy, whole_document
from tts_rag.ingest.formats.notation import from_latex, superscript
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.tables import table_lines

_BLOCK = re.compile(
    r"^(?P<fence>-{4,}|\.{4,}|/{4,}|\+{4,}|```|[|,]={3,})\w*\n(?P<inside>(?s:.*?))(?:^(?P=fence)$|\Z)"
    r"|^(?P<comment>//.*)|^:(?P<name>[\w-]+): *(?P<value>.*)"
    r"|^(?P<style>\[.*\])$|^(?:[=*_]{4,}|--|\+|'''|<<<|\w+::\S*\[.*\])$"
    r"|^(?P<level>={1,6}) +(?P<heading>.+)|^\.(?P<caption>[^\s.].*)"
    r"|^ *(?:(?P<marker>\*{1,5}|-|\.{1,5}|\d+\.) +)?"
    r"(?P<text>\S.*(?:\n(?! *(?:[*.]+|-|\d+\.) |[\[/|+:]|[-=*_.`]{3}|\S.*::(?: |$))[ \t]*\S.*)*)",
    re.MULTILINE,
)
_CELL = re.compile(
    r"(?:(?<!\S)(\d+)?(?:\.(\d+))?[+]|(?<!\S))[<^>]?(?:(?<!\S)[adehlms])?\||(?<!\\)\|"
)
_LINK = re.compile(r"\b(?:link:|xref:|mailto:|(?=https?://))([^\s\[]{1,2000})\[([^\]\n]{0,500})\]")
_REFERENCE = re.compile(r"<<([^,<>\n]*)(?:, *([^<>\n]*))?>>")
_MACRO = re.compile(r"(?:(footnote):[\w-]{0,40}|\b(?:latexmath|stem):)\[([^\[\]]+)\]")
_STRUCK = re.compile(r"\[\.?line-through\](##?)[^#]*\1")
_LONGEST_VALUE = 1000  # characters of an attribute, which others may repeat


def read_asciidoc(file: File, options: ReadOptions) -> Iterator[Reading]:
    source = re.sub(r"(?m)(?<![ \t])[ \t]+$", "", read_text(file.path, encoding=file.encoding))
    if not options.hidden_text:
        source = _STRUCK.sub(lambda struck: "\n" * struck[0].count("\n"), source)
    draft, style, line, counted = Draft(), "", 1, 0
    values: dict[str, str] = {}
    numbers: Counter[int] = Counter()
    for block in _BLOCK.finditer(source):
        line, counted = line + source.count("\n", counted, block.start()), block.start()
        draft.place(f"line {line}")
        fence, marker = block["fence"] or "", block["marker"]
        if block["name"]:
            values[block["name"]] = _inline(block["value"], values)[:_LONGEST_VALUE]
        elif block["heading"]:
            draft.heading(_inline(block["heading"], values), len(block["level"]))
        elif fence.startswith(("|", ",")):
            draft.paragraphs(_table(_inline(block["inside"], values), fence, style))
        elif fence or block["comment"]:
            if options.hidden_text or not block[0].startswith("//"):
                draft.paragraphs((block["inside"] or block["comment"] or "").split("\n"))
        elif marker:
            depth = 0 if marker[0].isdigit() else len(marker) - 1
            if marker[0] == ".":
                numbers = Counter({d: n for d, n in numbers.items() if d <= depth})
                numbers[depth] += 1
                marker = f"{numbers[depth]}."
            draft.item(
                marker if marker[0].isdigit() else "-", _inline(block["text"], values), depth
            )
        else:
            draft.paragraph(_inline(block["text"] or block["caption"] or "", values))
        if block["heading"] or (
            block["text"] and not marker and source[counted - 2 : counted] != "+\n"
        ):
            numbers.clear()
        style = block["style"] or (style if block["caption"] else "")
    fields = {"date": values.get("revdate"), "lang": values.get("lang")}
    yield from whole_document(file, draft.text, draft.layout, draft.title, fields=fields)


def _inline(text: str, values: dict[str, str]) -> str:
    if text.count("{") * _LONGEST_VALUE > limits.LARGEST_TEXT:
        return text
    text = re.sub(r"\{([\w-]+)\}", lambda name: values.get(name[1], name[0]), text)
    for pattern in (_LINK, _REFERENCE):
        text = pattern.sub(lambda link: link[2] or link[1], text)
    text = re.sub(r"\^([^\s^]{1,20})\^", lambda raised: superscript(raised[1]), text)
    text = _MACRO.sub(lambda m: f" ({m[2]})" if m[1] else from_latex(m[2]), text)
    return re.sub(r"(?m)(?<=\S):(?=:(?:\s|$))| \+$", "", text)


def _table(inside: str, fence: str, style: str) -> list[str]:
    """Cells run on across lines, so rows are cut by the number of columns."""
    inside = inside.strip("\n")
    marked = "header" in style or re.match(r".+\n\n", inside) is not None
    heads = False if "noheader" in style else marked or None
    if fence[0] == "," or "csv" in style:
        return table_lines(list(csv.reader(inside.split("\n"), skipinitialspace=True)), heads)
    if columns := re.search(r'cols=(?:"([^"]*)"|([^,\]]*))', style):
        specs = re.split("[,;]", columns[1] or columns[2] or "")
        repeats = (
            re.match(r" *(\d+)(?:\*|$)" if len(specs) == 1 else r" *(\d+)\*", s) for s in specs
        )
        width = sum(int(times[1]) if times else 1 for times in repeats)
    else:
        width = sum(int(across or 1) for across, _ in _CELL.findall(inside.partition("\n")[0]))
    width = min(max(width, 1), limits.MOST_COLUMNS)
    cells: list[str | None] = []
    hanging: dict[int, str] = {}  # cells that reach down from a row above, by their position
    pieces = _CELL.split(inside)[1:]
    for across, down, text in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        while len(cells) in hanging:
            cells.append(hanging.pop(len(cells)))
        text = tidy(text.replace("\\|", "|"))
        hanging |= {len(cells) + n * width: text for n in range(1, min(int(down or 1), 100))}
        cells += [text, *[None] * (min(int(across or 1), width, 100) - 1)]
    return table_lines([cells[n : n + width] for n in range(0, len(cells), width)], heads)
