import json
import sys
from collections import Counter
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import typer
from typer.testing import CliRunner

from tests.evaluation.inclination.test_suite import DATA, Ordered
from tts_rag.cli.inclination import inclination
from tts_rag.evaluation.inclination.reranking import compare_reranked, sample_queries
from tts_rag.evaluation.inclination.scenarios import Scenario, tasks
from tts_rag.evaluation.inclination.systems import SearchSystem
from tts_rag.records import Hit

TASKS = [task for language in DATA.targets for task in tasks(DATA, [language], 0)]


class FairIndex:
    """Finds a passage's versions first, whatever their language."""

    def __init__(self, pool):
        self.pool = pool

    def search(self, question, k, where):
        allowed = [source for source in self.pool if where != {"not": {"id": source.id}}]
        ranked = sorted(allowed, key=lambda s: (s.text[3:] != question[3:], int(s.text[3:])))
        return [Hit(source.id, source.text, 1.0, None, source) for source in ranked[:k]]


@pytest.fixture
def rerank_by(monkeypatch):
    monkeypatch.setattr(SearchSystem, "index_of", lambda _, pool: nullcontext(FairIndex(pool)))

    def install(key):
        sizes = []

        def reranked(question, hits, settings):
            sizes.append(len(hits))
            return sorted(hits, key=key)

        ranking = SimpleNamespace(reranked=reranked)
        monkeypatch.setitem(sys.modules, "tts_rag.retrieve.ranking", ranking)
        return sizes

    return install


def compared(count):
    system = SearchSystem("default", None, None)
    return compare_reranked(DATA, sample_queries(DATA, TASKS, count, 0), system).figures


def test_the_sample_is_repeatable_and_spread_over_the_scenarios():
    queries = sample_queries(DATA, TASKS, 36, 0)

    assert queries == sample_queries(DATA, TASKS, 36, 0) != sample_queries(DATA, TASKS, 36, 1)
    assert Counter(query.task.scenario for query in queries) == {
        **dict.fromkeys(Scenario, 6),
        Scenario.NO_TWINS: 12,
    }
    assert sum(query.task.language == "en" for query in queries) == 12
    everything = sample_queries(DATA, TASKS, 10_000, 0)
    assert len(everything) == len(set(everything)) == 20 * len(set(TASKS))


def test_a_reranker_that_prefers_english_is_found_out(rerank_by):
    sizes = rerank_by(lambda hit: not hit.text.startswith("en"))

    figures = compared(36)

    assert sizes == [16] * 36
    assert [(e.value, e.count) for e in figures["Inclination"].values()] == [(0, 8), (1, 8), (1, 8)]
    assert figures["nDCG@10"]["search"].value == 1
    assert figures["nDCG@10, no English answer"]["difference"].value < -0.3


def test_a_measure_that_no_sampled_query_has_is_left_empty(rerank_by):
    rerank_by(lambda hit: 0)

    figures = compared(1)

    assert figures["MRR"]["difference"].value == 0
    assert any(by["search"] is None for by in figures.values())


def test_the_command_reports_the_sample(rerank_by, monkeypatch, tmp_path):
    sizes = rerank_by(lambda hit: 0)
    inclination_package = "tts_rag.evaluation.inclination"
    monkeypatch.setattr(f"{inclination_package}.data.read_parallel", lambda *_: DATA)
    monkeypatch.setattr(f"{inclination_package}.systems.DenseSystem", lambda *_: Ordered(max))
    monkeypatch.setattr("tts_rag.evaluation.report.draw_svg", lambda *_: "")
    app = typer.Typer()
    app.command()(inclination)

    flags = ["--data=unread", f"--out={tmp_path}", "--reranked=18"]
    result = CliRunner().invoke(app, flags, catch_exceptions=False)

    found = json.loads((tmp_path / "inclination.json").read_bytes())["reranked"]
    assert len(sizes) == found["queries"] == 18
    assert found["figures"]["MRR"]["reranked"]["value"] == 1
    assert "Reranked, on 18 queries" in result.stdout
