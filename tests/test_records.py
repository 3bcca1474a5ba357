import datetime
import sys

import numpy as np
import pytest

from tests.fact_sheets import Result, sheet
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


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "trust", [sys.float_info.max, 10**400, np.float32(3e38), 5e-324], ids=lambda t: str(t)[:8]
)
def test_any_trust_counts_in_the_ballot(trust):
    years = {"a": 1932, "b": 1932, "c": 1957}
    alike = [sheet(id, f"year={year}", trust=trust) for id, year in years.items()]

    assert Result(alike).standing == {"year=1932"}
    assert Result([sheet("d", "year=1932"), alike[2]]).kept == {"c" if trust > 1 else "d"}
