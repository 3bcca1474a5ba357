"""Each origin's track record, and the trust settings that it suggests."""

from __future__ import annotations

import glob
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import orjson

from tts_rag.audit.report import Conflict, OriginRecord, Ruling
from tts_rag.audit.sentences import Link
from tts_rag.records import Source

_LEAST_TRUST = 0.1  # at 0 a page could no longer answer what only it covers


def track_records(
    sources: Sequence[Source],
    links: Sequence[Link],
    conflicts: Sequence[Conflict],
) -> tuple[OriginRecord, ...]:
    confirmed = {
        sentence
        for one, other in (
            (link.one.sentence, link.other.sentence) for link in links if link.agrees
        )
        if one.source.origin != other.source.origin
        and not (one.is_superseded or other.is_superseded)
        for sentence in (one, other)
    }
    confirmations = Counter(sentence.source.origin for sentence in confirmed)
    outcomes: dict[str, Counter[str]] = defaultdict(Counter)
    for conflict in conflicts:
        fared = {
            (quote.origin, Ruling.OLDER if quote.superseded else side.outcome)
            for side in conflict.sides
            for quote in side.quotes
        }
        for origin, outcome in fared:
            outcomes[origin][outcome] += 1
    trust = {str(source.origin): source.trust for source in sources}
    records = [
        OriginRecord(
            origin,
            confirmations[origin],
            **{ruling.name.lower(): outcomes[origin][ruling] for ruling in Ruling},
            suggested_trust=_suggestion(outcomes[origin], trust[origin]),
        )
        for origin in trust
    ]
    return tuple(sorted(records, key=lambda r: (-r.lost, -r.conflicts, -r.confirmed, r.origin)))


def trust_settings(records: Sequence[OriginRecord], current: Mapping[str, float]) -> str:
    """TOML with the trust settings in use and the suggested ones, each with its reason."""
    suggested = {_pattern(r.origin): r for r in records if r.suggested_trust is not None}
    lines = [
        "# Suggested by `tts-rag audit`. Review each line: a page that loses may be the right one.",
        "[trust]",
        *(f"{_key(name)} = {current[name]!r}" for name in current if name not in suggested),
        *(
            f"{_key(origin)} = {record.suggested_trust}"
            f"  # older: {record.older}, outvoted: {record.outvoted}, prevailed: {record.prevailed}"
            for origin, record in suggested.items()
        ),
    ]
    return "\n".join(lines) + "\n"


def _suggestion(outcomes: Counter[str], trust: float) -> float | None:
    """The share of its settled conflicts that it won, with one win to start from.

    Losing for want of trust does not count, or a low trust would feed itself.
    """
    won, lost = outcomes[Ruling.PREVAILED] + 1, outcomes[Ruling.OLDER] + outcomes[Ruling.OUTVOTED]
    share = max(round(won / (won + lost), 2), _LEAST_TRUST)
    return share if lost and share < trust else None


def _pattern(origin: str) -> str:
    """In a key, "*" would stand for every page, and a backslash for a slash."""
    return glob.escape(origin).replace("\\", "?")


def _key(name: str) -> str:
    """A JSON string is a TOML string, but for one control character."""
    return orjson.dumps(name).decode().replace("\x7f", "\\u007f")
