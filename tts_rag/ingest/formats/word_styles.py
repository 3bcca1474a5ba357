"""What a Word paragraph's style and numbering make of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from tts_rag.ingest.formats.notation import counter

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_BODY_LEVEL = 9


def value(element: Any, path: str) -> str | None:
    """Return the `val` of a descendant such as "numPr/numId"; "true" for a bare switch."""
    found = None if element is None else element.find(W + path.replace("/", f"/{W}"))
    return None if found is None else str(found.get(f"{W}val", "true"))


def is_on(element: Any, path: str) -> bool:
    return value(element, path) in ("true", "1", "on")


class Styles:
    def __init__(self, styles: Any, numbering: Any) -> None:
        self._styles = {style.get(f"{W}styleId"): style for style in styles.iter(f"{W}style")}
        lists = [] if numbering is None else list(numbering)
        self._lists = {n.get(f"{W}numId"): n for n in lists if n.tag == f"{W}num"}
        self._schemes = {n.get(f"{W}abstractNumId"): n for n in lists if n.tag == f"{W}abstractNum"}
        self._counts: dict[str | None, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()

    def name(self, paragraph: Any) -> str:
        return (value(self._styles.get(value(paragraph, "pPr/pStyle")), "name") or "").lower()

    def heading_level(self, paragraph: Any) -> int | None:
        """Return 1 for "Heading 1". Word stores these names in English in every language."""
        for holder in self._lineage(paragraph):
            if named := re.fullmatch(r"heading (\d)", (value(holder, "name") or "").lower()):
                return int(named[1])
            if level := value(holder, "pPr/outlineLvl"):
                return int(level) + 1 if int(level) < _BODY_LEVEL else None
        return None

    def hides(self, run: Any) -> bool:
        """Whether a run is hidden or struck out."""
        own = run.find(f"{W}rPr")
        if own is None:
            return False
        style = self._styles.get(value(own, "rStyle"))
        return any(
            is_on(own, mark) if value(own, mark) else is_on(style, f"rPr/{mark}")
            for mark in ("vanish", "strike", "dstrike")
        )

    def is_raised(self, run: Any) -> bool:
        return value(run, "rPr/vertAlign") == "superscript"

    def next_marker(self, paragraph: Any) -> tuple[str, int] | None:
        """Count a list item. Return its number as Word shows it, or a dash, and its depth."""
        list_id = self._inherited(paragraph, "pPr/numPr/numId")
        if list_id is None or list_id not in self._lists:
            return None
        depth = int(self._inherited(paragraph, "pPr/numPr/ilvl") or 0)
        level = self._level(list_id, depth)
        form = value(level, "numFmt")
        if form == "none":
            return None
        # Lists of one scheme count on from each other, unless they say where to start.
        counts = self._counts.setdefault(value(self._lists[list_id], "abstractNumId"), {})
        restart = value(self._override(list_id, depth), "startOverride")
        if restart and (list_id, depth) not in self._begun:
            counts[depth] = int(restart)
        else:
            counts[depth] = counts[depth] + 1 if depth in counts else self._start(list_id, depth)
        self._begun.add((list_id, depth))
        for deeper in [other for other in counts if other > depth]:
            del counts[deeper]
        if level is None or form == "bullet":
            return "-", depth

        def number(match: re.Match[str]) -> str:
            outer = int(match[1]) - 1
            style = _STYLES.get(value(self._level(list_id, outer), "numFmt") or "", "1")
            return counter(counts.get(outer, self._start(list_id, outer)), style)

        marker = re.sub(r"%(\d)", number, value(level, "lvlText") or "").strip()
        return (f"{marker}." if marker.isdigit() else marker or "-"), depth

    def _start(self, list_id: str, depth: int) -> int:
        return int(value(self._level(list_id, depth), "start") or 1)

    def _override(self, list_id: str, depth: int) -> Any:
        return self._lists[list_id].find(f"{W}lvlOverride[@{W}ilvl='{depth}']")

    def _level(self, list_id: str, depth: int) -> Any:
        scheme = self._schemes.get(value(self._lists[list_id], "abstractNumId"))
        if link := value(scheme, "numStyleLink"):
            scheme = next(
                (s for s in self._schemes.values() if value(s, "styleLink") == link), None
            )
        for holder in (self._override(list_id, depth), scheme):
            if (
                holder is not None
                and (level := holder.find(f"{W}lvl[@{W}ilvl='{depth}']")) is not None
            ):
                return level
        return None

    def _inherited(self, paragraph: Any, path: str) -> str | None:
        return next(filter(None, (value(h, path) for h in self._lineage(paragraph))), None)

    def _lineage(self, paragraph: Any) -> Iterator[Any]:
        yield paragraph
        name, seen = value(paragraph, "pPr/pStyle"), set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")
