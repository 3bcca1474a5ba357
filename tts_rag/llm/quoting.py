"""Putting untrusted text into a prompt, as data."""

from __future__ import annotations

import regex

# Every tag and special token needs an angle or a square bracket. "x < 5" and "[--flag]" may stay.
_TAG_START = regex.compile(r"[<＜﹤](?! ?[\d=])")
_MARKER_OR_TOKEN = regex.compile(
    r"[\[［【〔](?=[^\[［【〔\]］】〕]{0,40}(?:\d|[A-Z]{3}))([^\[［【〔\]］】〕]*+)[\]］】〕]"
)
# Controls, lone surrogates, direction overrides and invisible tag characters.
_HIDDEN = regex.compile(r"(?V1)[[\p{Cc}--\s]\p{Cs}\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")
_QUOTED_TAG = regex.compile(r"‹(?=[^\s‹›>][^‹›>\n]{0,80}>)")


def inert(text: str) -> str:
    """Make text unable to form a tag, a citation marker or a chat template's special token."""
    return _MARKER_OR_TOKEN.sub(r"(\1)", _TAG_START.sub("‹", _HIDDEN.sub("", text)))


def inert_line(text: str) -> str:
    return " ".join(inert(text).split())


def restored(reply: str) -> str:
    """Give a placeholder such as <name>, copied from quoted text, its bracket back."""
    return _QUOTED_TAG.sub("<", reply)


def source_block(text: str) -> str:
    return f"<source>\n{inert(text)}\n</source>"
