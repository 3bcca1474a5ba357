"""Which side of a dispute prevails, and so which pages to fix."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

import regex
from rapidfuzz import fuzz

from tts_rag.audit.grouping import Dispute, Voice
from tts_rag.audit.report import Conflict, Fix, Quote, Ruling, Side
from tts_rag.records import Source
from tts_rag.text.words import fold, split_words

Voices = Sequence[Voice]

_SAME_NAME = 90  # of 100
_LONGEST_ABOUT = 100


def rule_on(dispute: Dispute, prefer_newest: bool) -> Conflict:
    sides = [sorted(side, key=_newest_first) for side in dispute.sides]
    sides.sort(key=lambda side: (_latest(side), _votes(side)), reverse=True)
    winner, ruling, reason = _decide(sides, prefer_newest)
    if winner:
        sides.sort(key=lambda side: side is not winner)
    fixes = [
        Fix(
            voice.remark.source.id,
            voice.remark.quote.location,
            ruling,
            _advice(voice, side, sides, winner),
        )
        for side in sides
        if side is not winner
        for voice in side
    ]
    return Conflict(
        dispute.questions[0] if dispute.questions else _about(sides[0][0]),
        ruling,
        reason,
        tuple(Side(side[0].value, tuple(dict.fromkeys(map(_quote, side)))) for side in sides),
        tuple(dict.fromkeys(fixes)),
        dispute.questions,
    )


def _decide(sides: Sequence[Voices], prefer_newest: bool) -> tuple[Voices | None, Ruling, str]:
    """Anyone can date a page, so a date beats a majority only as a later version of its page."""
    # Trust below 1 marks a page that was wrong before. It weighs in the vote, but alone it would
    # turn every "older" into "less trusted" once the suggested settings are in use.
    if trusted := _best(sides, lambda side: max(_trust(side), 1) * (_trust(side) > 0)):
        return trusted, Ruling.LESS_TRUSTED, f"{_page(trusted, _by_trust)} has the most trust."
    newest, *others = sides
    day = _latest(newest)
    is_newest = any(_latest(side) != datetime.date.min for side in others) and all(
        _latest(side) < day for side in others
    )
    majority = _best(sides, _votes)
    if is_newest and (prefer_newest or _supersedes(newest, others)):
        return newest, Ruling.OLDER, f"{_page(newest)} is the latest version ({_date(newest)})."
    if majority and (majority is newest or not is_newest):
        rest = max(_votes(side) for side in sides if side is not majority)
        return majority, Ruling.OUTVOTED, f"It has {_votes(majority):g} votes against {rest:g}."
    if is_newest and not majority and all(v.remark.source.day for side in others for v in side):
        return newest, Ruling.OLDER, f"{_page(newest)} is the newest ({_date(newest)})."
    if majority:
        return None, Ruling.UNDECIDED, f"{_page(newest)} is the newest, but most say otherwise."
    return None, Ruling.UNDECIDED, "No side is newer, more trusted or better backed."


def _best(sides: Sequence[Voices], measure: Callable[[Voices], float]) -> Voices | None:
    first, second, *_ = sorted(sides, key=measure, reverse=True)
    return first if measure(first) > measure(second) else None


def _votes(side: Voices) -> float:
    """Pages of one origin share a vote, and so do pages that give the very same sentence."""
    votes, seen = 0.0, set()
    for voice in sorted(side, key=_by_trust):
        marks = {voice.remark.source.origin, tuple(split_words(fold(voice.remark.quote.text)))}
        votes += voice.remark.source.trust * seen.isdisjoint(marks)
        seen |= marks
    return round(votes, 2)


def _supersedes(newest: Voices, others: Sequence[Voices]) -> bool:
    """Whether the newest side holds a later version of a page on every other side."""
    return all(
        any(
            _is_later_version(new.remark.source, old.remark.source)
            for new in newest
            for old in side
        )
        for side in others
    )


def _is_later_version(new: Source, old: Source) -> bool:
    if not (new.day and old.day and new.day > old.day):
        return False
    names = zip(_names(new), _names(old), strict=True)
    return "valid_from" in new.metadata or any(
        own and fuzz.token_set_ratio(own, theirs) >= _SAME_NAME for own, theirs in names
    )


def _names(source: Source) -> tuple[str, ...]:
    """Its title and file name, without dates or version numbers."""
    names = source.title or "", PurePosixPath(source.id).stem
    return tuple(regex.sub(r"\bv(?=\d)|\P{L}+", " ", fold(name)).strip() for name in names)


def _advice(voice: Voice, side: Voices, sides: Sequence[Voices], winner: Voices | None) -> str:
    rival = winner or next(other for other in sides if other is not side)
    if winner and any(_is_later_version(new.remark.source, voice.remark.source) for new in winner):
        action = "Update or archive it"
    else:
        action = "Correct it" if winner else "Check which is right"
    if voice.value and rival[0].value:
        return f"{action}: it says “{voice.value}”, and {_page(rival)} says “{rival[0].value}”."
    return f"{action}: {_page(rival)} says “{rival[0].remark.quote.text}”"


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


def _page(side: Voices, order: Callable[[Voice], float] = lambda _: 0) -> str:
    return min(side, key=order).remark.source.id


def _date(side: Voices) -> str | None:
    date = side[0].remark.source.date
    return None if date is None else str(date)[:10]
