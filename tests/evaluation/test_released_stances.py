"""Stances that an earlier release saved give the same verdicts, with no model."""

from pathlib import Path

from tts_rag import Settings
from tts_rag.evaluation.cases import read_cases
from tts_rag.evaluation.stances import SavedStances
from tts_rag.journal import Journal
from tts_rag.scoring.rules import default_rule
from tts_rag.steps import Steps

FOLDER = Path(__file__).with_name("released")


def test_they_open_with_their_scopes_and_their_order():
    saved, steps = SavedStances(FOLDER / "stances.jsonl"), Steps(Settings())

    bridge, leave, parking = (
        steps.answer(saved.find(case.query).evidence, default_rule, Journal())
        for case in read_cases(FOLDER / "cases.jsonl")
    )

    assert [verdict.kind for verdict in bridge.verdicts] == ["supported"] * 2 + ["contradicted"]
    assert (bridge.status, bridge.text[:5]) == ("corroborated", "1932:")
    assert sorted(line[:10] for line in leave.text.splitlines()) == ["Canada: 22", "Germany: 2"]
    assert "45 euros" in parking.text and "140" in parking.text
