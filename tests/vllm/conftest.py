import pytest

from tests.vllm.serve import serving


@pytest.fixture(scope="module")
def url():
    """Scoped to the module, because an idle server spins and would slow the other tests."""
    with serving() as address:
        yield address
