"""The default models in the tuned runtime, beside the same ones in transformers."""

import dataclasses

import numpy as np
import pytest

from tts_rag.errors import ModelError
from tts_rag.models import published, tuned
from tts_rag.models.entailment import Entailment
from tts_rag.models.reader import ENGLISH_READER, Reader
from tts_rag.models.toolkit import Toolkit
from tts_rag.settings import DEFAULT_NLI, Settings

PAIRS = [
    ("The bridge opened in 1932.", "The bridge opened before the war."),
    ("Die Brücke wurde 1932 eröffnet.", "The bridge opened in 1957."),
    ("这座桥长420米。[SEP] <s>  é\t🌉", "It is a long bridge."),
    ("The river is wide here. " * 30, "The river is narrow."),
]
ASKED = "When did the bridge open?"
READINGS = {
    "en": (ASKED, "Boats pass </s> by  here. " * 50 + "The bridge opened in 1932 to all.", "1932"),
    "zh": ("大桥是哪一年开通的？", "河很宽。大桥于1932年开通，全长420米。", "1932年"),
}


@pytest.fixture(scope="module")
def toolkit():
    return Toolkit(Settings(device="cpu"))


def chances(inferences):
    return np.array(list(map(dataclasses.astuple, inferences)))


def test_inferences_are_those_of_transformers(toolkit):
    architecture = "AutoModelForSequenceClassification"
    model = published.PublishedModel(DEFAULT_NLI, architecture, "cpu", "full")
    expected = chances(Entailment(DEFAULT_NLI, model).infer_many(PAIRS))
    full = Entailment(DEFAULT_NLI, tuned.deberta_classifier(DEFAULT_NLI, "full"))
    assert np.allclose(chances(full.infer_many(PAIRS)), expected, atol=1e-3)
    assert np.allclose(chances(toolkit.infer_many(PAIRS)), expected, atol=0.1)


@pytest.mark.parametrize("language", READINGS)
def test_readings_are_those_of_transformers(toolkit, language):
    question, text, answer = READINGS[language]
    model = (
        published.PublishedModel(ENGLISH_READER, "AutoModelForQuestionAnswering", "cpu", "full")
        if language == "en"
        else published.adapted_reader("cpu", "full")
    )
    expected, found = (r.read(question, text)[0] for r in (Reader(model), toolkit.reader(language)))
    assert text[found.start : found.end] == text[expected.start : expected.end] == answer
    assert found.log_odds == pytest.approx(expected.log_odds, abs=1)


def test_a_batch_changes_no_inference():
    model = Entailment(DEFAULT_NLI, tuned.deberta_classifier(DEFAULT_NLI, "auto"))
    together = chances(model.infer_many(PAIRS))
    model.infer_many.cache_clear()
    alone = chances(model.infer_many([pair])[0] for pair in PAIRS)
    assert np.allclose(together, alone, atol=1e-5)


def test_a_long_question_keeps_its_end_and_an_empty_text_has_no_answer(toolkit):
    text = "The bridge opened in 1932."
    long, empty = toolkit.reader("en").read_many([("Well. " * 500 + ASKED, text), (ASKED, "")])
    assert text[long[0].start : long[0].end] == "1932"
    assert empty == ()


def test_the_yes_no_model_tells_a_rule_from_its_opposite(toolkit):
    texts = "Dogs are welcome on the ferry.", "Dogs are not allowed on the ferry."
    yes, no = (toolkit.affirms("Can I take my dog on the ferry?", text) for text in texts)
    assert yes > 0 > no


def test_damaged_files_are_named_with_the_fix(tmp_path, monkeypatch):
    folder = tmp_path / "model" / "snapshots" / "1"
    monkeypatch.setattr(tuned, "model_folder", lambda name: folder)
    with pytest.raises(ModelError, match=r"Cannot load .* Delete .*model, and it is downloaded"):
        tuned.roberta_reader(ENGLISH_READER, "auto")
