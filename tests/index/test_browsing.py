import shutil

import pytest

from tts_rag.index import Index
from tts_rag.index.where import both
from tts_rag.records import Source

SOURCES = [
    Source("a/bridge", "# Bridge\nIt opened in 1932.\n# Toll\nCars pay two euros.", trust=2),
    Source("b/bridge", "Die Brücke wurde 1932 für den Verkehr freigegeben."),
    Source("b/soup", "Simmer the lentil soup for an hour."),
]


@pytest.fixture(scope="module")
def index():
    return Index.build(SOURCES)


def test_a_source_comes_with_its_passages_in_order(index):
    stored = index.stored_source("a/bridge")
    assert "\n".join(passage.text for passage in stored.passages) == SOURCES[0].text
    assert (stored.source.trust, len(stored.passages)) == (2, 2)
    assert index.stored_source("absent") is index.stored_source("a/bridge", {"path": "b"}) is None


@pytest.mark.parametrize(
    ("asked", "wanted"),
    [
        (None, ["b/bridge", "b/soup"]),
        ({}, ["b/bridge", "b/soup"]),
        ({"path": "a"}, []),
        ({"path": "*/bridge"}, ["b/bridge"]),
        ({"not": {"path": "b"}}, []),
        ({"all": []}, ["b/bridge", "b/soup"]),
    ],
)
def test_a_second_filter_never_widens_the_first(index, asked, wanted):
    where = both({"path": "b"}, asked)
    assert [stored.source.id for stored in index.stored_sources(where)] == wanted
    assert sorted(hit.source_id for hit in index.search("bridge", where=where)) == wanted


def test_an_index_tells_when_it_is_superseded(tmp_path):
    first = Index.build(SOURCES[1], tmp_path)
    assert not first.is_superseded()
    second = Index.build(SOURCES[2], tmp_path)
    assert first.is_superseded() and not second.is_superseded()
    shutil.rmtree(tmp_path)
    assert not first.is_superseded()
    Index.build(SOURCES[2], tmp_path)
    assert first.is_superseded()
