"""The baseline for an LLM: a search's top passages in one prompt, with no filter and no check."""

from __future__ import annotations

import regex

from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.prompting import Prompter
from tts_rag.backends.llm.prose import declines
from tts_rag.journal import Journal
from tts_rag.llm.quoting import inert_line, restored
from tts_rag.llm.replies import ask_one
from tts_rag.parts import Excerpt
from tts_rag.records import Answer, Kind, Status, Verdict
from tts_rag.retrieve.corpus import Corpus, language_of, passage_of
from tts_rag.writing.quotes import citation_of

_PASSAGES = 12


def plain_rag(prompter: Prompter, corpus: Corpus, question: str, journal: Journal) -> Answer:
    hits = corpus.search(question, max(_PASSAGES, len(corpus.given)))
    shown = [Excerpt(hit.source, (passage_of(hit),), language_of(hit)) for hit in hits]
    request = prompter.request(
        prompts.PLAIN_RAG, journal, shown, numbered=True, question=inert_line(question)
    )
    text = restored(ask_one(prompter.llm, request, journal).text)
    cited = set(map(int, regex.findall(r"\[(\d{1,3})\]", text)))
    ids = dict.fromkeys(hit.source_id for hit in hits)
    return Answer(
        text,
        Status.UNANSWERED if declines(text) else Status.UNCORROBORATED,
        tuple(citation_of(n, h.source, passage_of(h)) for n, h in enumerate(hits, 1) if n in cited),
        (),
        tuple(Verdict(each, True, None, Kind.NOT_JUDGED, "Filtering is off.") for each in ids),
        tuple(journal.warnings),
        journal.usage,
    )
