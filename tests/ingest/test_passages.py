import pytest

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
