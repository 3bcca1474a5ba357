"""reStructuredText, which docutils makes a web page of. Nothing that it includes is read."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator

import docutils.core

from tts_rag.ingest import limits
from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.draft import Draft, whole_document
from tts_rag.ingest.formats.html import write_page
from tts_rag.ingest.options import ReadOptions

_SETTINGS = {
    **{"file_insertion_enabled": False, "raw_enabled": False, "_disable_config": True},
    **{"report_level": 5, "halt_level": 5, "traceback": True, "embed_stylesheet": False},
    **{"doctitle_xform": False, "docinfo_xform": False, "initial_header_level": 1},
    **{"syntax_highlight": "none", "line_length_limit": limits.LONGEST_ROW},
    **{"output_encoding": "unicode", "math_output": "MathML"},
}
# docutils drops a directive that it does not know, such as Sphinx's, with all the text in it.
_STANDARD = (
    "attention|caution|danger|error|hint|important|note|tip|warning|admonition|image|figure|topic"
    "|table|list-table|csv-table|math|rubric|contents|include|raw|meta|role|default-role|sectnum"
)
_DIRECTIVE = re.compile(
    rf"^( *)\.\. (?!(?:{_STANDARD})::)([\w:-]+):: *(.*)\n(?:\1 +:[\w-]+:.*\n)*", re.MULTILINE
)
_CODE = ("code", "code-block", "sourcecode", "parsed-literal")
_NO_TEXT = ("toctree", "index", "highlight", "literalinclude", "currentmodule", "automodule")
_ROLE = re.compile(r"(?<!\w):(?!(?:sup|sub|math):)[\w:-]{1,40}:`~?([^`<]*)(?:<[^`>]*>)?`")


def read_rst(file: File, options: ReadOptions) -> Iterator[Reading]:
    source = _DIRECTIVE.sub(_standard, read_text(file.path, encoding=file.encoding) + "\n")
    source = _ROLE.sub(lambda role: role[1].strip(), source)
    settings = _SETTINGS | {"warning_stream": io.StringIO()}
    page = docutils.core.publish_parts(source, writer="html5", settings_overrides=settings)["body"]
    if options.hidden_text:
        page = re.sub(r"<!-- (.*?) -->", r"<p>\1</p>", page, flags=re.DOTALL)
    draft = Draft()
    write_page(page, draft, options.hidden_text)
    yield from whole_document(file, draft.text, draft.layout, draft.title)


def _standard(directive: re.Match[str]) -> str:
    indent, name, argument = directive.groups()
    if name in _NO_TEXT:
        return f"{indent}.. {name}\n"  # a comment
    if name in _CODE:
        return f"{indent}::\n\n"
    label = argument if ":" in name or name in ("function", "class") else f"{name}: {argument}"
    return f"{indent}{label}\n\n"
