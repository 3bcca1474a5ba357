from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tts_rag.text.values.compare import compatible, read_value
from tts_rag.text.values.mentions import find_mentions

SAME = """
de bis zu 1.000,50 € netto | en up to EUR 1,000.50 net
ja 上限は１万５０００円です | en capped at ¥15,000
ja 3千円 | ja 3,000円
ja 1億2000万円 | en 120 million yen
ja 令和6年4月1日から | de ab dem 01.04.2024
ja 平成元年に創業 | en founded in 1989
ja 3営業日以内 | en within three working days
de binnen zehn Arbeitstagen | en within two weeks
ja 三か月 | en a 3-month period
ja 午後5時30分まで | en until 5:30 pm
de um 9.30 Uhr | en at 9:30
de immer freitags | en on Fridays
de fünf Millionen Einwohner | en five million people
de 5 Fuß | en 5 ft
es treinta y siete epidemias | en 37 epidemics
de 2,5 Mio. Euro | en €2,500,000
en call +49 30 1234567 | de unter 030 1234567
en at https://www.orla.example/help/ | en see https://orla.example/help
en the XJ-9000 | de der XJ9000
"""
DIFFERENT = """
de 1.000 € | en €1.000
ja 令和6年 | ja 平成6年
ja 1万5000円 | ja 15万円
en 30 working days | en 30 weeks
en at 9 am | de um 21 Uhr
en by March 3, 2021 | de bis zum 3. Mai 2021
en write to a@orla.example | en write to b@orla.example
en on Monday | ja 火曜日に
"""


def only(side):
    (mention,) = find_mentions(side[3:], side[:2])
    return mention


@pytest.mark.parametrize("line", SAME.strip().splitlines())
def test_one_value_in_two_sentences(line):
    one, other = map(only, line.split(" | "))

    assert one.equals(other)
    assert other.equals(one)


@pytest.mark.parametrize("line", DIFFERENT.strip().splitlines())
def test_rival_values(line):
    one, other = map(only, line.split(" | "))

    assert one.is_like(other)
    assert not one.equals(other)


@pytest.mark.parametrize(
    ("language", "text", "values"),
    [
        ("en", "One guest may stay 3 nights in May for $5m.", ["3", "$5m"]),
        ("de", "Eine Person darf eine Woche bleiben, ab 12 €.", ["eine Woche", "12 €"]),
        ("ja", "一般に８時間、日当は2,800円。", ["８時間", "2,800円"]),
    ],
)
def test_values_are_verbatim_and_articles_are_no_numbers(language, text, values):
    assert [text[m.start : m.end] for m in find_mentions(text, language)] == values


def test_the_start_of_a_range_takes_its_scale_and_unit_from_the_end():
    low, _ = find_mentions("30 to 50 thousand euros", "en")

    assert (low.value.value, low.kind) == (30_000, "EUR")


def test_an_answer_in_era_years_is_its_common_date():
    assert compatible(read_value("令和６年４月１日", "ja"), read_value("1 April 2024", "en"))


@given(
    st.lists(
        st.sampled_from([*"0159 .,-/:€%万千年月日時½²ßİ", "May", "two", "令和", "am"]), max_size=12
    ),
    st.sampled_from(["en", "de", "ja", "qq"]),
)
def test_any_text_gives_separate_mentions_that_equal_themselves(pieces, language):
    text = "".join(pieces)

    mentions = find_mentions(text, language)

    assert all(0 <= m.start < m.end <= len(text) and m.equals(m) for m in mentions)
    assert all(one.end <= other.start for one, other in pairwise(mentions))
