import shutil
import sysconfig

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from tts_rag.runtime import kernels
from tts_rag.runtime.linear import _round_rows, fastest_rounding

CAN_RUN = fastest_rounding() and sysconfig.get_platform() == "linux-x86_64" and shutil.which("gcc")
pytestmark = pytest.mark.skipif(not CAN_RUN, reason="The kernels need gcc and AVX2.")
seeded = settings(derandomize=True, deadline=None, max_examples=60)
sizes = st.sampled_from([1e-3, 1.0, 30.0, 1e4])


def test_installing_compiled_them():
    assert kernels.available(), "Install the package again: kernels.c has changed."


def assert_near_torch(rows, width, size, gelu, spread):
    torch.manual_seed(rows)
    states = size * torch.randn(rows, width)
    fused, plain = (
        torch.mul(*rounding(states.clone(), gelu=gelu, spread=spread))
        for rounding in (kernels.round_rows, _round_rows)
    )
    # A value on the edge between two steps may round either way.
    assert (fused - plain).norm() <= 0.004 * plain.norm()
    torch.testing.assert_close(kernels.softmax_rows(states.clone()), states.softmax(-1))


@seeded
@given(st.integers(1, 40), st.sampled_from([64, 384]), sizes, st.booleans(), st.booleans())
def test_rounding_equals_torchs(rows, width, size, gelu, spread):
    assert_near_torch(rows, width, size, gelu, spread)


def test_sums_are_scaled_by_row_and_by_column():
    sums = torch.arange(-48, 48, dtype=torch.int32).view(3, 32)
    rows, columns, bias = torch.rand(3, 1), torch.rand(32), torch.rand(32)
    expected = sums * rows * columns + bias
    torch.testing.assert_close(kernels.restore_rows(sums, rows, columns, bias), expected)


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
