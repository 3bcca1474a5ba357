import dataclasses
import json

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from tests.encoding.tiny import make_encoder, write_triples
from tts_rag.cli import align as command
from tts_rag.encoding import training
from tts_rag.encoding.align import align
from tts_rag.encoding.encoder import load_encoder
from tts_rag.encoding.recipe import FULL, LIGHT
from tts_rag.errors import StorageError
from tts_rag.evaluation.inclination.systems import _encoder_and_adapter
from tts_rag.index import Index
from tts_rag.records import Source
from tts_rag.settings import Settings

QUICK = dataclasses.replace(FULL, epochs=2, learning_rate=5e-3)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny-e5"
    return Settings(encoder=make_encoder(folder), device="cpu")


@pytest.fixture(scope="module")
def triples(tmp_path_factory):
    return write_triples(tmp_path_factory.mktemp("data") / "triples.jsonl")


def test_full_training_teaches_a_language_and_gives_a_model_for_index(base, triples, tmp_path):
    result = align(triples, tmp_path, dataclasses.replace(QUICK, epochs=8), base)["result"]
    assert result["before"]["found_first"] < 0.2 < 0.7 < result["after"]["found_first"]

    sources = [Source("a", "xxaa xxab xxac xxad"), Source("b", "xxca xxcb xxcc xxcd")]
    index = Index.build(sources, settings=Settings(encoder=str(tmp_path)))
    assert index.search("enca encb encc")[0].source_id == "b"
    assert index.search("enaa enab enac")[0].source_id == "a"
    assert load_encoder(str(tmp_path)).prompts.passage == "passage: "


def test_light_model_loads_in_plain_sentence_transformers(base, triples, tmp_path):
    from sentence_transformers import SentenceTransformer

    app = typer.Typer()
    app.command()(command.align)
    arguments = [str(triples), "--out", str(tmp_path), "--encoder", base.encoder, "--light"]
    printed = CliRunner().invoke(app, [*arguments, "--epochs", "20", "--learning-rate", "0.01"])
    assert "Before" in printed.stdout and "After" in printed.stdout
    result = json.loads((tmp_path / "alignment.json").read_text())["result"]
    assert result["after"]["complete_at_10"] > result["before"]["complete_at_10"] + 0.2
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors"}

    # The evaluation's short cut, the base's vectors through the layer, is the same model.
    encoder, adapter = _encoder_and_adapter(str(tmp_path), base)
    short_cut = encoder.embed(["xxaa xxbb"])[0] @ adapter.weight.T + adapter.bias
    plain = SentenceTransformer(str(tmp_path), device="cpu").encode("xxaa xxbb")
    assert plain @ short_cut / np.linalg.norm(plain) / np.linalg.norm(short_cut) > 0.99


@pytest.mark.parametrize("recipe", [QUICK, LIGHT], ids=["full", "light"])
def test_a_resumed_run_equals_an_unbroken_one(base, triples, tmp_path, monkeypatch, recipe):
    steps = align(triples, tmp_path / "whole", recipe, base)["result"]["steps"]
    calls = []

    def stopped_once(*arguments, loss=training.alignment_loss):
        calls.append(1)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return loss(*arguments)

    monkeypatch.setattr(training, "alignment_loss", stopped_once)
    monkeypatch.setattr(training, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    with pytest.raises(KeyboardInterrupt):
        align(triples, tmp_path / "broken", recipe, base)
    align(triples, tmp_path / "broken", recipe, base)

    assert len(calls) == steps + 1
    whole, broken = (load_encoder(str(tmp_path / name)) for name in ("whole", "broken"))
    assert whole.revision == broken.revision != load_encoder(base.encoder).revision


def test_other_folders_and_other_runs_are_not_overwritten(base, triples, tmp_path):
    align(triples, tmp_path / "model", LIGHT, base)
    with pytest.raises(StorageError, match="differs in its recipe"):
        align(triples, tmp_path / "model", dataclasses.replace(LIGHT, seed=1), base)
    with pytest.raises(StorageError, match="not empty"):
        align(triples, tmp_path, LIGHT, base)
