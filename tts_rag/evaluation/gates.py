"""Floors and ceilings that fail a build."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tts_rag.errors import InputError

MEASURES = (
    "right",
    "declined",
    "wrong",
    "strict",
    "fooled",
    "complete",
    "honest-kept",
    "false-kept",
    "gain",
    "failed",
)
_ROUNDING = 1e-9


@dataclass(frozen=True, slots=True)
class Limit:
    measure: str
    share: float
    is_floor: bool


def read_limits(
    floors: Sequence[str], ceilings: Sequence[str], measures: Sequence[str] = MEASURES
) -> list[Limit]:
    """Read limits such as "right=90%". No case may fail unless a ceiling allows it."""
    limits = [_limit(text, True, measures) for text in floors]
    limits += [_limit(text, False, measures) for text in ceilings]
    if not any(limit.measure == "failed" for limit in limits):
        limits.append(Limit("failed", 0.0, is_floor=False))
    return limits


def breaches(limits: Sequence[Limit], figures: Mapping[str, float | None], place: str) -> list[str]:
    found = []
    for limit in limits:
        value = figures[limit.measure]
        if value is None:
            found.append(f"{place}: {limit.measure} cannot be measured. Label the sources.")
        elif (limit.share - value if limit.is_floor else value - limit.share) > _ROUNDING:
            side = "under the floor" if limit.is_floor else "over the ceiling"
            found.append(f"{place}: {limit.measure} is {value:.1%}, {side} of {limit.share:.1%}.")
    return found


def _limit(text: str, is_floor: bool, measures: Sequence[str]) -> Limit:
    name, _, number = (piece.strip() for piece in text.partition("="))
    measure = name.lower().replace("_", "-")
    if measure not in measures:
        raise InputError(f"The limit {text!r} names no measure. Choose from {', '.join(measures)}.")
    wrong = InputError(f"The limit {text!r} is not a share. Write {measure}=90% or {measure}=0.9.")
    try:
        share = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
    except ValueError:
        raise wrong from None
    if not -1 <= share <= 1:
        raise wrong
    return Limit(measure, share, is_floor)
