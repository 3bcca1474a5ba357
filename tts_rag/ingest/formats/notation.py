"""What a format draws, written as text: a list's counters, raised figures and formulas."""

from __future__ import annotations

import re
import unicodedata

_RAISED = str.maketrans("0123456789+-−–()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁽⁾ⁿ")
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SYMBOLS = {
    **{"times": "×", "cdot": "·", "div": "÷", "pm": "±", "le": "≤", "leq": "≤", "ge": "≥"},
    **{"geq": "≥", "ne": "≠", "neq": "≠", "approx": "≈", "sum": "∑", "prod": "∏", "int": "∫"},
    **{"infty": "∞", "to": "→", "rightarrow": "→", "circ": "°", "lambda": "λ"},
    **dict.fromkeys(("left", "right", "text", "mathrm", "mathbf", "mathit", "operatorname"), ""),
}
_LATEX_TOKEN = re.compile(r"\\[A-Za-z]+ ?|\\.|.", re.DOTALL)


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


def tick_box(ticked: bool) -> str:
    return "☒" if ticked else "☐"


def superscript(text: str) -> str:
    """10⁶ is not 106, nor $50¹ $501. The "nd" of "2nd" stays."""
    return text if re.search(r"[^\W\d]{2}", text) else text.translate(_RAISED)


def subscript(text: str, before: str) -> str:
    """Digits are lowered only beside a figure or a fraction's bar: people type "CO2"."""
    return text.translate(_LOWERED) if re.search(r"[\d/⁄]\Z", before[-1:]) else text


def fraction(above: str, below: str) -> str:
    return f" {_grouped(above)}/{_grouped(below)} "


def power(exponent: str) -> str:
    raised = exponent.strip().translate(_RAISED)
    return f"^{_grouped(exponent)}" if any(map(str.isascii, raised)) else raised


def index(text: str) -> str:
    return text.translate(_LOWERED) if text.isdecimal() else f"_{_grouped(text)} "


def root(radicand: str, degree: str = "") -> str:
    return f" {power(degree) if degree else ''}√{_grouped(radicand)} "


def from_latex(formula: str) -> str:
    """Write a formula as one would type it. A command that has no sign stays as it is."""
    tokens = _LATEX_TOKEN.findall(formula)[::-1]

    def until(closing: str | None) -> str:
        pieces = []
        while tokens and tokens[-1] != closing:
            pieces.append(term())
        del tokens[-1:]
        return "".join(pieces)

    def term() -> str:
        match token := tokens.pop().rstrip() if tokens else "":
            case "{":
                return until("}")
            case "^":
                return power(term())
            case "_":
                return index(term())
            case r"\frac":
                return fraction(term(), term())
            case r"\sqrt":
                degree = until("]")[1:] if tokens[-1:] == ["["] else ""
                return root(term(), degree)
            case "" | "&" | "\\" | "\\," | "\\;":
                return " "
        return _symbol(token[1:]) if token.startswith("\\") else token

    return " ".join(until(None).split())


def _symbol(name: str) -> str:
    if name in _SYMBOLS or not name.isalpha():
        return _SYMBOLS.get(name, name).replace("\\", "; ")
    try:
        return unicodedata.lookup(f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name}")
    except KeyError:
        return f" {name} "


def _grouped(text: str) -> str:
    text = text.strip()
    return text if re.fullmatch(r"[\d.,]+|\w|\([^()]*\)", text) else f"({text})"
