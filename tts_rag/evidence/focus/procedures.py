"""For "How do I …?": the section that holds the steps, whole."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import regex

from tts_rag.evidence.clashes import Remark
from tts_rag.evidence.embedded.lines import fit_of
from tts_rag.evidence.focus.survey import Pick, Survey, placed
from tts_rag.evidence.parts import Bearing
from tts_rag.evidence.scopes.scope import Scope
from tts_rag.records import Hit, Passage

_HITS = 24
_NUMBERED = regex.compile(
    r"^[ \t]*(?:#+ )?(?:(?i:step|schritt|paso|étape|шаг|手順|步骤|ステップ) ?(\d{1,2})\b"
    r"|[(（]?(\d{1,2})[.)）．、](?!\d)|([①-⑳]))",
    regex.M,
)
_BULLET = regex.compile(r"^[ \t]*[-*•・●] ?\S", regex.M)
_SEQUENCE = regex.compile(
    r"\b(?:first(?:ly)?|then|next|after(?:wards| that)|finally|lastly|zuerst|zunächst|dann|danach"
    r"|anschließend|zuletzt|schließlich|abschließend|primero|luego|después|d'abord|ensuite|puis"
    r"|enfin)\b|まず|次に|その後|続いて|最後に|首先|然后|最后",
    regex.I,
)
_HEADINGS = regex.compile(r"\A(?:\s*#[^\n]*\n)+\s*")
# Log-odds.
_LIST_BONUS = {"numbered": 4.0, "worded": 2.0, "bulleted": -3.0}
_PASSAGE_WEIGHT = 6.0
_COVERED, _BEHIND_BEST = 5.0, 5.0
_SAME_MATTER = 0.75  # cosine of two procedures
_MOST_PROCEDURES = 6
_LONGEST = 60  # passages


@dataclass(frozen=True, slots=True)
class _Procedure:
    hit: Hit
    passages: tuple[Passage, ...]
    merit: float

    @property
    def text(self) -> str:
        return "\n".join(passage.text for passage in self.passages)


def pick_procedures(survey: Survey) -> list[Pick]:
    """The procedure that fits best, with its other versions and variants. None if there is none."""
    hits = survey.search(survey.question.text, _HITS)
    found = sorted(_procedures(hits, survey), key=lambda procedure: -procedure.merit)
    if not found or found[0].merit < _COVERED:
        return []
    vectors = survey.embed([procedure.text for procedure in found])
    picks: list[Pick] = []
    taken: set[tuple[str, Scope]] = set()
    for procedure, likeness in zip(found, vectors @ vectors[0], strict=True):
        source, passage, language = placed(procedure.hit)
        scope = survey.scopes.of_passage(source, passage, language)
        close = procedure.merit >= found[0].merit - _BEHIND_BEST or likeness >= 0.9
        if close and likeness >= _SAME_MATTER and (source.id, scope) not in taken:
            bearing = Bearing(scope, len(taken))
            taken.add((source.id, scope))
            picks += [Pick(source, passage, language, bearing) for passage in procedure.passages]
        if len(taken) == _MOST_PROCEDURES:
            break
    return picks


def _procedures(hits: Sequence[Hit], survey: Survey) -> Iterator[_Procedure]:
    seen = set()
    for hit in hits:
        section = _section(hit, survey.shelf.passages(hit.source_id))
        style = _style("\n".join(passage.text for passage in section))
        if style and (key := (hit.source_id, section[0])) not in seen:
            seen.add(key)
            first = dataclasses.replace(section[0], text=_without_headings(section[0].text))
            whole = Passage("\n".join(passage.text for passage in section), None, hit.headings)
            remark = Remark(hit.source, whole, placed(hit)[2])
            [fit] = fit_of(survey.toolkit, survey.question.text, survey.question.language, [remark])
            merit = fit + _PASSAGE_WEIGHT * hit.score + _LIST_BONUS[style]
            yield _Procedure(hit, (first, *section[1:]), merit)


def _section(hit: Hit, passages: Sequence[Passage]) -> list[Passage]:
    """The passages under the hit's heading. Steps that are headings themselves belong together."""

    def trail(passage: Passage | Hit) -> tuple[str, ...]:
        headings = passage.headings
        is_step = headings and regex.match(r"\p{L}", headings[-1]) and _NUMBERED.match(headings[-1])
        return headings[:-1] if is_step else headings

    for headings, run in groupby(passages, key=trail):
        section = list(run)
        at = next((n for n, passage in enumerate(section) if passage.text == hit.text), None)
        if headings == trail(hit) and at is not None:
            return _around_list(section, at)[:_LONGEST]
    return []


def _around_list(section: list[Passage], at: int) -> list[Passage]:
    """Of a long section, or a text without headings, take the list that the hit is in or opens."""
    numbers = [step_numbers(passage.text) for passage in section]
    listed = [n for n, found in enumerate(numbers) if found]
    if not listed:
        return section if section[0].headings else section[at : at + 1]
    lists: list[list[int]] = []
    for n in listed:
        if lists and numbers[n][0] > numbers[lists[-1][-1]][-1]:
            lists[-1].append(n)
        else:
            lists.append([n])
    if len(lists) == 1 and section[0].headings:
        return section
    nearest = min(lists, key=lambda run: max(run[0] - 1.5 - at, at - run[-1], 0))
    if not section[0].headings and not nearest[0] - 1 <= at <= nearest[-1]:
        return section[at : at + 1]
    return section[min(at, nearest[0]) : nearest[-1] + 1]


def step_numbers(text: str) -> list[int]:
    """A numbered heading above the list is no step."""
    found = _NUMBERED.finditer(_without_headings(text))
    return [ord(m[3]) - ord("①") + 1 if m[3] else int(m[1] or m[2]) for m in found]


def _without_headings(text: str) -> str:
    opening = _HEADINGS.match(text)
    step = opening and regex.search(r"^#+ \p{L}", opening[0].strip().splitlines()[-1])
    if not opening or (step and _NUMBERED.match(opening[0].strip().splitlines()[-1])):
        return text
    return text[opening.end() :] or text


def _style(text: str) -> str | None:
    if {1, 2} <= set(step_numbers(text)):
        return "numbered"
    if len(set(map(str.lower, _SEQUENCE.findall(text)))) >= 2:
        return "worded"
    return "bulleted" if len(_BULLET.findall(text)) >= 3 else None
