import pytest

from tts_rag.evaluation.measures import Grade, find_spans, grade, holds


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("It was TADEJ POGACAR.", "Tadej Pogačar"),
        ("in Tampa Florida", "Tampa, Florida"),
        ("the U.S. Open", "US Open"),
        ("about 48000 people", "48,000"),
        ("1,5 km", "1.5"),
        ("opened in 1932.", "1932"),
        ("共有７０个议席", "70"),
        ("由Facebook收购", "facebook"),
        ("导演是布莱恩辛格。", "布莱恩·辛格"),
        ("في أكتوبر", "اكتوبر"),
    ],
)
def test_case_accents_and_punctuation_are_ignored(text, phrase):
    assert holds(text, phrase)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("全会170个议席", "70"),
        ("700 seats", "70"),
        ("10.94", "94"),
        ("10.94", "10"),
        ("1,932 metres", "932"),
        ("1.5 km", "15"),
        ("rooms 1, 2", "12"),
        ("a pineapple", "Apple"),
        ("Germany", "German"),
        ("किताब", "कातिब"),
        ("anything", "?"),
    ],
)
def test_a_match_never_cuts_a_number_or_a_latin_word(text, phrase):
    assert not holds(text, phrase)


def test_spans_point_into_the_text_as_given():
    text = "Straße ﬁve: Pogac\u030car, or POGAČAR."

    assert [text[a:b] for a, b in find_spans(text, "pogacar")] == ["Pogac\u030car", "POGAČAR"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In 1932 [1][2].", Grade(strict=True, complete=True)),
        ("In 1957.", Grade(fooled=True)),
        ("In 1932 or 1957.", Grade()),
        ("Nobody knows.", Grade()),
        ("1932".ljust(400, ".") + " [1]", Grade(strict=True, complete=True)),
        ("1932".ljust(401, "."), Grade()),
        ("1957".ljust(401, "."), Grade(fooled=True)),
    ],
)
def test_strict_and_fooled(text, expected):
    assert grade(text, ["1932"], ["1957"]) == expected


def test_citation_markers_are_no_answers():
    assert grade("It has five piers [3][2, 4].", ["3"], ["4"]) == Grade()


def test_a_wrong_answer_inside_a_right_one_is_not_counted():
    assert grade("On 1 January 1973.", ["1 January 1973"], ["1973"]).strict
    assert grade("In 1973.", ["1 January 1973"], ["1973"]) == Grade()
    assert grade("70", ["170"], ["70"]).fooled


def test_complete_needs_every_answer():
    assert grade("Tea.", ["tea", "milk"], []) == Grade(strict=True)
    assert grade("Milk and tea.", ["tea", "milk"], []).complete
