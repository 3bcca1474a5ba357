import json
import re

import numpy as np
import pytest

from tts_rag.errors import InputError
from tts_rag.evaluation.intervals import Estimate
from tts_rag.evaluation.plots import Plot
from tts_rag.evaluation.report import Example, Grid, Report, Section, write_report

HALF = Estimate(0.5, 0.25, 0.75, 12)


def report_about(text):
    grid = Grid(text, [text, "Right"], [[text, HALF], ["nothing", None]])
    series = {text: [HALF, None], "other": [HALF, HALF]}
    plots = [Plot(text, [0, 4], series, text, text), Plot(text, [text, "b"], series)]
    section = Section(text, text, [grid], plots, [Example(text, {text: text}, [grid])])
    return Report(text, {text: text}, [section], {"right": HALF, "ranks": np.arange(2)})


def test_report_holds_the_figures_and_loads_nothing(tmp_path):
    data, page = write_report(report_about("متى افتتح الجسر؟ 桥"), tmp_path / "索引", "suite")

    html = page.read_text(encoding="utf-8")
    assert json.loads(data.read_bytes()) == {
        "right": {"value": 0.5, "low": 0.25, "high": 0.75, "count": 12},
        "ranks": [0, 1],
    }
    assert "50.0%<small>25.0 to 75.0</small>" in html
    assert re.search(r'<td dir="auto" ?>متى افتتح الجسر؟ 桥', html)
    assert html.count("<svg") == 2
    assert "://" not in html


def test_users_text_never_becomes_markup_or_mathematics(tmp_path):
    _, page = write_report(report_about(r'"><script>$\oops{$</script>'), tmp_path, "suite")

    html = page.read_text(encoding="utf-8")
    assert "<script" not in html
    assert r"&lt;script&gt;$\oops{$" in html


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "taken").touch()

    with pytest.raises(InputError, match=r"taken.*--out"):
        write_report(report_about("a"), tmp_path / "taken", "suite")
