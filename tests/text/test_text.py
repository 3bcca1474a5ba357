import pytest
from hypothesis import given
from hypothesis import strategies as st

from tts_rag.text.languages import detect_language
from tts_rag.text.sentences import sentence_spans, split_sentences
from tts_rag.text.words import fold, split_words


@given(st.text("ab .!?\n\r\t。“”😀ก1 ", max_size=80), st.sampled_from(["en", "zh", "th", "qq"]))
def test_sentences_cover_the_text_in_order(text, language):
    pieces = "".join(text[start:end] for start, end in sentence_spans(text, language))

    assert "".join(pieces.split()) == "".join(text.split())


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_wrapped_line_does_not_end_a_sentence_but_a_list_item_does(newline):
    wrapped = f"The bridge over the river, which took four years, opened in{newline}1932 to all."

    assert split_sentences(f"{wrapped}{newline}- one{newline}- two") == [wrapped, "- one", "- two"]


def test_a_heading_and_table_rows_stand_alone():
    lines = ["# Fares", "Adults pay more", "| a | 1 |", "| b | 2 |"]

    assert split_sentences("\n".join(lines)) == lines


def test_a_chinese_sentence_ends_before_a_digit():
    assert split_sentences("桥长1.5公里。1990年建成。", "zh") == ["桥长1.5公里。", "1990年建成。"]


def test_words_are_found_without_spaces_and_after_emoji():
    assert split_words("😀 北京是中国的首都, 1.5") == ["北京", "是", "中国", "的", "首都", "1.5"]


def test_folding_drops_accents_but_not_vowel_signs():
    assert fold("Café ＡＢ किताब") == "cafe ab किताब"


def test_an_unclear_question_takes_a_language_of_the_sources():
    assert detect_language("Capital of Peru?", likely={"en", "de"}) == "en"
    assert detect_language("Wann wurde die Brücke eröffnet?", likely={"en"}) == "de"
    assert detect_language("奥拉大桥是哪一年开通的？", likely={"en"}) != "en"
