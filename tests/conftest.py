import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

os.environ["HAYSTACK_TELEMETRY_ENABLED"] = "False"  # read when Haystack is imported

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def _no_settings_from_the_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("TTS_RAG_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def sample_folder():
    return ROOT / "indexes" / "sample"


@pytest.fixture(scope="session")
def sample_index_folder(sample_folder, tmp_path_factory):
    from tts_rag import Index

    folder = tmp_path_factory.mktemp("sample") / "index"
    Index.build([sample_folder], out=folder).close()
    return folder


@pytest.fixture(scope="session")
def pipeline():
    from tts_rag import Pipeline

    return Pipeline()
