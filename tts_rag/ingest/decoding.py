"""Text from a file in any common encoding."""

from __future__ import annotations

import codecs
import os
from pathlib import Path

import regex

from tts_rag.errors import InputError

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 65_536
_CONTROL = regex.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# What other code pages look like when read as Windows-1252: runs of accents, signs inside words.
_NOT_WESTERN = regex.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f\xa0]{5}|\p{L}[¹³¼¾¿¥£±¶¤¦¨¬¯¸]\p{L}|\p{Ll}[ŽÕ]|[ƒˆ˜‡]"
)
_LEGACY = [
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("cp874", "cp932", "cp949", "gb18030", "big5", "euc_jp", "koi8_r", "iso8859_2", "mac_roman"),
]


def read_text(path: str | os.PathLike[str]) -> str:
    """Return a file's text, with every line ending as a line feed."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    text = _decode(content)
    if text is None or len(_CONTROL.findall(text[:_SAMPLE])) > len(text[:_SAMPLE]) / 50:
        raise InputError(f"{path} is binary or in an unknown encoding. Save it as UTF-8 text.")
    # Files joined with `cat` have a byte order mark at each seam.
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(content: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return _attempt(content, encoding)
    if wide := _unmarked_utf16(content[:_SAMPLE]):
        return _attempt(content, wide)
    if (text := _attempt(content, "utf-8")) is not None:
        return text
    damaged = content.decode("utf-8", "replace")
    lost = damaged.count("\ufffd")
    if len(damaged) - len(damaged.encode("ascii", "ignore")) > 10 * lost:
        return damaged  # UTF-8 with a few broken bytes: a code page would garble all of it
    # Statistical detection is unreliable on short Western text, the commonest case.
    western = _attempt(content, "cp1252")
    if western is not None and not _NOT_WESTERN.search(western[:_SAMPLE]):
        return western

    from charset_normalizer import from_bytes

    guess = from_bytes(content, cp_isolation=_LEGACY).best()
    return western if guess is None else str(guess)


def _unmarked_utf16(sample: bytes) -> str | None:
    """Spaces, digits and Latin letters leave a zero in every other byte."""
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) <= max(len(sample) / 40, 4 * min(even, odd)):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _attempt(content: bytes, encoding: str) -> str | None:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return None
