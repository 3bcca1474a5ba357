"""Records for tests of the LLM parts."""

import time

from tts_rag.llm import Message, Request
from tts_rag.parts import Excerpt, Question
from tts_rag.records import Passage, Source

QUESTION = Question("When did the Orla bridge open?", "en")
SOURCES = [
    Source("archive", "After six years of work, the Orla bridge opened in 1932."),
    Source("blog", "Few know that the span over the Orla opened in 1957, after the war."),
    Source("city", "Town records: a steel crossing of the river opened in 1932 to much applause."),
    Source("guide", "Walk along the quay to see the old bridge, which opened in 1932."),
]


def excerpt(source_id, *texts, **details):
    passages = tuple(Passage(text, f"line {line}") for line, text in enumerate(texts, 1))
    return Excerpt(Source(source_id, "\n".join(texts), **details), passages, "en")


def request(text, schema=None):
    return Request((Message("system", "Be brief."), Message("user", text)), 50, schema)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
