import pytest

from tests.serving.running import StandIn, running
from tts_rag import Index, Pipeline


@pytest.fixture(scope="session")
def _shared_endpoint():
    with running() as served:
        yield served


@pytest.fixture
def endpoint(_shared_endpoint):
    """Default settings, in front of a stand-in pipeline that the test may change."""
    vars(_shared_endpoint.pipeline).update(vars(StandIn()))
    return _shared_endpoint


@pytest.fixture(scope="session")
def real(sample_index_folder):
    """The real models on the sample corpus, behind a wide key and a narrow one."""
    keys = [{"key": "wide"}, {"key": "narrow", "where": {"path": "sample/web"}}]
    with running(Pipeline(), Index.open(sample_index_folder), api_keys=keys) as served:
        served.http.headers["authorization"] = "Bearer wide"
        yield served
