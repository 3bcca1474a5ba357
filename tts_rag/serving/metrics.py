"""What /metrics reports. Labels come from fixed lists, never from a request or a document."""

from __future__ import annotations

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from tts_rag.journal import Journal
from tts_rag.records import Answer, Selection

_BUCKETS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._requests = self._counter("requests", "Requests ended", "route", "status")
        self._request_seconds = self._histogram("request", "Time of a whole request", "route")
        self._step_seconds = self._histogram("step", "Time of a step of a question", "step")
        self._answers = self._counter("answers", "Answers and selections", "status")
        self._kept = self._counter("sources_kept", "Sources kept, by verdict", "kind")
        self._dropped = self._counter("sources_dropped", "Sources dropped, by verdict", "kind")
        self._calls = self._counter("llm_calls", "Calls to the LLM")
        self._tokens = self._counter("llm_tokens", "Tokens of those calls", "part")
        self.reloads = self._counter("index_reloads", "Newer indexes found", "result")
        self.waiting = self._gauge("questions_waiting", "Questions that wait for a worker")
        self.running = self._gauge("questions_running", "Questions being worked on")

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._request_seconds.labels(route).observe(seconds)

    def count_wait(self, seconds: float) -> None:
        self._step_seconds.labels("queue").observe(seconds)

    def count_work(self, journal: Journal) -> None:
        for step, seconds in journal.seconds.items():
            self._step_seconds.labels(step).observe(seconds)
        self._calls.inc(journal.usage.llm_calls)
        self._tokens.labels("prompt").inc(journal.usage.prompt_tokens)
        self._tokens.labels("completion").inc(journal.usage.completion_tokens)

    def count_result(self, result: Answer | Selection) -> None:
        self._answers.labels(result.status.value).inc()
        for verdict in result.verdicts:
            (self._kept if verdict.kept else self._dropped).labels(verdict.kind.value).inc()

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"tts_rag_{name}", meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str) -> Gauge:
        return Gauge(f"tts_rag_{name}", meaning, registry=self.registry)

    def _histogram(self, name: str, meaning: str, label: str) -> Histogram:
        return Histogram(
            f"tts_rag_{name}_seconds", meaning, [label], registry=self.registry, buckets=_BUCKETS
        )
