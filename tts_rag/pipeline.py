"""The path of a question.

retrieve → draft → split into claims → judge stances → group into voters    (Steps.gather)
→ score → filter → answer again → check citations                           (Steps.answer)
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Self

from tts_rag.errors import TTSRagError
from tts_rag.evidence.parts import Judge
from tts_rag.journal import Journal
from tts_rag.records import Answer, Selection, Source
from tts_rag.scoring.rules import named_rule
from tts_rag.scoring.table import Rule
from tts_rag.settings import Settings
from tts_rag.steps import Steps, Where

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.llm import LLM


class Pipeline:
    """Answers questions from sources that may disagree. Threads can share one.

    `llm` is a server's URL or "vllm:MODEL"; without it, small local models do every step.
    `judge` is "embedded" or "llm". `rule` is "default", "ballot" or "paper". Each can also be
    an object of your own. `settings` is a Settings or the path of a TOML file.
    """

    def __init__(
        self,
        index: Index | None = None,
        *,
        llm: str | LLM | None = None,
        judge: str | Judge | None = None,
        rule: str | Rule | None = None,
        settings: Settings | str | os.PathLike[str] | None = None,
    ) -> None:
        settings = settings if isinstance(settings, Settings) else Settings.load(settings)
        rule = rule or settings.rule
        self._rule = named_rule(rule, settings.prefer_newest) if isinstance(rule, str) else rule
        self._steps = Steps(settings, index, llm, judge, decoys=rule not in ("ballot", "paper"))

    def answer(
        self,
        question: str,
        *,
        sources: Iterable[Source] | None = None,
        where: Where = None,
        filter: bool = True,
    ) -> Answer:
        """Answer from `sources`, or from the index. `filter=False` keeps every source."""
        journal = Journal()
        if not filter:
            return self._steps.answer_unfiltered(question, sources, where, journal)
        evidence = self._steps.gather(question, sources, where, journal)
        return self._steps.answer(evidence, self._rule, journal)

    def select(
        self, question: str, *, sources: Iterable[Source] | None = None, where: Where = None
    ) -> Selection:
        """Return the claims and a verdict for each source, without writing an answer."""
        journal = Journal()
        evidence = self._steps.gather(question, sources, where, journal)
        return self._steps.select(evidence, self._rule, journal)

    def answer_many(
        self, questions: Iterable[str], *, where: Where = None, filter: bool = True
    ) -> list[Answer | TTSRagError]:
        """Answer each question from the index. One that fails leaves its error in its place."""
        results: list[Answer | TTSRagError] = []
        for question in [questions] if isinstance(questions, str) else questions:
            try:
                results.append(self.answer(question, where=where, filter=filter))
            except TTSRagError as error:
                results.append(error)
        return results

    def close(self) -> None:
        """Release the LLM connection or engine that this pipeline opened."""
        self._steps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
