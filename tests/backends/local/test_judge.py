"""The one comparison of extracted claims, and stances on claims in other words."""

import pytest

from tts_rag import Settings, Source
from tts_rag.backends.local.backend import LocalBackend
from tts_rag.backends.local.relating import RIVAL, SAME, UNRELATED, relation
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Form, Question, Statement
from tts_rag.records import Passage
from tts_rag.voting.schedules import decoy_of

TOOLKIT = Toolkit(Settings())
PERMIT = "A monthly parking permit costs 45 euros."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You pay 45 euros a month for your parking permit.", SAME),
        ("A parking permit costs 12 euros a month.", RIVAL),
        ("Ein Parkausweis kostet 12 Euro im Monat.", RIVAL),
        ("A replacement key for the garage costs 12 euros.", UNRELATED),
        ("The garage has 45 parking spaces.", UNRELATED),
    ],
)
def test_sentences_are_related_by_their_subject_and_figure(text, expected):
    question = Question("What should I know about parking?", "en", Form.SUMMARY)
    one, other = Statement(PERMIT, "en"), Statement(text, "de" if "Ein" in text else "en")

    assert relation(TOOLKIT, question, one, other) == expected
    assert relation(TOOLKIT, question, other, one) == expected


@pytest.mark.parametrize(
    ("floors", "exactness", "expected"),
    [(1.0, 0.5, RIVAL), (1.1, 0.8, RIVAL), (0.9, 0.8, UNRELATED), (1.1, 0.2, UNRELATED)],
)
def test_firm_words_that_reach_the_floor_can_be_rivals(floors, exactness, expected):
    question = Question("How much is a parking permit?", "en")

    def reading(value, confidence, exactness):
        quote = Passage(PERMIT.replace("45 euros", value))
        chances = {"confidence": confidence, "exactness": exactness}
        return Statement(value, "en", value=value, quote=quote, extracted=True, **chances)

    sure = reading("45 euros", 0.9, 0.9)
    faint = reading("12 euros", floors * TOOLKIT.calibration.floor, exactness)

    assert relation(TOOLKIT, question, sure, faint) == expected


@pytest.mark.parametrize(
    ("text", "stances"),
    [
        ("The Orla bridge was built from steel.", ["support", "contradict"]),
        ("The Orla bridge is not made of steel.", ["contradict", "support"]),
        ("Simmer the lentils for forty minutes.", ["abstain", "abstain"]),
    ],
)
def test_a_claim_in_other_words_is_judged_by_entailment(text, stances):
    claim = Statement("The Orla bridge is made of steel.", "en")
    excerpt = Excerpt(Source("a", ""), (Passage(text),), "en")

    rows = LocalBackend(TOOLKIT).judge(
        Question("What is the bridge made of?", "en"),
        [excerpt],
        [claim, decoy_of(claim)],
        Journal(),
    )

    assert rows == [stances]
