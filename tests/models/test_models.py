"""The default models in the tuned runtime, beside the same ones in transformers."""

import dataclasses

import numpy as np
import pytest
import torch
from tokenizers import Tokenizer

from tts_rag.errors import ModelError
from tts_rag.loading import fastest_dtype, model_folder
from tts_rag.models import published, tuned, yes_no
from tts_rag.models.entailment import Entailment
from tts_rag.models.model import SharedTokenizer, batches_for
from tts_rag.models.reader import ENGLISH_READER, Reader
from tts_rag.models.toolkit import Toolkit
from tts_rag.settings import DEFAULT_NLI, DEFAULT_RERANKER, Settings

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


def as_on_a_gpu(_device, inputs):
    return batches_for("cuda", inputs)


def test_inferences_are_those_of_transformers_in_padded_batches(toolkit, monkeypatch):
    monkeypatch.setattr(published, "batches_for", as_on_a_gpu)
    architecture = "AutoModelForSequenceClassification"
    model = published.PublishedModel(DEFAULT_NLI, architecture, "cpu", "full")
    expected = chances(Entailment(DEFAULT_NLI, model).infer_many(PAIRS))
    full = Entailment(DEFAULT_NLI, tuned.deberta_classifier(DEFAULT_NLI, "full"))
    assert np.allclose(chances(full.infer_many(PAIRS)), expected, atol=1e-3)
    assert np.allclose(chances(toolkit.infer_many(PAIRS)), expected, atol=0.1)


@pytest.mark.parametrize("language", READINGS)
def test_readings_are_those_of_transformers_in_padded_batches(toolkit, language, monkeypatch):
    monkeypatch.setattr(published, "batches_for", as_on_a_gpu)
    question, text, answer = READINGS[language]
    model = (
        published.PublishedModel(ENGLISH_READER, "AutoModelForQuestionAnswering", "cpu", "full")
        if language == "en"
        else published.adapted_reader("cpu", "full")
    )
    pairs = [(question, text), (question, text * 3)]
    expected, found = (r.read_many(pairs)[0][0] for r in (Reader(model), toolkit.reader(language)))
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


def test_the_yes_no_model_tells_a_rule_from_its_opposite(toolkit, monkeypatch):
    texts = "Dogs are welcome on the ferry.", "Dogs are not allowed on the ferry."
    yes, no = toolkit.affirms("Can I take my dog on the ferry?", texts)
    assert yes > 0 > no

    monkeypatch.setattr(yes_no, "batches_for", as_on_a_gpu)
    yes_no.load_yes_no("cpu", "auto").log_odds.cache_clear()
    together = toolkit.affirms("Can I take my dog on the ferry?", texts)
    assert together == pytest.approx([yes, no], abs=0.3)


def test_damaged_files_are_named_with_the_fix(tmp_path, monkeypatch):
    folder = tmp_path / "model" / "snapshots" / "1"
    monkeypatch.setattr(tuned, "model_folder", lambda name: folder)
    with pytest.raises(ModelError, match=r"Cannot load .* Delete .*model, and it is downloaded"):
        tuned.roberta_reader(ENGLISH_READER, "auto")


def test_the_reranker_s_own_tokenizer_agrees_with_the_one_that_it_borrows():
    own = Tokenizer.from_file(str(model_folder(DEFAULT_RERANKER) / "tokenizer.json"))
    borrowed = tuned.roberta_classifier(DEFAULT_RERANKER, "auto").tokenizer
    for pair in PAIRS:
        assert borrowed.cut(*pair, 99).ids == SharedTokenizer(own).cut(*pair, 99).ids


def test_a_full_gpu_is_named_with_the_fix(monkeypatch):
    def overflow(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory")

    model = yes_no.load_yes_no("cpu", "auto")
    monkeypatch.setattr(model._model, "forward", overflow)
    with pytest.raises(ModelError, match=r"GPU's memory is full.*device to 'cpu'"):
        model.log_odds([("Is it full?", "It is.")])


@pytest.mark.parametrize("native", [True, False])
def test_a_gpu_runs_in_half_precision_where_nothing_overflows(monkeypatch, native):
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation: native)
    assert fastest_dtype("cuda:1") == (torch.bfloat16 if native else torch.float32)
    assert fastest_dtype("cuda", "full") == fastest_dtype("mps") == torch.float32
