import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.helpers import WORDS
from tts_rag.encoding.encoder import load_encoder
from tts_rag.ingest.passages import split_passages
from tts_rag.records import Source


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ("Dr. Ames measured 1.5 km of track near the old mill. " * 60, "mill."),
        ("这座桥长1.5公里，是全省最长的桥。" * 60, "桥。"),
        ("यह पुल बहुत लंबा है और नदी के ऊपर बना है। " * 60, "है।"),
        ("word " * 900, "word"),
        ("长" * 2000, "长"),
        ("👩‍👩‍👧" * 300 + "x" * 3000, ""),
    ],
    ids=["en", "zh", "hi", "no stops", "no spaces", "one word"],
)
def test_passages_are_verbatim_whole_and_fit_the_encoder(text, ending):
    texts = [passage.text for passage in split_passages(Source("a", text))]
    assert len(texts) > 1
    assert all(piece in text and piece.endswith(ending) for piece in texts)
    assert "".join("".join(texts).split()) == "".join(text.split())
    assert max(load_encoder().vocabulary.count(texts, framed=True)) <= 128


def test_location_gives_line_and_heading():
    text = "Intro.\n\n# Guide\n## Fees\nIt costs 5 €.\n```\n# a comment\n```\n\n## Hours ##\nAt 9."
    passages = split_passages(Source("a", text))
    assert [p.location for p in passages] == ["line 1", "line 3, Fees", "line 10, Hours"]
    assert passages[2].text == "## Hours ##\nAt 9."


def test_blank_text_has_no_passages():
    assert split_passages(Source("a", " \n\n")) == []


def split(text):
    return split_passages(Source("a", text, language="en"), WORDS)


def test_a_passage_has_the_trail_of_its_one_section():
    passages = split("# A\nOne.\n### B\nTwo.\n## Empty\n## C\nThree.\n# D\nFour.")
    trails = [("A",), ("A", "B"), ("A", "Empty"), ("A", "C"), ("D",)]
    assert [passage.headings for passage in passages] == trails


@pytest.mark.parametrize(
    ("form", "gap"), [("{}. {}", "\n"), ("- Step {}: {}", "\n"), ("Row: {}; Note: {}", "\n\n")]
)
def test_a_list_item_or_row_that_fits_is_not_cut(form, gap):
    units = [form.format(n, "Do this first. " * (n % 5 * 4 + 1) + "Done") for n in range(1, 20)]
    passages = split(gap.join(units))
    assert [unit for passage in passages for unit in passage.text.split(gap)] == units


def test_a_text_of_over_a_million_characters():
    text = "The bridge over the river opened to traffic in the spring. " * 21_000 + "It is red."
    passages = split(text)
    assert len(text) > 1_200_000 and passages[-1].text.endswith("It is red.")
    assert " ".join(passage.text for passage in passages) == text


_PARTS = [
    "word ",
    "Stop. ",
    "\n",
    "\n\n",
    "# H\n",
    "## ",
    "- ",
    "1. ",
    "A: b",
    "```",
    "|",
    "长。",
    "\r\n",
    "\xa0",
]


@given(st.lists(st.sampled_from([*_PARTS, "word " * 40]), max_size=40))
def test_no_text_is_lost_or_repeated(parts):
    text = "".join(parts)
    texts = [passage.text for passage in split(text)]
    assert "".join("".join(texts).split()) == "".join(text.split())
    assert all(piece in text and 0 < len(piece.split()) <= WORDS.room for piece in texts)
