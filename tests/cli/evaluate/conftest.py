import pytest
import typer
from typer.testing import CliRunner

from tests.evaluation.scripted import Models, write_cases
from tts_rag.cli import evaluate

APP = typer.Typer()
APP.command()(evaluate.filtering)
APP.command()(evaluate.attacks)
RULES = """
import numpy as np
from tts_rag import Decision

def loners(table):
    alone = (table.drafted > 0) & ((table.drafted > 0).sum(axis=0) == 1)
    return Decision(alone.any(axis=1), np.zeros(len(alone)))

def first(table):
    return Decision(np.arange(len(table.trust)) == 0, table.trust)

def vandal(table):
    table.stances[:] = 0
    return Decision(table.trust > 0, table.trust)

def broken(table):
    return 1 / 0

def shapeless(table):
    return [True]
"""


@pytest.fixture(autouse=True)
def models(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / "unused")  # restores what loading a rule adds
    monkeypatch.setattr("tts_rag.evaluation.report.draw_svg", lambda plot, _: f"<svg>{plot.title}")
    (tmp_path / "my_rules.py").write_text(RULES)
    return Models().install(monkeypatch)


@pytest.fixture
def run(tmp_path):
    def invoke(suite, rows, *flags):
        files = [str(write_cases(tmp_path / "mine.jsonl", rows))] if rows else []
        return CliRunner().invoke(APP, [suite, *files, *flags], catch_exceptions=False)

    return invoke
