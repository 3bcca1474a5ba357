"""A follow-up, reworded by an LLM to stand alone."""

from __future__ import annotations

from collections.abc import Sequence

from tts_rag.backends.llm.prompts import REWORD, SYSTEM
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.budget import fit
from tts_rag.llm.chat import LLM, Message, Request
from tts_rag.llm.quoting import inert_line, source_block
from tts_rag.llm.replies import ask
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import QUESTION_MARKS
from tts_rag.text.words import content_words, stems

_TURNS_SHOWN = 6
_ROOM = 200  # characters that a rewording may add


def reworded(
    question: str, turns: Sequence[Message], llm: LLM, settings: Settings, journal: Journal
) -> str | None:
    """None if the reply is not that question with words from the conversation."""
    turns = turns[-_TURNS_SHOWN:]

    def build(texts: Sequence[str]) -> Request:
        lines = (f"{turn.role}: {text}" for turn, text in zip(turns, texts, strict=True))
        task = REWORD.format(
            conversation=source_block("\n".join(lines)), question=inert_line(question)
        )
        return Request((SYSTEM, Message("user", task)), settings.llm_max_tokens)

    fitted = fit(llm, settings, [turn.content for turn in turns], build)
    [reply] = ask(llm, [fitted if isinstance(fitted, LLMError) else fitted[0]], journal)
    if isinstance(reply, LLMError) or reply.cut_off:
        return None
    text = reply.text.strip('"“”*` ').removeprefix("Last question:").strip()
    return text if _is_rewording(text, question, turns) else None


def _is_rewording(text: str, question: str, turns: Sequence[Message]) -> bool:
    """Small models answer the question instead, or repeat an earlier one."""
    if text == question:
        return True
    said = [turn.content for turn in turns]
    if not text or "\n" in text or len(text) > len(question) + _ROOM or text in said:
        return False
    language = detect_language(text)
    new, asked, known = (
        stems(content_words(words, language)) for words in (text, question, " ".join(said))
    )
    still_asks = text.endswith(QUESTION_MARKS) or not question.endswith(QUESTION_MARKS)
    added = new - asked
    keeps = 2 * len(new & asked) >= len(asked)
    return still_asks and keeps and 2 * len(added & known) >= max(len(added), 1)
