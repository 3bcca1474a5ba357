"""The track record behind keys, with the real models."""

import pytest

from tests.serving.running import QUESTION, error_of, running
from tests.track_record.helpers import seeded
from tts_rag import Index, Pipeline, Settings, Source
from tts_rag.track_record.store import Feedback, TrackRecord

PAGES = [
    {"id": "open/a", "origin": "a", "text": "After six years, the Orla bridge opened in 1932."},
    {"id": "open/x", "origin": "x", "text": "Few know that the Orla bridge only opened in 1957."},
    {"id": "open/y", "origin": "y", "text": "The Orla bridge was opened in 1957 with a parade."},
]
OPEN = {"path": "open"}
KEYS = [
    {"key": "reader"},
    {"key": "editor", "feedback": True},
    {"key": "narrow", "where": OPEN, "feedback": True},
]


@pytest.fixture(scope="module")
def index():
    hidden = Source("secret/plan", "The cafe sells eel.", origin="board")
    with Index.build([*(Source(**page) for page in PAGES), hidden]) as built:
        yield built


@pytest.fixture
def record(tmp_path):
    return TrackRecord(seeded(tmp_path / "record.sqlite"))


def serving(record, index, **settings):
    pipeline = Pipeline(settings=Settings(track_record=record.path))
    return running(pipeline, index, track_record=record.path, **settings)


def post(served, route, key, **body):
    return served.http.post(f"/v1/{route}", json=body, headers={"authorization": f"Bearer {key}"})


def kept(served, key, **body):
    verdicts = post(served, "select", key, question=QUESTION, **body).json()["verdicts"]
    return {verdict["source_id"] for verdict in verdicts if verdict["kept"]}


def test_a_key_is_not_told_what_was_learnt_outside_its_filter(record, index):
    with serving(record, index, api_keys=KEYS) as served:
        assert kept(served, "reader") == kept(served, "reader", sources=PAGES) == {"open/a"}
        assert kept(served, "narrow") == {"open/x", "open/y"}
        assert kept(served, "narrow", sources=PAGES) == {"open/x", "open/y"}


@pytest.mark.parametrize(("allowed", "added"), [(False, 0), (True, 3)])
def test_a_requests_own_sources_are_recorded_only_if_the_operator_allows(record, allowed, added):
    before = len(record.read().entries)

    with serving(record, None, serve_learn_from_requests=allowed) as served:
        kept(served, "unused", sources=PAGES)

    assert len(record.read().entries) == before + added


def test_a_caller_cannot_choose_the_peers_of_an_origin(record, index):
    before = len(record.read().entries)

    with serving(record, index) as served:
        kept(served, "unused", where={"id": ["open/a", "open/x"]})
        assert len(record.read().entries) == before
        kept(served, "unused")
        assert len(record.read().entries) == before + 3


def test_feedback_needs_a_key_that_may_give_it_and_a_source_that_it_may_see(record, index):
    def mark(key, source, label="wrong"):
        return post(served, "feedback", key, source=source, label=label)

    def is_offered(key):
        return post(served, "select", key, question=QUESTION, explain=True).json()["takes_feedback"]

    with serving(record, index, api_keys=KEYS) as served:
        assert (is_offered("reader"), is_offered("editor")) == (False, True)
        error_of(mark("stranger", "open/x"), 401)
        assert error_of(mark("reader", "open/x"), 403)["code"] == "feedback_not_allowed"
        assert "out of date" in error_of(mark("editor", "open/x", "meh"), 400)["message"]
        for name in ("secret/plan", "board", "x", "no/such/page"):
            assert "There is no source" in error_of(mark("narrow", name), 400)["message"]
        assert mark("narrow", "open/x").json() == {"recorded": True}
        mark("editor", "board", "right")

    assert [each._replace(age=0) for each in record.read().feedback] == [
        Feedback("x", "open/x", "wrong"),
        Feedback("board", "board", "right"),
    ]
