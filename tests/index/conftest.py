import pytest

from tests.index import standins


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    folder.mkdir()
    (folder / "returns.txt").write_text("Goods can be returned within 30 days.")
    (folder / "parking.md").write_text("# Parking\nParking is free on Sundays.")
    return folder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "索引" / "é #1?"


@pytest.fixture
def work(monkeypatch):
    """Puts a stand-in in the encoder's place, and records what builds read, split and embed."""
    return standins.install(monkeypatch)
