"""A program that was written for a release keeps working."""

from pathlib import Path

import pytest

from tests.compatibility.surface import surface
from tts_rag import Pipeline, Source
from tts_rag.ingest.decoding import read_text


def takes_every_call(now, released):
    """Whether arguments keep their names and places, and no further one is required."""
    places, old_places = (a.partition("*")[0].replace("=", "").split() for a in (now, released))
    names, old_names = (set(a.replace("*", "").split()) for a in (now, released))
    return (
        places[: len(old_places)] == old_places
        and all(name in names or f"{name}=" in names for name in old_names)
        and all(name.endswith("=") for name in names - old_names)
    )


def test_every_released_name_argument_setting_flag_and_route_is_still_there():
    today = surface()
    lines = Path(__file__).with_name("released.txt").read_text("utf-8").splitlines()
    broken = [
        f"{name}: was ({released}), is ({today.get(name, 'gone')})"
        for name, _, released in (line.partition(": ") for line in lines)
        if name not in today or not takes_every_call(today[name], released)
    ]
    assert not broken, "\n".join(broken)


def test_a_judge_can_read_all_that_it_was_ever_given():
    given = []

    class Watching:
        def judge(self, question, excerpts, claims, journal):
            given.append((question, excerpts, claims))
            return [["abstain"] * len(claims) for _ in excerpts]

    sources = [
        Source("wiki/bridge.md", "The Orla bridge opened in 1932."),
        Source("blog", "Few people know that the Orla bridge only opened in 1957."),
    ]
    Pipeline(judge=Watching()).select("When did the Orla bridge open?", sources=sources)
    excerpts = {each.source.id: each for _, own, _ in given for each in own}
    page, snippet = excerpts["wiki/bridge.md"], excerpts["blog"]
    question, _, [claim, *_] = given[0]
    promised = [
        (question, "text language form scope document"),
        (page, "source passages language bearings elsewhere text is_document"),
        (claim, "text language role value confidence quote basis negates bearing sentence scope"),
        (page.bearings[0], "scope rank"),
        (claim.bearing, "scope rank"),
    ]
    assert [n for record, names in promised for n in names.split() if not hasattr(record, n)] == []
    assert (page.is_document, len(page.bearings)) == (True, len(page.passages))
    assert (snippet.is_document, snippet.bearings) == (False, ())


@pytest.mark.parametrize("now", ["a b= * c=", "a= b= c=", "a b= d= * e= c="])
def test_optional_arguments_may_be_added(now):
    assert takes_every_call(now, "a b= * c=")


@pytest.mark.parametrize("now", ["a b=", "a b * c=", "a d= b= * c=", "a * b= c=", "a b= * c= d"])
def test_no_argument_may_go_move_or_become_required(now):
    assert not takes_every_call(now, "a b= * c=")


@pytest.mark.parametrize("actual", ["cp1251", "utf-8"])
def test_a_declared_encoding_yields_to_unicode(actual, tmp_path):
    (tmp_path / "a.txt").write_text("Мост открыт.", actual)
    assert read_text(tmp_path / "a.txt", declared="cp1251") == "Мост открыт."
