"""Numbers that a format draws, written as text: a list's counters, and raised figures."""

from __future__ import annotations

import re
from collections.abc import Sequence

_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


def counter(number: int, style: str) -> str:
    """Write a list item's number as "1", "a", "A", "i" or "I" would go on."""
    written = ""
    if style in "aA" and 0 < number < 1000:
        written = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style in "iI" and 0 < number < 400:
        tens = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc")
        ones = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
        written = "c" * (number // 100) + tens[number // 10 % 10] + ones[number % 10]
    return (written.upper() if style.isupper() else written) or str(number)


def superscript(text: str, before: Sequence[str]) -> str:
    """Keep raised digits from joining the figure before them: 10⁶ is not 106, nor $50¹ $501."""
    last = next(filter(None, reversed(before)), "")
    joins = re.search(r"\d[.,]?\Z", last[-2:]) and re.match(r"[-−]?\d", text)
    return text.translate(_RAISED) if joins else text
