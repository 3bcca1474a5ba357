import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.encoding.tiny import make_encoder
from tts_rag.encoding.embedders import load_model
from tts_rag.encoding.encoder import Encoder, load_encoder
from tts_rag.encoding.prompts import Prompts, prompts_for
from tts_rag.errors import ModelError
from tts_rag.index import Index
from tts_rag.loading import model_folder
from tts_rag.records import Source
from tts_rag.settings import Settings


def test_prompts_follow_the_model():
    assert prompts_for("intfloat/multilingual-e5-base", {}) == Prompts("query: ", "passage: ")
    instruct = prompts_for("intfloat/multilingual-e5-large-instruct", {"query": ""})
    assert instruct.query.startswith("Instruct: ") and instruct.query.endswith("\nQuery: ")
    assert instruct.passage == ""
    assert prompts_for("/data/e5-runs/base512", {}) == Prompts()
    assert prompts_for("e5", {"query": "q ", "document": "", "passage": "p "}) == Prompts(
        "q ", "p "
    )


def test_an_e5_encoder_gets_its_prompts_in_an_index(tmp_path, monkeypatch):
    name = make_encoder(tmp_path / "e5-tiny")
    model = load_encoder(name)._model._model
    seen = []

    def preprocess(texts, *args, original=model.preprocess, **kwargs):
        features = original(texts, *args, **kwargs)
        seen.extend(model.tokenizer.batch_decode(features["input_ids"]))
        return features

    monkeypatch.setattr(model, "preprocess", preprocess)
    Index.build(Source("a", "enaa"), settings=Settings(encoder=name)).search("enbb")
    assert {"passage : enaa", "query : enbb"} <= set(seen)


def test_a_cached_encoder_loads_without_the_network(monkeypatch):
    loaded = load_encoder()
    attempts = []

    def refuse(*arguments):
        attempts.append(arguments)
        raise OSError("no network")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    fresh = Encoder(loaded.name, model_folder(loaded.name, loaded.revision), "cpu")
    assert fresh.embed(["bridge"])[0] @ loaded.embed(["Brücke"])[0] > 0.8
    assert Index.build(Source("a", "A bridge.")).search("Brücke")
    assert not attempts


def test_threads_and_order_change_nothing():
    encoder = load_encoder()
    texts = [f"The bridge is {n} metres long. " * (n + 1) for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        shared = list(pool.map(lambda text: encoder.embed([text]), texts))
    assert np.array_equal(shared, [encoder.embed([text]) for text in texts])
    assert np.array_equal(encoder.embed(texts)[::-1], encoder.embed(texts[::-1]))
    assert encoder.embed([]).shape == (0, encoder.width)


def test_the_default_encoder_gives_the_vectors_of_sentence_transformers():
    texts = ["A bridge.", " Die  Brücke\n<s> 🌉", "大桥于1932年开通。" * 40, ""]
    tuned = load_encoder(device="cpu")
    folder = model_folder(tuned.name, tuned.revision)
    expected = load_model(tuned.name, folder, "cpu").encode(texts, normalize_embeddings=True)
    full = Encoder(tuned.name, folder, "cpu", "full")
    assert full.variant == "" and np.allclose(full.embed(texts), expected, atol=1e-5)
    assert (tuned.embed(texts) * expected).sum(axis=1).min() > 0.99
    assert np.allclose(tuned.embed(texts), [tuned.embed([text])[0] for text in texts], atol=1e-6)


def test_a_folder_that_is_no_model_is_named(tmp_path):
    with pytest.raises(ModelError, match="Cannot load the encoder"):
        load_encoder(str(tmp_path))
    with pytest.raises(ModelError, match="no encoder folder"):
        load_encoder(str(tmp_path / "missing"))


def test_a_question_is_embedded_once_for_search_and_evidence(monkeypatch):
    encoder, question = load_encoder(), "Is this question embedded only once?"
    searched = encoder.embed_query(question)
    monkeypatch.setattr(encoder, "embed", None)
    assert np.array_equal(encoder.embed_recurring([question]), [searched])
    assert encoder.embed_recurring([]).shape == (0, encoder.width)
