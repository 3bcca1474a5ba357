"""A chat client's own prompts, such as for a title. They are no questions for the documents."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence

from tts_rag.llm import Message
from tts_rag.serving import open_webui
from tts_rag.serving.manners import Manners
from tts_rag.text.sentences import QUESTION_MARKS

_SPEAKER = re.compile(
    r"(?:^|[>\"])[ \t]{0,8}(?:user|human)(?: input)? ?[:：]\s*(\S.*)", re.I | re.M
)
_LISTS = ("tags", "follow_ups", "queries")
_TITLE_LENGTH = 60


def is_job(messages: Sequence[Message], manners: Manners) -> bool:
    """The instruction is the last message, or a system prompt above a transcript."""
    last = messages[-1].content
    if open_webui.has_files(last):
        return False
    if open_webui.is_task(last) and (open_webui.HISTORY in last or _SPEAKER.search(last)):
        return True
    above = [m.content for m in messages[:-1] if m.role == "system"] if len(messages) == 2 else []
    is_formal = open_webui.is_task(last) or bool(_SPEAKER.search(last))
    return any(manners.asks_for_title(text, from_a_program=is_formal) for text in (last, *above))


def reply_without_llm(messages: Sequence[Message], wants_json: bool) -> str:
    """The user's first words as a title. To any other job there is nothing to add."""
    last = messages[-1].content
    instructions = "".join(m.content for m in messages[:-1] if m.role == "system")
    instructions += last.partition(open_webui.HISTORY)[0]
    if '"title"' in instructions or (wants_json and not open_webui.is_task(last)):
        return json.dumps({"title": _title(messages)}, ensure_ascii=False)
    if open_webui.is_task(last) and (wants_json or "json" in instructions.lower()):
        return json.dumps({name: [] for name in _LISTS if f'"{name}"' in instructions})
    return _title(messages)


def _title(messages: Sequence[Message]) -> str:
    asked = [message.content.strip() for message in messages if message.role == "user"]
    last = messages[-1].content.strip()
    # A prompt's examples come before its transcript.
    if spoken := _SPEAKER.search(last.partition(open_webui.HISTORY)[2] or last):
        first = spoken[1]
    elif len(messages) > 1 and asked:
        first = asked[0].partition("\n")[0]
    else:  # a transcript without known speakers, below the instruction
        lines = [line for line in last.splitlines() if any(map(str.isalnum, line))]
        asking = (line for line in lines[1:] if line.rstrip().endswith(QUESTION_MARKS))
        first = re.sub(r"^\w{1,12} ?[:：]\s*", "", next(asking, last.rpartition("\n")[2]))
    first = first.strip() or "Question"
    return first if len(first) <= _TITLE_LENGTH else f"{first[:_TITLE_LENGTH].rstrip()}…"
