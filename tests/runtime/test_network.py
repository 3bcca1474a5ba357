import os
import subprocess
import sys

import pytest
import torch
import transformers

from tts_rag.runtime import kernels, network
from tts_rag.runtime.checkpoint import Checkpoint
from tts_rag.runtime.linear import Int8Linear, Linear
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
def saved(request, tmp_path):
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


@pytest.fixture(params=["with kernels", "without"])
def in_int8(request, saved, monkeypatch):
    monkeypatch.setattr(network, "has_fast_int8", lambda: True)
    if request.param == "without":
        monkeypatch.setattr(kernels, "available", lambda: False)
    elif not kernels.available():
        pytest.skip("The kernels need a compiler and AVX-512 VNNI.")
    return Network(saved[1], "auto", spread=True)


def test_int8_stays_near_full_precision(saved, in_int8):
    full = Network(saved[1], "full", spread=True)
    for rounded, exact in zip(in_int8.states(TEXTS), full.states(TEXTS), strict=True):
        assert 0 < (rounded - exact).norm() < 0.06 * exact.norm()


def test_in_int8_a_text_is_the_same_in_any_batch(in_int8):
    alone = [next(in_int8.states([text])) for text in TEXTS]
    together = list(in_int8.states(TEXTS[::-1] * 9))[::-1]
    assert all(map(torch.equal, alone * 9, together))


def test_a_cpu_without_the_instructions_runs_in_full_precision(saved, monkeypatch):
    monkeypatch.setattr(network, "has_fast_int8", lambda: False)
    plain, full = (Network(saved[1], precision, spread=True) for precision in ("auto", "full"))
    assert all(map(torch.equal, plain.states(TEXTS), full.states(TEXTS)))


def test_int8_is_not_used_when_onednn_is_kept_from_its_instructions():
    script = "from tts_rag.runtime.linear import has_fast_int8; print(has_fast_int8())"
    capped = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=capped).strip() == b"False"


def test_spreading_keeps_small_activations_beside_a_huge_one():
    torch.manual_seed(0)
    layer, states = Linear(torch.randn(32, 256), torch.randn(32)), torch.randn(20, 256)
    states[:, 7], layer.weight[:, 7] = 300, 0
    plain, spread = (
        (Int8Linear(layer, spread=spread)(states) - layer(states)).abs().mean()
        for spread in (False, True)
    )
    assert spread < plain / 3


@pytest.mark.parametrize("spread", [False, True])
def test_int8_leaves_its_input_alone_and_takes_a_row_of_zeros(spread):
    layer, states = Linear(torch.ones(8, 64), torch.arange(8.0)), torch.zeros(2, 64)
    states[1] = 0.5
    torch.testing.assert_close(Int8Linear(layer, spread=spread)(states), layer(states))
