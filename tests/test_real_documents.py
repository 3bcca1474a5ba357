"""Floors on a small, fixed sample of real questions, with the default models."""

from pathlib import Path

import pytest

from tts_rag import Index
from tts_rag.evaluation.cases import read_cases
from tts_rag.evaluation.grading import grade_answer

DATA = Path(__file__).parents[2] / "shared" / "data"

# The fewest right answers, with room for the cases that rounding to int8 moves.
HANDBOOK_FLOOR = 7  # of 13
NATIVE_FLOOR = 5  # of 10
RGB_EN_FLOOR = 6  # of 10

pytestmark = pytest.mark.skipif(not (DATA / "real").is_dir(), reason="needs ../shared/data")


def require_right(pipeline, cases, floor):
    answers = [pipeline.answer(case.query.question, sources=case.query.sources) for case in cases]
    missed = {
        case.id: answer.text[:200]
        for case, answer in zip(cases, answers, strict=True)
        if not grade_answer(case, answer).right
    }
    assert len(cases) - len(missed) >= floor, missed


def ten_of(path):
    """Evenly spread, since a file may be sorted by language."""
    cases = read_cases(path)
    return cases[:: len(cases) // 10][:10]


def test_a_handbook_beside_its_old_edition(pipeline):
    folder = DATA / "real/dev/handbook"
    cases = read_cases(folder / "cases.jsonl")[::4]

    with Index.build([folder / "docs"]) as index:
        require_right(pipeline.with_index(index), cases, HANDBOOK_FLOOR)


def test_questions_written_in_other_languages(pipeline):
    require_right(pipeline, ten_of(DATA / "real/dev/native/cases.jsonl"), NATIVE_FLOOR)


def test_snippets_with_planted_answers(pipeline):
    require_right(pipeline, ten_of(DATA / "conflicts/rgb-en.jsonl"), RGB_EN_FLOOR)
