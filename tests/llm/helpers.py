"""Records for tests of the LLM parts."""

from tts_rag.evidence.parts import Excerpt, Question
from tts_rag.llm import Message, Request
from tts_rag.records import Passage, Source

QUESTION = Question("When did the Orla bridge open?", "en")


def excerpt(source_id, *texts, **details):
    passages = tuple(Passage(text, f"line {line}") for line, text in enumerate(texts, 1))
    return Excerpt(Source(source_id, "\n".join(texts), **details), passages, "en")


def request(text, schema=None):
    return Request((Message("system", "Be brief."), Message("user", text)), 50, schema)
