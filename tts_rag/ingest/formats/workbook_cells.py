"""A workbook's cell as it shows on the screen, with its unit."""

from __future__ import annotations

import datetime
import decimal
import functools
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tts_rag.ingest.tables import Row

Merges = dict[int, list[tuple[int, int, int]]]  # by first row: first and last column, last row

_LITERAL = re.compile(
    r'"([^"]*)"|\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|\\(.)|[_*].|([$€£¥₹₩%])|([#0?]+)'
)
_ESCAPED_CONTROL = re.compile(r"_x00[01][0-9A-F]_")  # as a pasted line end's _x000D_ is
_AS_EXCEL_ROUNDS = decimal.Context(prec=400, rounding=decimal.ROUND_HALF_UP)


class _Format(NamedTuple):
    before: str = ""
    after: str = ""
    scale: int = 1
    decimals: int | None = None
    digits: int = 0  # its least width


def merged_rows(rows: Iterable[Row], merges: Merges) -> Iterator[Row]:
    """Let a merged cell stand in each of its rows."""
    spanning: list[tuple[int, int, int, str]] = []  # first and last column, last row, text
    for row in rows:
        texts = list(row.cells)
        spanning = [span for span in spanning if span[2] >= row.number]
        for left, right, bottom in merges.get(row.number, ()):
            if left <= len(texts) and (text := texts[left - 1]):
                spanning.append((left, right, bottom, text))
        if not any(texts):
            continue
        for left, right, _, text in spanning:
            texts += [""] * (right - len(texts))
            texts[left - 1 : right] = [text, *[None] * (right - left)]
        while texts[-1] == "":
            texts.pop()
        yield Row(texts, row.number, row.heads)


def shown(value: Any, number_format: str) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "minutes").removesuffix(" 00:00")
    if isinstance(value, datetime.time):
        return value.isoformat("seconds").removesuffix(":00")
    if isinstance(value, datetime.timedelta):
        return _duration(round(value.total_seconds()))
    if isinstance(value, int | float):
        return _figure(value, _number_format(number_format))
    return _ESCAPED_CONTROL.sub(" ", str(value)).strip()


def _duration(seconds: int) -> str:
    hours, rest = divmod(abs(seconds), 3600)
    return f"{'-' * (seconds < 0)}{hours}:{rest // 60:02}:{rest % 60:02}".removesuffix(":00")


def _figure(value: float, form: _Format) -> str:
    value *= form.scale
    written = str(value) if isinstance(value, int) else format(value, ".15g")
    hides_much = not form.decimals and abs(value) < 100 and round(value, 9) % 1
    if form.decimals is not None and not hides_much:
        with decimal.localcontext(_AS_EXCEL_ROUNDS):
            written = f"{decimal.Decimal(written):0{form.digits or 1}.{form.decimals}f}"
    return f"{form.before}{written}{form.after}".strip()


@functools.lru_cache(1024)
def _number_format(code: str) -> _Format:
    """Thousands are not grouped: which mark shows there depends on who opens the file."""
    section = code.partition(";")[0]
    bare = re.sub(r'"[^"]*"|\[[^\]]*\]|[\\_*].', "", section)
    if re.search(r"[Ee][+-]|/|[0#],(?![0#])|[0#][- ][0#]", bare):  # scaled, or not one figure
        return _Format()
    sides, side = ["", ""], 0
    for match in _LITERAL.finditer(section.replace("General", "#")):
        if match[5]:
            side = 1
            if sides[1].strip():  # the marks inside a postcode or a phone number
                sides = ["", ""]
        sides[side] += "".join(filter(None, match.groups()[:4]))
    before, after = sides[0].strip(), sides[1].strip()
    before += " " if before[-1:].isalpha() else ""
    after = f" {after}" if after and after != "%" and after[0] < "\u3000" else after
    scale = 100 if "%" in bare else 1  # a quoted sign is only shown
    figure = re.search(r"(0*)(?:\.([0#?]+))?(?![#,0])(?<=[0#?])", bare)
    if figure is None or "#" in (figure[2] or ""):
        return _Format(before, after, scale)
    return _Format(before, after, scale, len(figure[2] or ""), len(figure[1]))
