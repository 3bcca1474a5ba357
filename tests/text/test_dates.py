import datetime

import pytest
from babel.dates import format_date

from tts_rag.ingest.dates import read_date
from tts_rag.text.values.dates import Context, PartialDate, find_dates

LANGUAGES = "en de fr es it pt nl ca ru uk pl cs fi hu lt lv el tr sv ar he hi id vi ja zh ko"


@pytest.mark.parametrize("language", LANGUAGES.split())
@pytest.mark.parametrize("context", [Context.PROSE, Context.LABEL])
def test_a_day_of_each_month_as_the_language_writes_it(language, context):
    for month in range(1, 13):
        day = datetime.date(2024, month, 2 * month + 1)

        (found,) = find_dates(format_date(day, "long", language), language, context)

        assert found.iso == day.isoformat()


@pytest.mark.parametrize(
    ("text", "in_prose", "in_label"),
    [
        ("29 July", [(None, 7, 29)], []),
        ("20240301", [], [(2024, 3, 1)]),
        ("2011-12", [], [(2011, 12, None)]),
        ("set 2020", [], [(2020, 9, None)]),
        ("you may march", [], []),
    ],
)
def test_what_is_a_date_depends_on_where_it_stands(text, in_prose, in_label):
    for context, dates in ((Context.PROSE, in_prose), (Context.LABEL, in_label)):
        found = [date.readings[0] for date in find_dates(text, "en", context)]
        assert found == [PartialDate(*parts) for parts in dates]


@pytest.mark.parametrize(
    ("language", "iso"), [("en", "2024"), ("en-US", "2024-01-02"), ("en-GB", "2024-02-01")]
)
def test_the_country_decides_whether_the_day_comes_first(language, iso):
    assert [date.iso for date in find_dates("01/02/2024", language)] == [iso]


@pytest.mark.parametrize("written", ["1 марта 2024", "1. maaliskuuta 2024", "1 Mart 2024"])
def test_a_field_may_be_in_another_language_than_its_text(written):
    assert read_date(written, "en") == "2024-03-01"


@pytest.mark.parametrize(
    "written", ["Fri Mar  1 09:30:00 2024 +1000", "01/Mar/2024:09:30:00", "2024-Mar-01"]
)
def test_a_field_as_programs_write_it(written):
    assert read_date(written) == "2024-03-01"
