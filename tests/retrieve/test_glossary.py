import pytest
from hypothesis import given
from hypothesis import strategies as st

from tts_rag.retrieve.glossary import abbreviations_in, spelled_out

QUESTION = "How much PTO do I get?"


@pytest.mark.parametrize(
    ("question", "found"),
    [
        (QUESTION, ["PTO"]),
        ("Do R&D staff set the QoS of VPCs, or does R&D?", ["R&D", "QoS", "VPC"]),
        ("PTOは何日ですか？", ["PTO"]),
        ("Can I ask McDonald about SageMaker?", []),
    ],
)
def test_abbreviations_are_found(question, found):
    assert abbreviations_in(question) == found


@pytest.mark.parametrize(
    "text",
    [
        "PTO: paid time off",
        "All staff earn paid time off (PTO) each month.",
        "Ask for PTO (paid time off) early.",
        "- **PTO** – paid time off, which you book in the portal",
        "Term: PTO; Meaning: paid time off",
        "Meaning: paid time off; Term: PTO",
        "| PTO | paid time off |",
        "## PTO\n\npaid time off. See the leave page.",
        "PTO stands for paid time off.",
        "See [paid time off](leave.md) \\(PTO\\).",
    ],
)
def test_the_long_form_follows_the_abbreviation(text):
    assert spelled_out(QUESTION, ["PTO is fun.", text]) == "How much PTO (paid time off) do I get?"


@pytest.mark.parametrize(
    ("short", "text", "long"),
    [
        ("DOJ", "We work with the Department of Justice (DOJ).", "Department of Justice"),
        ("FMLA", "FMLA: the Family and Medical Leave Act of 1993", "Family and Medical Leave Act"),
        ("R&D", "R&D = research and development", "research and development"),
        ("SSO", "Use single sign-on (SSO).", "single sign-on"),
        (
            "BEM",
            "Betriebliches Eingliederungsmanagement (BEM)",
            "Betriebliches Eingliederungsmanagement",
        ),
        ("VPC", "Make two virtual private clouds (VPCs).", "virtual private clouds"),
    ],
)
def test_letters_may_skip_minor_words_and_lie_inside_words(short, text, long):
    assert spelled_out(f"{short}?", [text]) == f"{short} ({long})?"


@pytest.mark.parametrize(
    "text",
    [
        "PTO: ask your manager",
        "PTO (see below)",
        "Holidays and sick days (PTO)",
        "PTO: please contact our office",
        "## PTO\n\nPTO is booked online.",
        "LAPTOP: paid time off",
    ],
)
def test_words_that_do_not_spell_it_are_no_definition(text):
    assert spelled_out(QUESTION, [text]) == QUESTION


def test_the_commonest_long_form_wins():
    texts = ["PTO: power take-off", "Paid time off (PTO)", "PTO (paid time off)"]

    assert spelled_out("max PTO", texts) == "max PTO (Paid time off)"


def test_a_question_that_has_the_long_form_is_unchanged():
    question = "Is paid time off the same as PTO?"

    assert spelled_out(question, ["PTO: Paid Time Off"]) == question


@given(
    st.lists(st.sampled_from(["PTO", "paid", "to", "(", ")", ":", "\n", "ﾞ", "1", "_"])).map(
        " ".join
    )
)
def test_any_text_leaves_the_question_readable(text):
    assert spelled_out("max PTO", [text]).startswith("max PTO")
