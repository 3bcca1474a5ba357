"""Finding the steps of a procedure among a document's passages."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from enum import Enum
from itertools import groupby, takewhile

import regex

from tts_rag.records import Passage

_STEP_WORD = r"(?i:step|schritt|paso|étape|шаг|手順|步骤|ステップ) ?(\d{1,2})\b"
_NUMBERED = regex.compile(
    rf"^[ \t]*(?:#+ )?(?:{_STEP_WORD}|[(（]?(\d{{1,2}})[.)）．、](?!\d)|([①-⑳]))", regex.M
)
_BULLET = regex.compile(r"^[ \t]*[-*•・●] ?\S", regex.M)
_SEQUENCE = regex.compile(
    r"\b(?:first(?:ly)?|then|next|after(?:wards| that)|finally|lastly|zuerst|zunächst|dann|danach"
    r"|anschließend|zuletzt|schließlich|abschließend|primero|luego|después|d'abord|ensuite|puis"
    r"|enfin)\b|まず|次に|その後|続いて|最後に|首先|然后|最后",
    regex.I,
)
_HEADING = regex.compile(r"\s*#+ ([^\n]*)\n\s*")
_LONGEST = 60  # passages
_PROSE_AFTER = 2


class Style(Enum):
    NUMBERED = "numbered"
    WORDED = "worded"  # "first", "then", or numbered headings
    BULLETED = "bulleted"


def steps_around(text: str, passages: Sequence[Passage]) -> tuple[list[Passage], Style] | None:
    """Return the procedure that the passage with this text is in or opens, if there is one."""
    sections = [list(run) for _, run in groupby(passages, key=lambda passage: passage.headings)]
    at = next((n for n, own in enumerate(sections) if any(p.text == text for p in own)), None)
    if at is None:
        return None
    own = _one_list(sections[at], [passage.text for passage in sections[at]].index(text))
    chapters = _numbered_siblings(sections, at)
    named = bool(chapters and regex.match(_STEP_WORD, own[0].headings[-1]))
    if (style := _style(own)) and not named:
        if style == Style.NUMBERED and own == sections[at]:
            own = _continued(sections, at)
        return _opened(own, own[0].headings), style
    if chapters and (named or len(chapters) == len({passage.headings for passage in chapters})):
        return _opened(chapters, own[0].headings[:-1]), Style.NUMBERED if named else Style.WORDED
    return None


def section_from(passage: Passage, passages: Sequence[Passage]) -> list[Passage]:
    """The passage, and the next few under its headings."""
    later = passages[passages.index(passage) + 1 :] if passage in passages else ()
    own = takewhile(lambda each: each.headings == passage.headings, later[:_PROSE_AFTER])
    return _opened([passage, *own], passage.headings)


def step_numbers(text: str) -> list[int]:
    found = _NUMBERED.finditer(text)
    return [ord(m[3]) - ord("①") + 1 if m[3] else int(m[1] or m[2]) for m in found]


def _numbers(passages: Sequence[Passage]) -> list[int]:
    """A numbered heading above a list is no step of it."""
    return [n for passage in passages for n in step_numbers(_under(passage.text, passage.headings))]


def _style(passages: Sequence[Passage]) -> Style | None:
    text = "\n".join(passage.text for passage in passages)
    if len(_numbers(passages)) >= 2:
        return Style.NUMBERED
    if len(set(map(str.lower, _SEQUENCE.findall(text)))) >= 2:
        return Style.WORDED
    return Style.BULLETED if len(_BULLET.findall(text)) >= 3 else None


def _one_list(section: list[Passage], at: int) -> list[Passage]:
    """Of a section with several lists, or a text without headings, take the nearest list."""
    numbers = [_numbers([passage]) for passage in section]
    lists: list[list[int]] = []
    for n in (n for n, found in enumerate(numbers) if found):
        # Markdown lets every item be a "1.".
        if lists and (numbers[n][0] > 1 or set(numbers[lists[-1][-1]] + numbers[n]) == {1}):
            lists[-1].append(n)
        else:
            lists.append([n])
    if len(lists) <= 1 and section[0].headings:
        return section
    nearest = min(lists, key=lambda run: max(run[0] - 1.5 - at, at - run[-1], 0), default=[at])
    if not section[0].headings and not nearest[0] - 1 <= at <= nearest[-1]:
        return section[at : at + 1]
    return section[min(at, nearest[0]) : nearest[-1] + 1]


def _continued(sections: Sequence[list[Passage]], at: int) -> list[Passage]:
    """Add the neighbouring sections in which the numbering runs on."""

    def runs_on(later: int) -> bool:
        before, after = _numbers(sections[later - 1]), _numbers(sections[later])
        return bool(before and after) and after[0] == before[-1] + 1

    first = last = at
    while first > 0 and runs_on(first):
        first -= 1
    while last + 1 < len(sections) and runs_on(last + 1):
        last += 1
    return [passage for section in sections[first : last + 1] for passage in section]


def _numbered_siblings(sections: Sequence[list[Passage]], at: int) -> list[Passage]:
    """The sections beside this one, if their headings are numbered like steps."""
    headings = sections[at][0].headings
    if not (headings and _NUMBERED.match(headings[-1])):
        return []
    trails = ((section, section[0].headings) for section in sections)
    siblings = [s for s, own in trails if own and own[:-1] == headings[:-1]]
    numbered = [section for section in siblings if _NUMBERED.match(section[0].headings[-1])]
    return [passage for section in numbered for passage in section] if len(numbered) > 1 else []


def _opened(passages: Sequence[Passage], headings: tuple[str, ...]) -> list[Passage]:
    """The procedure's own heading leaves its text, and stands over all of it."""
    first = passages[0]
    opening = dataclasses.replace(first, text=_under(first.text, headings), headings=headings)
    return [opening, *passages[1:_LONGEST]]


def _under(text: str, headings: tuple[str, ...]) -> str:
    """The text without the lines of these headings that open it."""
    while (line := _HEADING.match(text)) and line[1].strip("# ").startswith(headings):
        if not text[line.end() :]:
            break
        text = text[line.end() :]
    return text
