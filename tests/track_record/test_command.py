import json

import pytest
from typer.testing import CliRunner

from tests.track_record.helpers import fact
from tts_rag import InputError
from tts_rag.cli import app
from tts_rag.track_record.store import TrackRecord


def run(path, *arguments, typed=None):
    words = ["sources", "--track-record", str(path), *arguments]
    return CliRunner().invoke(app, words, input=typed, catch_exceptions=False)


def listed(path):
    return [row["origin"] for row in json.loads(run(path, "--json").stdout)["origins"]]


def test_the_worst_origins_are_listed_first_and_names_stay_text(path):
    TrackRecord(path).add(fact("ab", ["[red]\x1b[2Jnew"]))

    printed = run(path).stdout

    assert listed(path)[:2] == ["x", "y"]
    assert "outvoted on 12 of 12 earlier facts" in printed
    assert "[red]" in printed
    assert "\x1b" not in printed


def test_an_origin_is_explained_by_its_peers_and_feedback(path):
    TrackRecord(path).add_feedback("x", "x/fares.md", "wrong")

    (row,) = json.loads(run(path, "x", "--json").stdout)["origins"]

    assert {(p["origin"], p["agreed"], p["disagreed"]) for p in row["peers"]} == {
        (origin, 0, 6) for origin in "abcd"
    }
    assert "x/fares.md" in run(path, "x").stdout


def test_one_origin_is_reset_at_once_and_all_only_after_a_yes(path):
    run(path, "x", "--reset")
    assert run(path, "--reset", typed="n\n").exit_code == 1
    assert sorted(listed(path)) == [*"abcdy"]

    run(path, "--reset", typed="y\n")
    assert listed(path) == []


def test_a_wrong_name_resets_nothing_and_a_wrong_path_makes_no_file(path):
    with pytest.raises(InputError, match=r"Did you mean x\?"):
        run(path, "y", "xx", "--reset")
    with pytest.raises(InputError, match="no track record at"):
        run(path.with_name("typo"))

    assert "y" in listed(path)
    assert not path.with_name("typo").exists()
