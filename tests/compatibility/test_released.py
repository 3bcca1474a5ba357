"""A program that was written for a release keeps working."""

from pathlib import Path

import pytest

from tests.compatibility.surface import surface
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
