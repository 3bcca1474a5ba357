import pytest

from tests.serving.running import StandIn, running


@pytest.fixture(scope="session")
def _shared_endpoint():
    with running() as served:
        yield served


@pytest.fixture
def endpoint(_shared_endpoint):
    """Default settings, in front of a stand-in pipeline that the test may change."""
    vars(_shared_endpoint.pipeline).update(vars(StandIn()))
    return _shared_endpoint
