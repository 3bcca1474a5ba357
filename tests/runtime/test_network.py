import os
import subprocess
import sys

import pytest
import torch
import transformers

from tests.conftest import ROOT
from tts_rag.runtime import kernels, network, prepared
from tts_rag.runtime.checkpoint import Checkpoint
from tts_rag.runtime.linear import Int7Linear, Int8Linear, Linear, fastest_rounding, round_weight
from tts_rag.runtime.network import Network

SIZES = {
    "vocab_size": 50,
    "hidden_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 128,
    "max_position_embeddings": 64,
    "initializer_range": 0.15,
}
CONFIGS = {
    "bert": {},
    "roberta": {},
    "deberta-v2": {
        "relative_attention": True,
        "position_buckets": 16,
        "position_biased_input": False,
        "pos_att_type": ["p2c", "c2p"],
        "share_att_key": True,
        "norm_rel_ebd": "layer_norm",
    },
}
# Either side of the length from which distances share buckets.
TEXTS = [[2 + (7 * n + length) % 48 for n in range(length)] for length in (1, 4, 5, 6, 23, 60)]


@pytest.fixture(params=CONFIGS)
def saved(request, tmp_path, monkeypatch):
    (tmp_path / "rounded").mkdir()
    monkeypatch.setattr(prepared, "_folder", lambda: tmp_path / "rounded")
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(request.param, **SIZES, **CONFIGS[request.param])
    model = transformers.AutoModel.from_config(config).eval()
    model.save_pretrained(tmp_path)
    return model, Checkpoint(tmp_path)


@torch.no_grad()
def test_full_precision_equals_transformers(saved):
    model, checkpoint = saved
    own = Network(checkpoint, "full", spread=True)
    runs = own.states(TEXTS, depth=1), own.states(TEXTS), own.states(TEXTS, first_only=True)
    for text, shallow, deep, first in zip(TEXTS, *runs, strict=True):
        states = model(torch.tensor([text]), output_hidden_states=True).hidden_states
        for found, expected in ((shallow, states[1]), (deep, states[2]), (first, states[2][:, :1])):
            torch.testing.assert_close(found, expected[0], atol=1e-4, rtol=0)


@pytest.fixture(params=[("int8", True), ("int8", False), ("int7", True), ("int7", False)], ids=str)
def in_int8(request, saved, monkeypatch):
    rounding, with_kernels = request.param
    if fastest_rounding() not in (rounding, "int8") or (with_kernels and not kernels.available()):
        pytest.skip("This CPU or this installation lacks it.")
    monkeypatch.setattr(network, "fastest_rounding", lambda: rounding)
    monkeypatch.setattr(kernels, "available", lambda: with_kernels)
    return Network(saved[1], "auto", spread=True)


def test_int8_stays_near_full_precision(saved, in_int8):
    full = Network(saved[1], "full", spread=True)
    for rounded, exact in zip(in_int8.states(TEXTS), full.states(TEXTS), strict=True):
        assert 0 < (rounded - exact).norm() < 0.09 * exact.norm()


def test_in_int8_a_text_is_the_same_in_any_batch(in_int8):
    alone = [next(in_int8.states([text])) for text in TEXTS]
    together = list(in_int8.states(TEXTS[::-1] * 9))[::-1]
    assert all(map(torch.equal, alone * 9, together))


def test_a_cpu_without_the_instructions_runs_in_full_precision(saved, monkeypatch):
    monkeypatch.setattr(network, "fastest_rounding", lambda: "")
    plain, full = (Network(saved[1], precision, spread=True) for precision in ("auto", "full"))
    assert all(map(torch.equal, plain.states(TEXTS), full.states(TEXTS)))


def test_rounded_weights_are_kept_and_made_again_when_damaged_or_outdated(
    saved, tmp_path, monkeypatch
):
    def rounded():
        return prepared.prepared_layers(Checkpoint(tmp_path), "int8", True)[
            "1.narrow.weight"
        ].clone()

    first = rounded()
    [file] = (tmp_path / "rounded").iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(prepared, "round_weight")
        assert torch.equal(rounded(), first)

    file.write_bytes(file.read_bytes()[:-9])
    assert torch.equal(rounded(), first)

    with torch.no_grad():
        saved[0].encoder.layer[1].output.dense.weight.neg_()
    saved[0].save_pretrained(tmp_path)
    assert torch.equal(rounded(), -first)


def test_a_cache_that_cannot_be_written_stops_nothing(saved, tmp_path):
    (tmp_path / "rounded").rmdir()
    assert prepared.prepared_layers(saved[1], "int8", True)["0.merge.weight"].dtype == torch.int8


@pytest.mark.skipif(not fastest_rounding(), reason="It needs an x86-64 CPU with AVX2.")
def test_with_avx2_alone_the_largest_sums_are_exact_and_the_kernels_hold():
    script = """if True:
        import torch
        from tests.runtime.test_kernels import CAN_RUN, assert_near_torch
        from tts_rag.runtime.linear import Int7Linear, fastest_rounding, round_weight

        weight = round_weight(torch.ones(16, 256), fastest_rounding(), spread=False)
        layer = Int7Linear(*weight, torch.zeros(16), spread=False)
        torch.testing.assert_close(layer(torch.ones(3, 256)), torch.full((3, 16), 256.0))
        CAN_RUN and assert_near_torch(rows=9, width=384, size=3.0, gelu=True, spread=True)
    """
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    assert subprocess.run([sys.executable, "-c", script], env=capped, cwd=ROOT).returncode == 0


def int8(layer, spread):
    """With the weights that this CPU sums exactly."""
    rounding = fastest_rounding() or "int8"
    kind = Int7Linear if rounding == "int7" else Int8Linear
    return kind(*round_weight(layer.weight, rounding, spread=spread), layer.bias, spread=spread)


def test_spreading_keeps_small_activations_beside_a_huge_one():
    torch.manual_seed(0)
    # These weights round exactly in 7 bits as in 8, so all the error is the activations'.
    layer, states = Linear(torch.eye(32, 256), torch.randn(32)), torch.randn(20, 256)
    states[:, 7], layer.weight[:, 7] = 300, 0
    plain, spread = (
        (int8(layer, spread)(states) - layer(states)).abs().mean() for spread in (False, True)
    )
    assert spread < plain / 6  # a block of 64 shares the error: an eighth is expected


@pytest.mark.parametrize("spread", [False, True])
def test_int8_leaves_its_input_alone_and_takes_a_row_of_zeros(spread):
    layer, states = Linear(torch.ones(16, 64), torch.arange(16.0)), torch.zeros(2, 64)
    states[1] = 0.5
    torch.testing.assert_close(int8(layer, spread)(states), layer(states))
