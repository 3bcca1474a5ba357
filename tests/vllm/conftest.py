import contextlib
import os

import pytest

from tests.vllm.serve import serving

_RUNNING = os.environ.get("VLLM_TEST_URL")


@pytest.fixture(scope="session")
def url():
    """The base URL of a real vLLM: the one that serve.py runs around these tests, or a new one."""
    with contextlib.nullcontext(_RUNNING) if _RUNNING else serving() as address:
        yield address


def pytest_collection_modifyitems(items):
    """An idle server spins, so the tests that need none come first."""
    items.sort(
        key=lambda item: bool(item.get_closest_marker("vllm")) and "url" in item.fixturenames
    )
