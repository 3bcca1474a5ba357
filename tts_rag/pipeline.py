"""The path of a question.

plan → search and rerank → draft claims → judge stances → relate → tabulate    (Steps.gather)
→ weigh by the track record, if there is one                                   (consult)
→ score → filter → answer again → check citations                              (Steps.answer)
"""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from typing import TYPE_CHECKING, Self, TypedDict, Unpack

from tts_rag.errors import InputError, TTSRagError
from tts_rag.journal import Journal
from tts_rag.limits import check_filter, check_part
from tts_rag.parts import Judge
from tts_rag.records import Answer, Selection, Source
from tts_rag.scoring.rules import named_rule
from tts_rag.scoring.table import Rule
from tts_rag.settings import Settings
from tts_rag.steps import Steps, Where
from tts_rag.streaming import async_stream_of, result_of, stream_of
from tts_rag.track_record.learning import consult, give_feedback
from tts_rag.track_record.store import TrackRecord
from tts_rag.voting.evidence import Evidence

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.llm import LLM, Message


class Options(TypedDict, total=False):
    """The keyword arguments of `Pipeline.answer`."""

    sources: Iterable[Source] | None
    where: Where
    filter: bool
    history: Iterable[Message]
    journal: Journal | None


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
        check_part("index", index, "search", "an Index, from Index.build or Index.open")
        check_part("judge", judge, "judge", "a name, or an object with a `judge` method")
        check_part("rule", rule, "__call__", "a name, or a function from a Table to a Decision")
        check_part("settings", settings, "model_dump", "Settings(...) or a TOML file's path")
        settings = settings if isinstance(settings, Settings) else Settings.load(settings)
        rule = rule or settings.rule
        self._rule = named_rule(rule, settings.prefer_newest) if isinstance(rule, str) else rule
        self._record = TrackRecord(settings.track_record) if settings.track_record else None
        self._steps = Steps(settings, index, llm, judge, decoys=rule not in ("ballot", "paper"))

    def answer(
        self,
        question: str,
        *,
        sources: Iterable[Source] | None = None,
        where: Where = None,
        filter: bool = True,
        history: Iterable[Message] = (),
        journal: Journal | None = None,
    ) -> Answer:
        """Answer from `sources`, or from the index. `filter=False` keeps every source.

        `history` holds the earlier turns of a conversation. `journal` is for the endpoint.
        """
        check_filter(filter)
        journal = journal or Journal()
        if not filter:
            return self._steps.answer_unfiltered(question, sources, where, journal, history)
        evidence = self._gather(question, sources, where, journal, history)
        return self._steps.answer(evidence, self._rule, journal)

    def select(
        self,
        question: str,
        *,
        sources: Iterable[Source] | None = None,
        where: Where = None,
        history: Iterable[Message] = (),
        journal: Journal | None = None,
    ) -> Selection:
        """Return the claims and a verdict for each source, without writing an answer."""
        journal = journal or Journal()
        evidence = self._gather(question, sources, where, journal, history)
        return self._steps.select(evidence, self._rule, journal)

    def feedback(self, source: Source | str, label: str, *, where: Where = None) -> None:
        """Tell the track record that a source was "right", "wrong" or "out of date".

        `source` is a Source, its id, or an origin. With `where`, it must be an id that meets it.
        """
        if self._record is None:
            raise InputError("Feedback needs a track record. Set `track_record` to a file's path.")
        give_feedback(self._record, source, label, self._steps.index, where)

    async def aanswer(self, question: str, **options: Unpack[Options]) -> Answer:
        """`answer`, off the event loop. Cancelling the task cancels the work."""
        return await result_of(*self._later(question, options))

    def stream(self, question: str, **options: Unpack[Options]) -> Generator[str | Answer]:
        """Yield the text of `answer` in checked pieces, then the Answer. Close it to cancel."""
        return stream_of(*self._later(question, options))

    def astream(self, question: str, **options: Unpack[Options]) -> AsyncGenerator[str | Answer]:
        """`stream`, for `async for`."""
        return async_stream_of(*self._later(question, options))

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

    @property
    def llm(self) -> LLM | None:
        return self._steps.llm

    def with_index(self, index: Index | None) -> Self:
        """Return a pipeline on another index. It shares this one's LLM, and never closes it."""
        other = copy.copy(self)
        other._steps = self._steps.with_index(index)
        return other

    def close(self) -> None:
        """Release the LLM connection or engine that this pipeline opened."""
        self._steps.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _gather(
        self,
        question: str,
        sources: Iterable[Source] | None,
        where: Where,
        journal: Journal,
        history: Iterable[Message],
    ) -> Evidence:
        evidence = self._steps.gather(question, sources, where, journal, history)
        if not (self._record and journal.reads_record):
            return evidence
        decide = functools.partial(self._steps.score, rule=self._rule, journal=journal)
        searched = self._steps.index if sources is None else None
        return consult(self._record, evidence, decide, searched, where, journal)

    def _later(self, question: str, options: Options) -> tuple[Callable[[], Answer], Journal]:
        journal = options["journal"] = options.get("journal") or Journal()
        return functools.partial(self.answer, question, **options), journal
