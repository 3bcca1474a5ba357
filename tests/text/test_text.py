import pytest
import sentencex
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


@pytest.mark.parametrize("likely", [(), ("en", "ko")])
@pytest.mark.parametrize(
    ("question", "language"),
    [
        ("哪位德国诗人是胡格诺派后裔?", "zh"),
        ("纽卡斯尔的铁路网每年有多少乘客?", "zh"),
        ("Energiprojekt AB发动机有多少个气缸?", "zh"),
        ("什么是Amazon Elastic Inference", "zh"),
        ("PTO上限", "zh"),
        ("SageMakerの料金", "ja"),
        ("휴가 며칠", "ko"),
        ("What does 牡丹社 mean?", "en"),
    ],
)
def test_a_guess_fits_the_script(question, language, likely):
    assert detect_language(question, likely) == language


@given(st.text(st.characters(min_codepoint=0x4E00, max_codepoint=0x9FA5), min_size=1, max_size=8))
def test_han_characters_alone_are_never_korean(text):
    assert detect_language(text, likely=["ko", "en"]) in ("zh", "yue", "wuu", "ja")


@pytest.mark.parametrize("question", ["max PTO", "parental leave how long", "per diem"])
def test_terse_english_takes_the_language_of_the_sources(question):
    assert detect_language(question, likely=["en", "ja"]) == "en"


def test_a_terse_question_that_is_clearly_foreign_keeps_its_language():
    assert detect_language("Kantine Öffnungszeiten", likely=["en"]) == "de"
    assert detect_language("有給休暇", likely=["en", "ja"]) == "ja"


def test_one_long_line_is_split_a_window_at_a_time(monkeypatch):
    widths, segment = [], sentencex.segment
    monkeypatch.setattr(
        sentencex, "segment", lambda code, text: widths.append(len(text)) or segment(code, text)
    )
    sentences = [f"他说：“第{n}座桥通车了。很长。”" for n in range(2000)]

    assert split_sentences("".join(sentences), "zh") == sentences
    assert max(widths) <= 5000
