"""Doing a task, on a worker's thread: pieces of text as they come, then the result."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from tts_rag.errors import InputError
from tts_rag.journal import Journal
from tts_rag.llm.plain import plain_reply
from tts_rag.models.toolkit import Toolkit
from tts_rag.records import Answer, Passage, Selection, Usage
from tts_rag.retrieve.ranking import reranked
from tts_rag.serving.content import appendix, inert, links, web_address
from tts_rag.serving.documents import at_its_own_line, described, stored_document
from tts_rag.serving.jobs import reply_without_llm
from tts_rag.serving.metrics import Metrics
from tts_rag.serving.refusals import log
from tts_rag.serving.reloading import LivePipeline
from tts_rag.serving.reranking import ranking, reply_to
from tts_rag.serving.tasks import Courtesy, Fetch, Inquiry, Job, Marking, Reranking, Search, Task
from tts_rag.settings import Settings, without_llm
from tts_rag.text.markup import plain

if TYPE_CHECKING:
    from tts_rag.index import Index
    from tts_rag.pipeline import Pipeline

_NO_MATCH = "No document matches the filter. A path starts with the name of the indexed folder."
_HIDDEN = "The server's log says why"
_SEARCHED, _FOUND = 16, 10  # passages, and documents


@dataclass(frozen=True, slots=True)
class Result:
    content: str = ""  # the pieces, joined
    usage: Usage = field(default_factory=Usage)
    details: Any = None  # a chat reply's `tts_rag` field, or the whole of another reply
    links: Sequence[dict[str, Any]] = ()
    cut_off: bool = False


Work = Generator[str | Result, None, None]
_Outcome = TypeVar("_Outcome", bound=Answer | Selection)


class Answerer:
    def __init__(self, live: LivePipeline, settings: Settings, metrics: Metrics) -> None:
        self._live, self._settings, self._metrics = live, settings, metrics

    def work(self, task: Task, journal: Journal) -> Work:
        try:
            pipeline, index = self._live.current()
            match task:
                case Courtesy(reply):
                    yield from (reply, Result(reply))
                case Job():
                    yield from self._job(pipeline, task, journal)
                case Reranking():
                    yield self._rerank(pipeline, task, journal)
                case Search():
                    yield self._search(_required(index), task)
                case Fetch(source_id, where):
                    yield Result(details=stored_document(_required(index), source_id, where))
                case Marking(source, label, where):
                    pipeline.feedback(source, label, where=where)
                    yield Result(details={"recorded": True})
                case Inquiry():
                    searched = _required(index) if task.sources is None else None
                    yield from self._inquire(pipeline, searched, task, journal)
        finally:
            self._metrics.count_work(journal)

    def _job(self, pipeline: Pipeline, job: Job, journal: Journal) -> Work:
        if pipeline.llm is None:
            text, cut_off = reply_without_llm(job.messages, job.wants_json), False
        else:
            reply = plain_reply(pipeline.llm, job.messages, self._settings, journal, job.max_tokens)
            text, cut_off = reply.text, reply.cut_off
        yield text
        yield Result(text, journal.usage, cut_off=cut_off)

    def _rerank(self, pipeline: Pipeline, task: Reranking, journal: Journal) -> Result:
        if pipeline.llm is not None and self._settings.judge == "embedded":
            pipeline = type(pipeline)(settings=without_llm(self._settings))  # nothing is written
        journal.reads_record = False  # its documents have only numbers for names
        # Only an answer has a confidence, and without an LLM it costs no more than a selection.
        decide = pipeline.select if pipeline.llm else pipeline.answer
        result = _discreet(decide(task.query, sources=task.sources, journal=journal), journal)
        self._metrics.count_result(result)
        ranked = ranking(result, journal, Toolkit(self._settings))
        return Result(details=reply_to(task.body, task.request_id, ranked, result.usage))

    def _search(self, index: Index, task: Search) -> Result:
        """Each document once, with its best passage."""
        hits = reranked(task.query, index.search(task.query, _SEARCHED, task.where), self._settings)
        found: dict[str, dict[str, Any]] = {}
        for hit in hits:
            names = {"id": hit.source_id, "title": hit.source.title, "url": web_address(hit.source)}
            found.setdefault(hit.source_id, names | {"text": plain(hit.text)})
        return Result(details=[*found.values()][:_FOUND])

    def _inquire(
        self, pipeline: Pipeline, index: Index | None, task: Inquiry, journal: Journal
    ) -> Work:
        journal.reads_record, journal.adds_to_record = task.reads_record, task.adds_to_record
        for warning in task.warnings:
            journal.warn(warning)
        if index is not None and task.where and not index.search(task.question, 1, task.where):
            journal.warn(_NO_MATCH)
        content = ""
        for item in _pieces(pipeline, task, journal):
            if isinstance(item, str):
                if text := inert(item, after=content):
                    content += text
                    yield text
            elif isinstance(item, Selection):
                yield Result("", item.usage, self._details(_discreet(item, journal), task, journal))
            else:
                answer = _located(_discreet(item, journal), index, task)
                if below := appendix(answer, journal.sources):
                    yield below
                cited = links(answer, journal.sources, content + below)
                details = self._details(answer, task, journal)
                yield Result(content + below, answer.usage, details, cited)

    def _details(
        self, result: Answer | Selection, task: Inquiry, journal: Journal
    ) -> dict[str, Any]:
        if task.filter:
            self._metrics.count_result(result)
        return result.to_dict() | (_explanation(result, task, journal) if task.explain else {})


def _required(index: Index | None) -> Index:
    if index is None:
        raise InputError(
            "This server has no index. Send `sources` with the question, "
            "or start it with --index DIR."
        )
    return index


def _pieces(
    pipeline: Pipeline, task: Inquiry, journal: Journal
) -> Iterator[str | Answer | Selection]:
    options: dict[str, Any] = {
        "sources": task.sources,
        "where": task.where,
        "history": task.history,
        "journal": journal,
    }
    if task.select:
        yield pipeline.select(task.question, **options)
    elif task.stream:
        yield from pipeline.stream(task.question, filter=task.filter, **options)
    else:
        answer = pipeline.answer(task.question, filter=task.filter, **options)
        yield from (answer.text, answer)


def _discreet(result: _Outcome, journal: Journal) -> _Outcome:
    """The errors that the pipeline got over are for the operator alone."""
    for fault in sorted(filter(None, journal.faults), key=len, reverse=True):
        log.warning("A step failed: %s", fault)
        warnings = (warning.replace(fault, _HIDDEN) for warning in result.warnings)
        verdicts = (replace(v, reason=v.reason.replace(fault, _HIDDEN)) for v in result.verdicts)
        result = replace(result, verdicts=tuple(verdicts), warnings=tuple(warnings))
    return result


def _located(answer: Answer, index: Index | None, task: Inquiry) -> Answer:
    passages: dict[str, Sequence[Passage]] = {
        source.id: [Passage(source.text, "line 1")] for source in task.sources or ()
    }
    if index is not None:
        for stored in index.stored_sources({"id": [c.source_id for c in answer.citations]}):
            passages[stored.source.id] = stored.passages
    cited = (at_its_own_line(each, passages.get(each.source_id, ())) for each in answer.citations)
    return replace(answer, citations=tuple(cited))


def _explanation(result: Answer | Selection, task: Inquiry, journal: Journal) -> dict[str, Any]:
    """What was read."""
    cited, related = (result.citations, result.related) if isinstance(result, Answer) else ((), ())
    return {
        "question": journal.question,
        "sources": [
            described(source, journal.passages.get(source.id, ()))
            for source in journal.sources.values()
        ],
        "plain_quotes": [plain(citation.quote) for citation in cited],
        "plain_related": [plain(citation.quote) for citation in related],
        "nothing_matches": _NO_MATCH in journal.warnings,
        "takes_feedback": task.takes_feedback,
        "seconds": {step: round(spent, 3) for step, spent in journal.seconds.items()},
    }
