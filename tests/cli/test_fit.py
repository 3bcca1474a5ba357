import json

import numpy as np
import pytest
from typer.testing import CliRunner

from tts_rag import InputError, Pipeline, Settings, Source
from tts_rag.cli import app
from tts_rag.fitting.regression import regress
from tts_rag.models.calibration import load_calibration

TOWNS = ("Orla", "Nessa", "Tarn", "Velm", "Ashby", "Marlow", "Tadley", "Corve", "Lune", "Irt")


def case(number, town):
    year = 1900 + number
    texts = f"The {town} bridge opened in {year}.", "Simmer two onions for forty minutes."
    return {
        "question": f"When did the {town} bridge open?",
        "answers": [str(year)],
        "sources": [{"id": str(at), "text": text} for at, text in enumerate(texts)],
    }


def test_a_fitted_file_tells_the_answering_source_and_keeps_what_had_no_examples(tmp_path):
    cases, file = tmp_path / "bridges.jsonl", tmp_path / "mine.json"
    cases.write_text("\n".join(json.dumps(case(*each)) for each in enumerate(TOWNS)))

    result = CliRunner().invoke(app, ["fit", str(cases), "--out", str(file)])

    fitted, shipped = load_calibration(str(file)), load_calibration(None)
    assert "20 examples, AUC 1.00" in result.stdout
    assert fitted.relevance != shipped.relevance and fitted.relevance.weights["rerank"] > 0
    assert fitted.rivalry == shipped.rivalry
    row = case(32, "Kent")
    answer = Pipeline(settings=Settings(calibration=str(file))).answer(
        row["question"], sources=[Source(**source) for source in row["sources"]]
    )
    assert "1932" in answer.text


def test_the_regression_finds_the_true_chances():
    chance = np.random.default_rng(0)
    scores = chance.normal(size=4000)
    labels = chance.random(4000) < 1 / (1 + np.exp(1 - 2 * scores))

    model = regress([({"x": x}, label) for x, label in zip(scores, labels, strict=True)]).model

    assert model({"x": 0.5}) == pytest.approx(0.5, abs=0.03)
    assert model({"x": 1.5}) == pytest.approx(0.88, abs=0.03)


@pytest.mark.parametrize(("content", "cause"), [(None, "Cannot read"), ("{}", "tts-rag fit")])
def test_a_bad_calibration_is_named_with_the_fix(tmp_path, content, cause):
    file = tmp_path / "mine.json"
    if content:
        file.write_text(content)

    with pytest.raises(InputError, match=cause):
        Pipeline(settings=Settings(calibration=str(file)))
