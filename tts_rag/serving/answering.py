"""Doing a task, on a worker's thread: pieces of text as they come, then the result."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from tts_rag.errors import InputError
from tts_rag.journal import Journal
from tts_rag.llm.plain import plain_reply
from tts_rag.records import Answer, Selection, Usage
from tts_rag.serving.content import appendix, inert, links, web_address
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.open_webui import reply_without_llm
from tts_rag.serving.reloading import LivePipeline
from tts_rag.serving.tasks import Inquiry, Job
from tts_rag.settings import Settings
from tts_rag.text.markup import plain

if TYPE_CHECKING:
    from tts_rag.pipeline import Pipeline


@dataclass(frozen=True, slots=True)
class Result:
    content: str  # the pieces, joined
    usage: Usage
    details: dict[str, Any] | None = None  # the `tts_rag` field; a job has none
    links: Sequence[dict[str, Any]] = ()
    cut_off: bool = False


Work = Generator[str | Result, None, None]


class Answerer:
    def __init__(self, live: LivePipeline, settings: Settings, metrics: Metrics) -> None:
        self._live, self._settings, self._metrics = live, settings, metrics

    def work(self, task: Inquiry | Job, journal: Journal) -> Work:
        try:
            pipeline = self._live.current()
            if isinstance(task, Job):
                yield from self._job(pipeline, task, journal)
            elif task.sources is None and not self._live.has_index:
                raise InputError(
                    "This server has no index. Send `sources` with the question, "
                    "or start it with --index DIR."
                )
            elif task.select:
                selection = pipeline.select(
                    task.question, sources=task.sources, where=task.where, journal=journal
                )
                yield Result("", selection.usage, self._details(selection, task, journal))
            else:
                yield from self._answer(pipeline, task, journal)
        finally:
            self._metrics.count_work(journal)

    def _job(self, pipeline: Pipeline, job: Job, journal: Journal) -> Work:
        if pipeline.llm is None:
            text, cut_off = reply_without_llm(job.messages[-1].content), False
        else:
            reply = plain_reply(pipeline.llm, job.messages, self._settings, journal, job.max_tokens)
            text, cut_off = reply.text, reply.cut_off
        yield text
        yield Result(text, journal.usage, cut_off=cut_off)

    def _answer(self, pipeline: Pipeline, task: Inquiry, journal: Journal) -> Work:
        for warning in task.warnings:
            journal.warn(warning)
        content = ""
        for item in _pieces(pipeline, task, journal):
            text = appendix(item, journal.sources) if isinstance(item, Answer) else item
            if text := inert(text, after=content):
                content += text
                yield text
            if isinstance(item, Answer):
                details = self._details(item, task, journal)
                yield Result(content, item.usage, details, links(item, journal.sources, content))

    def _details(
        self, result: Answer | Selection, task: Inquiry, journal: Journal
    ) -> dict[str, Any]:
        if task.filter:
            self._metrics.count_result(result)
        return result.to_dict() | (_explanation(result, journal) if task.explain else {})


def _pieces(pipeline: Pipeline, task: Inquiry, journal: Journal) -> Iterator[str | Answer]:
    options: dict[str, Any] = {
        "sources": task.sources,
        "where": task.where,
        "filter": task.filter,
        "history": task.history,
        "journal": journal,
    }
    if task.stream:
        yield from pipeline.stream(task.question, **options)
    else:
        answer = pipeline.answer(task.question, **options)
        yield from (answer.text, answer)


def _explanation(result: Answer | Selection, journal: Journal) -> dict[str, Any]:
    """What was read. Metadata stays out: it may hold what a key is bound by."""
    sources = [
        {
            "id": source.id,
            "title": source.title,
            "origin": source.origin,
            "url": web_address(source),
            "date": source.date and str(source.date),
            "trust": float(source.trust),
            "passages": [
                asdict(passage) | {"plain": plain(passage.text)}
                for passage in journal.passages.get(source.id, ())
            ],
        }
        for source in journal.sources.values()
    ]
    seconds = {step: round(spent, 3) for step, spent in journal.seconds.items()}
    cited = result.citations if isinstance(result, Answer) else ()
    return {
        "question": journal.question,
        "sources": sources,
        "plain_quotes": [plain(citation.quote) for citation in cited],
        "seconds": seconds,
    }
