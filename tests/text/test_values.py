import pytest
from hypothesis import given
from hypothesis import strategies as st

from tts_rag.text.values.compare import compatible, gives_figures, read_value, same_kind

SAME = """
en two | en 2
en .5 mm | en 0.5 mm
en 1½ hours | en 90 minutes
en 5k | en 5,000
en $5bn | en 5 billion US dollars
en $5m | en $5,000,000
zh 二〇一八年 | zh 2018年
zh 三千 | en 3,000
en 5% | en 5 percent
en twenty-five days | en 25 days
de zwei Wochen | en 14 days
ru два года | en 2 years
zh 三十天 | en 30 days
ar ١٩٣٢ | en 1932
en the fourteenth amendment | en 14th Amendment
de 1.000,50 | en 1,000.50
fr 9 523 habitants | en 9,523
en 1.5 million | en 1,500,000
en one million | en 1,000,000
en two million euros | en €2 million
en 1.5 million | en 1,480,000
zh 150万 | de 1,5 Millionen
en 1.5 km | en 1,500 metres
en 1.5 km | zh 1.5公里
en 10 miles | en 16 kilometers
en 212 °F | en 100 °C
de 4 Euro | en €4
en 29 July 2021 | en Jul. 29, 2021
en 2021-07-29 | de 29.07.2021
en 3 May 1932 | es 3 de mayo de 1932
en on the 3rd of May 1932 | ja 1932年5月3日
zh 5月12日 | zh 2008年5月12日
en 1932 | de 3. Mai 1932
en May 1932 | en 3 May 1932
en in 1932 | zh 1932年
en Barty | en Ashleigh Barty
en R. Nadal | en Rafael Nadal
en James Cameron | en James Francis Cameron
en Tadej Pogacar | en Tadej Pogačar
en the U.S. | en United States
en Disney's | en The Walt Disney Company
en Tampa | en Tampa, Florida
en red, green and blue | en blue, red and green
zh 卡梅隆 | zh 詹姆斯·卡梅隆
en 5 pm | en 17:00
en 5:30 p.m. | de 17.30 Uhr
en 5 pm on 3 May | en May 3, 17:00
en one | de eins
en two people | en two persons
en v2.1 | en 2.1
ru 1 марта 2024 года | en 1 March 2024
ru в мае 1932 | en 3 May 1932
pl w marcu 2024 | en March 2024
fi 1. maaliskuuta 2024 | en 2024-03-01
zh 二〇一八年五月十二日 | en 12 May 2018
de 1 March 2024 | de 1. März 2024
ru Владимир Набоков | en Vladimir Nabokov
"""
DIFFERENT = """
en two | en 3
en 1932 | en 1933
en 15 | en 150
en -5 °C | en 5 °C
de 1.000 | en 1.000
en 4 euros | en 4.40 euros
en €4 | en $4
en 5 km | en 5 miles
en 30 days | en 30 weeks
en 2 million | en 2 billion
en 1.5 million | en 1.6 million
en 3 May 1932 | en 3 June 1932
en 3 May 1932 | de 5. März 1932
en 1957 | en 3 May 1932
en 9:00 to 17:00 | en 9:00 to 18:00
en 10:30 | en 10:00
en 9 am | en 9 pm
en version 1.2.3 | en version 1.3.2
en Apollo 11 | en Soyuz 11
en room B12 | en room C12
en Serena Williams | en Venus Williams
en Austria | en Australia
en Iran | en Iraq
en Iceland | en Ireland
en Vitamin A | en Vitamin D
en World War I | en World War II
en C++ | en C#
en 1 million | en 1.5 million
en –5 °C | en 5 °C
en .5 | en 5
en 5% | en $5
en Henry VII | en Henry VIII
en North Korea | en South Korea
en red, green and blue | en red, green and black
en 5 pm | en 5:00
en 5 km | en 5 May
en 5 days | en 5 pm
en First Amendment | en Second Amendment
en August Wilson | en August Strindberg
de ein Hund | de eine Katze
pl w marcu 2024 | en May 2024
en Yes | en No
zh 东京 | zh 北京
zh 北京队2比0获胜 | zh 上海队2比0获胜
"""


def pairs(table):
    return pytest.mark.parametrize("line", table.strip().splitlines())


def values(line):
    return [read_value(side[3:], side[:2]) for side in line.split(" | ")]


@pairs(SAME)
def test_one_value_in_two_spellings(line):
    one, other = values(line)

    assert compatible(one, other)
    assert compatible(other, one)


@pairs(DIFFERENT)
def test_two_values(line):
    one, other = values(line)

    assert not compatible(one, other)
    assert not compatible(other, one)


@pytest.mark.parametrize(
    ("text", "gives"),
    [
        ("Seit dem 3. Mai 1932 ist sie 1,5 km lang.", True),
        ("Seit 1932 ist sie 1.500 m lang.", True),
        ("Seit 1933 ist sie 1.500 m lang.", False),
        ("Seit 1932 ist sie 1.600 m lang.", False),
    ],
)
def test_a_text_gives_a_claim_s_large_figures_in_any_form(text, gives):
    assert gives_figures(text, "de", "Its 2 lanes of 1,500 m opened in May 1932.", "en") is gives


def test_only_unrelated_measures_differ_in_kind():
    assert same_kind(*values("en 5 km | en 3 miles"))
    assert same_kind(*values("en 5 km | en Oslo"))
    assert not same_kind(*values("en 5 km | en 5 minutes"))


@given(
    st.text("0123456789.,-/: ²½٣aMy年月°€", max_size=14), st.sampled_from(["en", "de", "zh", "qq"])
)
def test_any_text_can_be_read_and_is_itself(text, language):
    value = read_value(text, language)

    assert compatible(value, value) or not value.words


def test_a_span_of_years_is_no_day_of_the_month():
    assert not compatible(read_value("one year", "en"), read_value("October 1", "en"))
