"""Which side of a dispute prevails, and so which pages to fix."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

import regex

from tts_rag.audit.grouping import Dispute, Voice
from tts_rag.audit.report import Conflict, Fix, Quote, Ruling, Side
from tts_rag.records import Source
from tts_rag.text.words import fold, split_words

Voices = Sequence[Voice]
Decision = tuple[Voices | None, Ruling, str]  # the side that prevails, how the others fare, and why

_NUMBERING = regex.compile(r"(?<!\p{L})v(?=\d)|\P{L}+")
_LONGEST_ABOUT = 100


def rule_on(dispute: Dispute, prefer_newest: bool) -> Conflict:
    sides: list[Voices] = [sorted(side, key=_newest_first) for side in dispute.sides]
    sides.sort(key=lambda side: (_latest(side), _votes(side)), reverse=True)
    # A value that a later version replaced stays stale, however many or new the pages repeating it.
    current = [
        side for side in sides if not any(_replaces(other, side) for other in sides)
    ] or sides
    winner, ruling, reason = _by_trust_alone(sides) or _decide(current, prefer_newest)
    judged = [
        (side, Ruling.PREVAILED if side is winner else ruling if side in current else Ruling.OLDER)
        for side in sorted(sides, key=lambda side: (side is not winner, side not in current))
    ]
    first, second = judged[0][0], judged[1][0]
    fixes = [
        _fix(voice, outcome, second if side is first else first)
        for side, outcome in judged
        if side is not winner
        for voice in side
    ]
    return Conflict(
        _about(first[0]) if not dispute.questions else dispute.questions[0],
        judged[1][1],
        reason,
        tuple(
            Side(side[0].value, outcome, tuple(dict.fromkeys(map(_quote, side))))
            for side, outcome in judged
        ),
        tuple(dict.fromkeys(fixes)),
        dispute.questions,
    )


def _by_trust_alone(sides: Sequence[Voices]) -> Decision | None:
    # Trust below 1 marks a page that was wrong before. It weighs in the vote, but here it would
    # turn every ruling into "less trusted" once the suggested settings are in use.
    trusted = _best(sides, lambda side: max(_trust(side), 1) * (_trust(side) > 0))
    if not trusted:
        return None
    page = min(trusted, key=_by_trust).remark.source.id
    return trusted, Ruling.LESS_TRUSTED, f"{page} has the most trust."


def _decide(sides: Sequence[Voices], prefer_newest: bool) -> Decision:
    """Anyone can date a page, so a date alone does not beat a majority."""
    newest, *others = sides
    if not others:
        return newest, Ruling.OLDER, "A later version has changed it."
    days = [_latest(side) for side in others]
    is_newest = datetime.date.min < max(days) < _latest(newest)
    as_newest = f"{_page(newest)} is the newest ({_date(newest)})"
    if is_newest and (prefer_newest or "valid_from" in newest[0].remark.source.metadata):
        return newest, Ruling.OLDER, f"{as_newest}."
    majority = _best(sides, _votes)
    if majority and (majority is newest or not is_newest):
        rest = max(_votes(side) for side in sides if side is not majority)
        return majority, Ruling.OUTVOTED, f"The vote is {_votes(majority):g} to {rest:g}."
    if majority:
        return None, Ruling.UNDECIDED, f"{as_newest}, but most pages say otherwise."
    if is_newest and all(voice.remark.source.day for side in others for voice in side):
        return newest, Ruling.OLDER, f"{as_newest}."
    return None, Ruling.UNDECIDED, "No side is newer, more trusted or better backed."


def _best(sides: Sequence[Voices], measure: Callable[[Voices], float]) -> Voices | None:
    first, second, *_ = sorted(sides, key=measure, reverse=True)
    return first if measure(first) > measure(second) else None


def _votes(side: Voices) -> float:
    """Pages of one origin share a vote, and so do pages that give the very same sentence."""
    votes = 0.0
    seen: set[object] = set()
    for voice in sorted(side, key=_by_trust):
        marks = {voice.remark.source.origin, tuple(split_words(fold(voice.remark.quote.text)))}
        votes += voice.remark.source.trust * seen.isdisjoint(marks)
        seen |= marks
    return round(votes, 2)


def _replaces(new: Voices, old: Voices) -> bool:
    return _has_later_version(new, old) and not _has_later_version(old, new)


def _has_later_version(new: Voices, old: Voices) -> bool:
    return new is not old and any(
        _is_later_version(a.remark.source, b.remark.source) for a in new for b in old
    )


def _is_later_version(new: Source, old: Source) -> bool:
    if not (new.day and old.day and new.day > old.day):
        return False
    side_by_side = PurePosixPath(new.id).parent == PurePosixPath(old.id).parent
    # Two folders may each have an "FAQ". A name of several words may gain one, such as "final".
    return any(
        len(own ^ theirs) <= 1 if len(own & theirs) > 1 else side_by_side and own and own == theirs
        for own, theirs in zip(_names(new), _names(old), strict=True)
    )


def _names(source: Source) -> list[set[str]]:
    """The words of its title and of its file name, without dates or version numbers."""
    path = PurePosixPath(source.id)
    names = source.title or "", path.stem if path.suffix and "#" not in source.id else ""
    return [set(split_words(_NUMBERING.sub(" ", fold(name)))) for name in names]


def _fix(voice: Voice, why: Ruling, rival: Voices) -> Fix:
    if why == Ruling.UNDECIDED:
        action = "Check which is right"
    else:
        action = "Update or archive it" if _has_later_version(rival, [voice]) else "Correct it"
    if voice.value and rival[0].value:
        advice = f"{action}: it says “{voice.value}”, and {_page(rival)} says “{rival[0].value}”."
    else:
        advice = f"{action}: {_page(rival)} says “{rival[0].remark.quote.text}”"
    return Fix(voice.remark.source.id, voice.remark.quote.location, why, advice)


def _about(voice: Voice) -> str:
    remark = voice.remark
    trail = dict.fromkeys(filter(None, (remark.source.title, *remark.quote.headings[-1:])))
    about = " › ".join(trail) or " ".join(remark.quote.text.split())
    return about if len(about) <= _LONGEST_ABOUT else about[: _LONGEST_ABOUT - 1] + "…"


def _quote(voice: Voice) -> Quote:
    source, passage = voice.remark.source, voice.remark.quote
    return Quote(
        *(source.id, str(source.origin), source.title, _date([voice]), passage.location),
        *(voice.remark.language, passage.text, voice.value),
    )


def _trust(side: Voices) -> float:
    return max(voice.remark.source.trust for voice in side)


def _by_trust(voice: Voice) -> float:
    return -voice.remark.source.trust


def _latest(side: Voices) -> datetime.date:
    return max(voice.remark.source.day or datetime.date.min for voice in side)


def _newest_first(voice: Voice) -> tuple[int, str]:
    return -_latest([voice]).toordinal(), voice.remark.source.id


def _page(side: Voices) -> str:
    return side[0].remark.source.id


def _date(side: Voices) -> str | None:
    date = side[0].remark.source.date
    return None if date is None else str(date)[:10]
