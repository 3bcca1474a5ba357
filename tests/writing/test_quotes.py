import pytest

from tts_rag.writing.quotes import unlisted


@pytest.mark.parametrize("mark", ["- ", "> ", "12. ", "(a) ", "・", "① ", ""])
def test_a_quoted_item_loses_its_list_mark(mark):
    assert unlisted(f"{mark}Book early.") == "Book early."


@pytest.mark.parametrize(
    "sentence", ["2.1.3 is the release.", "– 5 °C is the limit.", "01.03.24 ist der Stichtag."]
)
def test_a_figure_that_opens_a_sentence_stays(sentence):
    assert unlisted(sentence) == sentence
