import pytest

from tests.vllm.serve import serving


@pytest.fixture(scope="session")
def url():
    """The base URL of a real vLLM server, started once."""
    with serving() as address:
        yield address


def pytest_collection_modifyitems(items):
    """An idle server spins, so the tests that need none come first."""
    items.sort(
        key=lambda item: bool(item.get_closest_marker("vllm")) and "url" in item.fixturenames
    )
