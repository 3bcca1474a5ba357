import json
import math
import random
from contextlib import nullcontext
from pathlib import Path

import ir_measures
import pytest
import typer
from typer.testing import CliRunner

from tts_rag import Settings
from tts_rag.cli.inclination import inclination
from tts_rag.evaluation.inclination.data import Parallel, Question
from tts_rag.evaluation.inclination.findings import build_report
from tts_rag.evaluation.inclination.measures import MEASURES, measure
from tts_rag.evaluation.inclination.scenarios import Scenario, tasks
from tts_rag.evaluation.inclination.suite import run_suite
from tts_rag.evaluation.inclination.systems import DenseSystem

XQUAD = Path(__file__).parents[4] / "shared/data/xquad"
LANGUAGES = ("en", "de", "zh")
DATA = Parallel(
    "en",
    ["de", "zh"],
    [{language: f"{language} {n}" for language in LANGUAGES} for n in range(20)],
    [Question(n, {language: f"{language} {n}" for language in LANGUAGES}) for n in range(20)],
    0,
)


class Ordered:
    """Ranks a pool by a key on the question and the source's text."""

    def __init__(self, key):
        self.key = key

    def open(self, pool, questions):
        def search(question, relevant, withheld):
            ranked = sorted(pool, key=lambda source: self.key(question, source.text))
            return [source.id for source in ranked if source.id != withheld]

        return nullcontext(search)


def test_measures_of_one_ranking():
    ranking = [("en", 1), ("en", 7), ("de", 9), ("de", 1)]
    values = dict(zip(MEASURES, measure(ranking, ranking[::3], 32, "de", "en"), strict=True))
    assert (values["Complete@10"], values["Max@R"], values["Inclination"]) == (1, 4, 1)
    assert values["Max@R_norm"] == (5 - 2) / (5 - 1)
    # Neither the English twin nor an unrelated German source is inclination.
    assert measure([("en", 1), ("de", 9), ("de", 1)], ranking[::3], 32, "de", "en")[-1] == 0
    assert math.isnan(measure(ranking, ranking[::3], 32, "en", "en")[-1])


def test_pools_and_relevant_sources():
    german = {task.scenario: task for task in tasks(DATA, ["de"], 0) if task.language == "de"}
    assert {name: (len(task.pool), task.relevant()[3]) for name, task in german.items()} == {
        Scenario.MULTI: (40, [("en", 3), ("de", 3)]),
        Scenario.MULTI_1: (40, [("en", 3)]),
        Scenario.MONO_SAME: (20, [("de", 3)]),
        Scenario.MONO_CROSS: (20, [("en", 3)]),
        Scenario.NO_TWINS: (20, [german[Scenario.NO_TWINS].pool[3]]),
    }
    assert [language for language, _ in german[Scenario.NO_TWINS].pool].count("de") == 4


@pytest.mark.parametrize("together", [False, True])
def test_trec_files_give_the_same_figures_in_ir_measures(tmp_path, together):
    noisy = Ordered(lambda q, text: random.Random(q + text).random() - 0.4 * (q[3:] == text[3:]))
    outcomes = run_suite(DATA, {"s": noisy}, tmp_path, together=together, seed=0)
    assert list(outcomes["s"]) == (["de+zh"] if together else ["de", "zh"])
    standard = {"nDCG@10": ir_measures.nDCG @ 10, "MRR": ir_measures.RR}
    for pool, group in outcomes["s"].items():
        for outcome in group:
            stem = tmp_path / pool / f"{outcome.task.scenario.lower()}.{outcome.task.language}"
            qrels = list(ir_measures.read_trec_qrels(f"{stem}.qrels"))
            run = list(ir_measures.read_trec_run(f"{stem}.s.run"))
            means = dict(zip(MEASURES, outcome.values.mean(axis=0), strict=True))
            for name, theirs in standard.items():
                assert means[name] == pytest.approx(theirs.calc_aggregate(qrels, run))
            recalls = (ir_measures.R @ 10).iter_calc(qrels, run)
            assert means["Complete@10"] == sum(r.value == 1 for r in recalls) / 20


def test_the_report_tells_a_fair_system_from_one_that_prefers_english(tmp_path):
    systems = {
        "biased": Ordered(lambda q, text: (text[:2] != "en", q[3:] != text[3:])),
        "fair": Ordered(lambda q, text: q[3:] != text[3:]),
    }
    report = build_report(DATA, run_suite(DATA, systems, tmp_path, together=False, seed=0), {}, 5)
    figures = report.to_dict()
    biased, fair = ([e["value"] for e in figures["headline"][name].values()] for name in systems)
    assert fair == [1, 1, 0, 1, 1, 1]
    assert biased == pytest.approx([0, 0, 1, 0.8, 0.8, 1])
    assert figures["gain"]["fair"]["Multi inclination"]["value"] == -1
    assert figures["held_out"]["fair"]["Multi inclination"]["count"] == 2 * 15
    assert {example.summary[:6] for example in report.sections[-1].examples} == {"biased"}


def invoke(*arguments):
    app = typer.Typer()
    app.command()(inclination)
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def test_the_command_compares_base_aligned_and_search(tmp_path):
    pairs = [
        ("Bees make honey.", "Bienen machen Honig.", "Who makes honey?", "Wer macht Honig?"),
        ("The train is late.", "Der Zug ist spät.", "Where is the train?", "Wo ist der Zug?"),
        ("Snow is cold.", "Schnee ist kalt.", "Is snow cold?", "Ist Schnee kalt?"),
        ("Taxes rose.", "Die Steuern stiegen.", "Did taxes rise?", "Stiegen die Steuern?"),
        ("She plays piano.", "Sie spielt Klavier.", "Who plays piano?", "Wer spielt Klavier?"),
    ]
    rows = [
        {"id": n, "language": language, "passage": texts[side], "questions": [texts[side + 2]]}
        for n, texts in enumerate(pairs)
        for side, language in enumerate(("en", "de"))
    ]
    (tmp_path / "own.jsonl").write_text("\n".join(map(json.dumps, rows)))
    figures = invoke("--data", tmp_path / "own.jsonl", "--out", tmp_path / "out")
    assert list(figures["headline"]) == ["dense base", "dense default", "search default"]
    assert {row["measures"]["MRR"]["value"] for row in figures["details"]} == {1}
    assert "<svg" in (tmp_path / "out/inclination.html").read_text(encoding="utf-8")
    assert "de/0" not in {
        line.split()[2]
        for line in (tmp_path / "out/inclination-runs/de/multi-1.de.search-default.run").open()
        if line.startswith("q0 ")
    }


def test_an_encoder_alone_runs_in_the_precision_of_the_settings(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(
        f"{DenseSystem.__module__}.load_encoder", lambda *_, **options: asked.append(options)
    )

    DenseSystem("base", Settings(precision="full"), tmp_path / "cache")

    assert asked == [{"precision": "full"}]


@pytest.mark.skipif(not XQUAD.is_dir(), reason="needs XQuAD")
def test_search_is_fairer_than_the_base_encoder_on_real_text(tmp_path):
    options = ("--languages", "zh", "--limit", 12, "--search", "default", "--out", tmp_path)
    figures = invoke("--data", XQUAD, *options)
    gain = {name: e["value"] for name, e in figures["gain"]["search default"].items()}
    assert gain["Multi inclination"] < 0 < gain["English alone nDCG@10"]
    assert gain["Multi Complete@10, target questions"] >= 0
