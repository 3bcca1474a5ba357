"""MDX: Markdown, once its imports and components' tags are gone. Lines keep their numbers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.documents import File, Reading
from tts_rag.ingest.formats.markdown import markdown_document
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.outline import CODE_BLOCK

_BRACES = r"\{(?:[^{}]|\{[^{}]*+\})*+\}"
_SYNTAX = re.compile(
    rf"{CODE_BLOCK}|`[^`\n]*`"
    r"|(?P<comment>\{/\*(?:(?!\{/\*).)*?\*/\})"
    r"|(?P<module>^(?:import (?:[{*'\"]|\w+(?:,| from ))|export (?:const|let|default|function|\{))"
    r"(?:[^\n]|\n(?!\s*\n))*+)"
    rf"""|(?P<tag></?[A-Z][\w.]*+(?:[^<>{{"']|"[^"]*+"|'[^']*+'|{_BRACES}){{0,2000}}+>)""",
    re.DOTALL | re.MULTILINE,
)
_CAPTION = re.compile(r"""\b(?:title|label|summary)=(?:"([^"\n]*)"|'([^'\n]*)')""")


def read_mdx(file: File, options: ReadOptions) -> Iterator[Reading]:
    def shown(match: re.Match[str]) -> str:
        if not (match["module"] or match["tag"] or (match["comment"] and not options.hidden_text)):
            return match[0]
        caption = _CAPTION.search(match["tag"] or "")
        return (f"{caption[1] or caption[2] or ''}: " if caption else "") + "\n" * match[0].count(
            "\n"
        )

    text = _SYNTAX.sub(shown, read_text(file.path, encoding=file.encoding))
    yield from markdown_document(file, text, options)
