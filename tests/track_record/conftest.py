import pytest

from tests.evaluation.scripted import Models
from tests.track_record.helpers import seeded


@pytest.fixture
def scripted(monkeypatch):
    return Models().install(monkeypatch)


@pytest.fixture
def path(tmp_path):
    return seeded(tmp_path / "record.sqlite")
