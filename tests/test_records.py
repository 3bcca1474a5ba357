import datetime

import pytest

from tts_rag import InputError, Source


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("https://www.bbc.co.uk/news", "bbc.co.uk"),
        ("http://wiki:8080/page", "wiki"),
        ("file:///srv/a.md", "a"),
        ("bbc.co.uk/news", "bbc.co.uk"),
        ("docs/a.md", "a"),
        ("doi:10.1000/1", "a"),
        (None, "a"),
    ],
)
def test_origin_defaults_to_the_publisher_then_the_id(url, origin):
    assert Source("a", "text", url=url).origin == origin


@pytest.mark.parametrize(
    "date", ["2024", "2024-01", "2024-01-01T09:30:00Z", datetime.datetime(2024, 1, 1, 9)]
)
def test_dates_may_be_partial(date):
    assert Source("a", "text", date=date).day == datetime.date(2024, 1, 1)


@pytest.mark.parametrize(
    "fields",
    [{"id": ""}, {"text": None}, {"trust": -1}, {"trust": float("nan")}, {"date": "01/02/2024"}],
)
def test_a_bad_field_is_named(fields):
    with pytest.raises(InputError, match=f"has the {next(iter(fields))} "):
        Source(**{"id": "a", "text": "text", **fields})
