import pytest

from tts_rag import Answer
from tts_rag.evaluation.calibration import calibrate, calibration_section
from tts_rag.evaluation.measures import Grade
from tts_rag.evaluation.plots import draw_svg
from tts_rag.evaluation.runner import Attempt
from tts_rag.evaluation.stances import Effort
from tts_rag.records import Status


def attempt(confidence, right, status=Status.UNCORROBORATED):
    return Attempt(Answer("", status, (), (), (), confidence=confidence), Effort(), Grade(right))


def test_answers_are_counted_in_bands_of_confidence():
    found = calibrate(
        [
            *(attempt(1.0, True), attempt(0.9, False), attempt(0.8, True)),
            *(attempt(0.79, True), attempt(0.0, False), attempt(None, True)),
            attempt(0.9, True, Status.UNANSWERED),
            Attempt(None, Effort(error="It failed.")),
        ]
    )

    assert (found.cases, found.answers, found.rated) == (8, 6, 5)
    assert (found.share_confident.value, found.share_confident_right.value) == (3 / 6, 2 / 3)
    assert [(b.low, b.answers, b.right.value) for b in found.bands] == [
        (0.0, 1, 0),
        (0.6, 1, 1),
        (0.8, 3, 2 / 3),
    ]
    assert found.bands[-1].mean_confidence == pytest.approx(0.9)


def test_the_plot_gives_each_points_count():
    found = calibrate([attempt(0.9, True)] * 37 + [attempt(0.3, False)] * 13)

    svg = draw_svg(calibration_section(found, "default").plots[0], "1")

    assert ">37</text>" in svg and ">13</text>" in svg
