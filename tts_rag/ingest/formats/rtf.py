"""Rich Text. anydoc converts it, after the same edits as Word's."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tts_rag.errors import InputError
from tts_rag.ingest import limits
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, Properties, whole_document
from tts_rag.ingest.formats.converted import Writer, convert
from tts_rag.ingest.formats.notation import superscript, tick_box
from tts_rag.ingest.formats.package import day
from tts_rag.ingest.options import ReadOptions

_TOKEN = re.compile(r"\\([a-zA-Z]+)(-?\d+)? ?|\\'\w\w|\\.|[{}]|[^\\{}]+", re.DOTALL)
_SAVED = re.compile(r"\\revtim\\yr(\d{4})\\mo(\d+)\\dy(\d+)")
_FORM_FIELD = re.compile(r"\\fftype([12])((?:(?!\\fftype|\\fldrslt).){0,20000})\\fldrslt ?", re.S)
_HEADING_STYLE = re.compile(r"\{\\s(\d+)[^{};]* (?:heading ([1-6])|title);", re.IGNORECASE)
_UNCHANGED = 25  # as a field's result: its default holds
_SWITCHES = ("v", "deleted", "super")


def read_rtf(file: File, options: ReadOptions) -> Iterator[Reading]:
    source = file.path.read_bytes().decode("latin-1")
    saved = _SAVED.search(source)
    date = saved and day("{}-{:0>2}-{:0>2}".format(*saved.groups()))
    draft = write_rtf(source, options.hidden_text)
    yield from whole_document(file, draft.text, draft.layout, draft.title, Properties(None, date))


def write_rtf(source: str, hidden_text: bool) -> Draft:
    """`source` has a character for each of the file's bytes."""
    limits.require_size(len(source), limits.LARGEST_TEXT)
    if not source.lstrip().startswith("{\\rtf"):
        raise InputError("not Rich Text. Give it the ending of its real type.")
    edited = "".join(_edited(_FORM_FIELD.sub(_with_result, source), hidden_text))
    document = convert(edited.encode("latin-1"), "rtf")
    return Writer(document, hidden_text).write_prose(document.blocks)


def _edited(source: str, hidden_text: bool) -> Iterator[str]:
    """anydoc reads hidden and deleted text, and runs raised figures into the ones before them."""
    unseen = {"deleted"} if hidden_text else {"deleted", "v"}
    levels = {style: int(level or 1) - 1 for style, level in _HEADING_STYLE.findall(source)}
    on: frozenset[str] = frozenset()
    outer: list[frozenset[str]] = []
    position = 0
    while token := _TOKEN.match(source, position):
        text, word, position = token[0], token[1], token.end()
        if text == "{":
            outer.append(on)
        elif text == "}":
            on = outer.pop() if outer else on
        elif word == "bin":  # raw bytes, among which braces mean nothing
            position += max(int(token[2] or 0), 0)
            text = source[token.start() : position]
        elif word == "s" and token[2] in levels:  # anydoc does not go by a style's name
            text += f"\\outlinelevel{levels[token[2]]} "
        elif word in _SWITCHES:
            on = on - {word} if token[2] == "0" else on | {word}
        elif word in ("plain", "nosupersub", "sub"):
            on = frozenset() if word == "plain" else on - {"super"}
        elif on & unseen and word in (None, "u") and text != "\\*":
            text = "{}"
        elif "super" in on and not text.startswith("\\"):
            text = _escaped(superscript(text))
        yield text


def _with_result(field: re.Match[str]) -> str:
    numbers = dict(re.findall(r"\\ff(res|defres)(\d+)", field[2]))
    result = int(numbers.get("res", _UNCHANGED))
    result = int(numbers.get("defres", 0)) if result == _UNCHANGED else result
    if field[1] == "1":
        return f"{field[0]} {_escaped(tick_box(bool(result)))}"
    choices = re.findall(r"\\ffl ([^{}]*)", field[2])
    return f"{field[0]} {''.join(choices[result : result + 1])}"


def _escaped(text: str) -> str:
    return re.sub("[²³¹\u0100-\u7fff]", lambda sign: f"{{\\uc0\\u{ord(sign[0])} }}", text)
