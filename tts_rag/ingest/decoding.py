"""Text from a file in any common encoding."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import regex

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.text.languages import detect_language

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 65_536
_SNIFFED = 4 * 2**20
_AS_WESTERN = "tts-rag-western"
_CONTROL = regex.compile(r"[\x00-\x08\x0e-\x19\x1c-\x1f]")
# What other code pages look like when read as Windows-1252: runs of accents, signs inside words.
_NOT_WESTERN = regex.compile(
    r"[À-ÿ]{4}|[^\x00-\x7f\xa0]{5}|\p{L}[¹³¼¾¿¥£±¶¤¦¨¬¯¸]\p{L}|\p{Ll}[ŽÕ]|[ƒˆ˜‡]"
)
_LEGACY = [
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("cp874", "cp932", "cp949", "gb18030", "big5", "euc_jp", "koi8_r", "iso8859_2", "mac_roman"),
]
_BY_LANGUAGE = {
    **dict.fromkeys(("cs", "sk", "pl", "hu", "sl", "hr", "bs", "sr", "sh", "ro"), "cp1250"),
    **{"tr": "cp1254", "lt": "cp1257", "lv": "cp1257"},
}
_TELLS_A_LANGUAGE = 100  # characters
_WIDER = {
    **{"iso8859-1": "cp1252", "ascii": "cp1252", "iso8859-9": "cp1254", "tis-620": "cp874"},
    **{"shift_jis": "cp932", "euc_kr": "cp949", "gb2312": "gb18030", "gbk": "gb18030"},
}


def read_text(path: str | os.PathLike[str], declared: str | None = None) -> str:
    """Return a file's text, with every line ending as a line feed.

    `declared` is the encoding that the file names for itself, which is often wrong.
    """
    with open_text(path, declared) as file:
        return _without_marks(file.read())


def open_text(path: str | os.PathLike[str], declared: str | None = None) -> TextIO:
    """Open a file of any size in the encoding that its start has."""
    try:
        with Path(path).open("rb") as file:
            start = file.read(_SNIFFED)
        encoding = _encoding(start, declared)
        sample = start[:_SAMPLE].decode(encoding or "ascii", "replace")
        if encoding is None or len(_CONTROL.findall(sample)) > max(1, len(sample) / 50):
            raise InputError(f"{path} is binary or in an unknown encoding. Save it as UTF-8 text.")
        # A start in plain ASCII says nothing about the accents that come later.
        errors = _AS_WESTERN if encoding == "utf-8" and start.isascii() else "replace"
        return Path(path).open(encoding=encoding, errors=errors)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_lines(file: TextIO) -> Iterator[str | None]:
    """Yield each line, or None for one past the limit, which is never held whole."""
    while line := file.readline(limits.LONGEST_ROW + 1):
        if len(line) <= limits.LONGEST_ROW or line.endswith("\n"):
            yield _without_marks(line)
            continue
        yield None
        while line and not line.endswith("\n"):
            line = file.readline(limits.LONGEST_ROW)


def _without_marks(text: str) -> str:
    """Drop the byte order marks of files joined with `cat`, padding, and DOS's end mark."""
    return text.replace("\ufeff", "").replace("\0", "").removesuffix("\x1a")


def _encoding(content: bytes, declared: str | None) -> str | None:
    for mark, encoding in _MARKS:
        if content.startswith(mark):
            return encoding
    if wide := _unmarked_utf16(content[:_SAMPLE]):
        return wide if _attempt(content, wide) is not None else None
    if b"\x1b$B" in content and _attempt(content, "iso2022_jp_ext") is not None:
        return "iso2022_jp_ext"  # Japanese mail: seven bits, and so valid UTF-8 too
    if _attempt(content, "utf-8") is not None:
        return "utf-8"
    damaged = content.decode("utf-8", "replace")
    lost = damaged.count("\ufffd")
    if len(damaged) - len(damaged.encode("ascii", "ignore")) > 10 * lost:
        return "utf-8"  # with a few broken bytes: a code page would garble all of it
    if declared and (named := _code_page(declared)) and _attempt(content, named) is not None:
        return named
    # Statistical detection is unreliable on short Western text, the commonest case.
    western = _attempt(content, "cp1252")
    if western is not None and not _NOT_WESTERN.search(western[:_SAMPLE]):
        return _latin_code_page(content, western)

    from charset_normalizer import from_bytes

    whole_lines = content[: content.rfind(b"\n") + 1] if len(content) == _SNIFFED else content
    if guess := from_bytes(whole_lines or content, cp_isolation=_LEGACY).best():
        return guess.encoding
    return None if western is None else "cp1252"


def _latin_code_page(content: bytes, western: str) -> str:
    """Turkish or Czech passes for Windows-1252, with wrong letters. Its language still shows."""
    sample = " ".join(line for line in western[:_SAMPLE].splitlines() if not line.isascii())
    language = detect_language(sample, likely=["en"]) if len(sample) >= _TELLS_A_LANGUAGE else ""
    own = _BY_LANGUAGE.get(language)
    return own if own and _attempt(content, own) is not None else "cp1252"


def _code_page(label: str) -> str | None:
    """As browsers do, take a label for the wider code page that Windows writes under it."""
    try:
        name = codecs.lookup(label.lower().removeprefix("x-").replace("windows-874", "cp874")).name
    except LookupError:
        return None
    name = _WIDER.get(name, name)
    return name if name.replace("-", "_") in _LEGACY or name.startswith("iso8859") else None


def _unmarked_utf16(sample: bytes) -> str | None:
    """Spaces, digits and Latin letters leave a zero in every other byte."""
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) <= max(1, len(sample) / 40, 4 * min(even, odd)):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _attempt(content: bytes, encoding: str) -> str | None:
    try:
        # The start of a long file may end inside a character.
        return codecs.getincrementaldecoder(encoding)().decode(content, len(content) < _SNIFFED)
    except UnicodeError:
        return None


def _read_as_western(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WESTERN, _read_as_western)
