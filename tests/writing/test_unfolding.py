import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.llm.helpers import QUESTION
from tts_rag.llm import Reply
from tts_rag.parts import Question
from tts_rag.writing.unfolding import Unfolding


def pieces(text, step=None, question=QUESTION):
    """Deliver the text `step` characters at a time, or all at once."""
    so_far = [text[:end].lstrip() for end in range(0, len(text) + step, step)] if step else []
    reply = Unfolding(iter([*so_far, Reply(text.strip())]), question)
    return [piece.strip() for piece in [*reply.sentences(), reply.rest().text] if piece.strip()]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["It is red [1].", " Dr. Ames built it in the U.S. in 1932 [2][3].", " Go [1]."]),
        ("en", ["It is red. [1] [2]", " It is 1.5 km long, they say.", "\nIt has six lanes [2]"]),
        ("de", ["1. Mai 1932 war der Tag [1].", " Am 3. Juni kam die Flut [2]."]),
        ("zh", ["桥长1.5公里[1]。", "它建于1990年。[2]", "它是这座城市里最古老的一座钢桥[1]。"]),
        ("hi", ["पुल 1932 में खुला [1]।", " यह लाल है [2]।"]),
        ("th", ["สะพานแห่งนี้เปิดใช้งานเมื่อปีที่แล้ว [1]", " สะพานนี้มีสีแดงและยาวมากที่สุด [2]"]),
    ],
)
def test_a_reply_is_cut_after_each_sentence_and_its_markers(language, sentences):
    found = pieces("".join(sentences), 1, Question("?", language))
    assert found == [sentence.strip() for sentence in sentences]


def test_a_marked_sentence_is_given_without_waiting_for_the_next():
    reply = Unfolding(iter(["It is red [1]. "]), QUESTION)
    assert next(reply.sentences()) == "It is red [1]."


def test_an_echo_list_numbers_and_a_list_of_sources_are_left_out():
    text = f"{QUESTION.text} Answer: 1. It is red [1].\n2. It is long [2].\n\nSources:\n[1] A book."
    assert pieces(text, 1) == ["It is red [1].", "It is long [2]."]


WORDS = ["It is red", " and long", "桥很长", "Dr", " 1932", "1. ", "2) ", "Sources:", "“", "”", "x"]
MARKS = [".", ". ", "。", "?", " ", "\n", "\n\n", " [1]", "[2]", "[1, 2]", "[Source 3]", "[", "- "]


@given(st.lists(st.sampled_from(WORDS + MARKS), max_size=40).map("".join), st.integers(1, 9))
def test_the_cuts_do_not_depend_on_how_the_text_arrives(text, step):
    assert pieces(text, step) == pieces(text)
