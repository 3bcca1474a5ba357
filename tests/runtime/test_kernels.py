import shutil
import sysconfig

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tts_rag.runtime import kernels
from tts_rag.runtime.linear import FusedLinear, Int8Linear, Linear, has_fast_int8

CAN_RUN = has_fast_int8() and sysconfig.get_platform() == "linux-x86_64" and shutil.which("gcc")
pytestmark = pytest.mark.skipif(not CAN_RUN, reason="The kernels need gcc and AVX-512 VNNI.")
seeded = settings(derandomize=True, deadline=None, max_examples=60)
sizes = st.sampled_from([1e-3, 1.0, 30.0, 1e4])


def test_installing_compiled_them():
    assert kernels.available(), "Install the package again: kernels.c has changed."


@seeded
@given(st.integers(1, 40), st.sampled_from([64, 384]), sizes, st.booleans(), st.booleans())
def test_a_fused_layer_equals_the_one_in_torch(rows, width, size, gelu, spread):
    torch.manual_seed(rows)
    layer, states = Linear(torch.randn(48, width), torch.zeros(48)), size * torch.randn(rows, width)
    fused, plain = (
        kind(layer, spread=spread)(states.clone(), gelu=gelu) for kind in (FusedLinear, Int8Linear)
    )
    # A value on the edge between two steps may round either way.
    assert (fused - plain).norm() <= 0.004 * plain.norm()


def test_a_row_of_zeros_gives_the_bias():
    layer = FusedLinear(Linear(torch.ones(16, 64), torch.arange(16.0)), spread=True)
    assert torch.equal(layer(torch.zeros(1, 64), gelu=True)[0], torch.arange(16.0))


@seeded
@given(st.integers(1, 70), sizes)
def test_softmax_equals_torchs_and_stays_within_its_rows(width, size):
    torch.manual_seed(width)
    scores = size * torch.randn(5, width)
    expected = torch.cat([scores[:1], scores[1:4].softmax(-1), scores[4:]])
    kernels.softmax_rows(scores[1:4])
    torch.testing.assert_close(scores, expected, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    "states", [torch.ones(2, 65), torch.ones(64, 2).T, torch.ones(2, 64, dtype=torch.half)]
)
def test_what_c_would_misread_is_refused(states):
    with pytest.raises(ValueError, match="cannot take"):
        kernels.round_rows(states, gelu=False, spread=False)
