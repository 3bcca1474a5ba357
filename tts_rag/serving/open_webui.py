"""Open WebUI sends its own prompts to the chat model. Both kinds start with "### Task:".

A job (a title, tags, follow-up questions) is no question for the documents. The prompt for
attached files is a real question, with its sources in a <context> block.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from tts_rag.records import Source
from tts_rag.serving.refusals import Refusal

_TASK = "### Task:"
_CONTEXT = "<context>\n"
_HISTORY = "<chat_history>"
_SOURCE_TAG = re.compile(r"<source((?: [\w-]{1,40}=\"[^\"]{0,500}\"){0,10})>")
_NUMBER_TAG = re.compile(r"\A<source_id>([^<]*)</source_id>")  # of older releases
_WRAPPER_TAG = re.compile(r"</?(?:source|source_context|user_query)>")
_LISTS = ("tags", "follow_ups", "queries")
_TITLE_LENGTH = 60
_MOST_CHUNKS = 5_000


def is_job(text: str) -> bool:
    return text.lstrip().startswith(_TASK) and not _has_files(text)


def question_in(text: str) -> str:
    """The user's own words, without the prompt for attached files."""
    if not _has_files(text):
        return text
    rest = text.rpartition("</context>")[2]
    # Some releases give the question twice: in a tag, and after the prompt.
    return (rest.partition("<user_query>")[2].partition("</user_query>")[0] or rest).strip()


def attached_files(texts: Iterable[str]) -> list[Source]:
    """The sources in the first of the texts that is a prompt for attached files."""
    prompt = next(filter(_has_files, texts), "")
    return _sources(prompt.partition(_CONTEXT)[2].rpartition("</context>")[0])


def reply_without_llm(job: str) -> str:
    """The JSON that the job asks for: the user's first words as a title, else nothing to add."""
    instructions, _, history = job.partition(_HISTORY)
    if '"title"' in instructions:
        first = history.partition("USER:")[2].strip().partition("\n")[0]
        title = first if len(first) <= _TITLE_LENGTH else f"{first[:_TITLE_LENGTH].rstrip()}…"
        return json.dumps({"title": title or "Question"}, ensure_ascii=False)
    return json.dumps({name: [] for name in _LISTS if f'"{name}"' in instructions})


def _has_files(text: str) -> bool:
    """A job's chat history may itself quote a prompt with files."""
    before, _, after = text.partition(_CONTEXT)
    return _TASK in before and _HISTORY not in before and "</context>" in after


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
