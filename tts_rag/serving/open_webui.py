"""Open WebUI's prompt for attached files: a real question, with its sources in a <context> block.

It starts with "### Task:", as Open WebUI's jobs do.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from tts_rag.records import Source
from tts_rag.serving.refusals import Refusal

_TASK = "### Task:"
_CONTEXT = "<context>\n"
HISTORY = "<chat_history>"
_SOURCE_TAG = re.compile(r"<source((?: [\w-]{1,40}=\"[^\"]{0,500}\"){0,10})>")
_NUMBER_TAG = re.compile(r"\A<source_id>([^<]*)</source_id>")  # of older releases
_WRAPPER_TAG = re.compile(r"</?(?:source|source_context|user_query)>")
_MOST_CHUNKS = 5_000


def is_task(text: str) -> bool:
    return text.lstrip().startswith(_TASK)


def question_in(text: str) -> str:
    """The user's own words, without the prompt for attached files."""
    if not has_files(text):
        return text.lstrip().removeprefix(_TASK) if is_task(text) else text
    rest = text.rpartition("</context>")[2]
    # Some releases give the question twice: in a tag, and after the prompt.
    return (rest.partition("<user_query>")[2].partition("</user_query>")[0] or rest).strip()


def attached_files(texts: Iterable[str]) -> list[Source]:
    """The sources in the first of the texts that is a prompt for attached files."""
    prompt = next(filter(has_files, texts), "")
    return _sources(prompt.partition(_CONTEXT)[2].rpartition("</context>")[0])


def has_files(text: str) -> bool:
    """A job's chat history may itself quote a prompt with files."""
    before, _, after = text.partition(_CONTEXT)
    return _TASK in before and HISTORY not in before and "</context>" in after


def _sources(context: str) -> list[Source]:
    """Chunks of one file are one source, so that they share a vote."""
    loose, *tagged = _SOURCE_TAG.split(context, maxsplit=_MOST_CHUNKS + 1)
    if len(tagged) > 2 * _MOST_CHUNKS:
        raise Refusal(413, "too_large", f"Over {_MOST_CHUNKS:,} chunks are attached. Send fewer.")
    files: dict[str, list[str]] = {}
    for attributes, chunk in zip(tagged[::2], tagged[1::2], strict=True):
        fields = dict(re.findall(r' ([\w-]+)="([^"]*)"', attributes))
        numbered = _NUMBER_TAG.match(chunk)
        number = fields.get("id") or (numbered and numbered[1]) or len(files) + 1
        name = f"{fields.get('name') or 'attachment'} #{number}"
        files.setdefault(name, []).append(_WRAPPER_TAG.sub("", _NUMBER_TAG.sub("", chunk)).strip())
    if loose.strip() and not files:
        files["attachment"] = [loose.strip()]
    return [Source(name, "\n\n".join(chunks)) for name, chunks in files.items()]
