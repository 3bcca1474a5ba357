"""A claim counts only with a quote, and a subject, that its source bears out."""

import json

import pytest

from tests.fake_llm import Completion, FakeLLM
from tests.llm.helpers import QUESTION, excerpt
from tts_rag.backends.llm.drafting import LLMDrafter
from tts_rag.backends.llm.grounding import borne_out, find_quote
from tts_rag.backends.llm.prompting import Prompter
from tts_rag.journal import Journal
from tts_rag.llm import connect
from tts_rag.settings import Settings

FARE = "The **adult** fare is [4 euros](https://ferry.example/fares) on weekdays."
PAGE = excerpt("ferries/north_line.md", "Dogs ride free.", f"Tickets are sold aboard. {FARE}")


@pytest.mark.parametrize(
    "quote",
    [
        FARE,
        "the adult fare is 4 euros",
        "The adult fare is 4 euros on wekdays",
        "The adult fare is 4 euros … weekdays",
    ],
)
def test_a_quote_leads_to_the_source_s_own_sentence(quote):
    _, position, found = find_quote(quote, [PAGE])
    assert (position, found.text, found.location) == (1, FARE, "line 2")


@pytest.mark.parametrize(
    "quote",
    ["The adult fare is 9 euros on weekdays.", "Children pay half.", "", "Dogs ride free on Mars."],
)
def test_words_or_figures_that_the_source_lacks_are_no_quote(quote):
    assert find_quote(quote, [PAGE]) is None


def test_a_quote_is_found_in_a_script_without_spaces():
    page = excerpt("a", "桥很长。它建于１９９０年。")
    assert "它建于１９９０年" in find_quote("它建于1990年", [page])[2].text


@pytest.mark.parametrize(
    ("about", "kept"),
    [("North line, adults", "North line, adults"), ("weekdays in Jordan", "weekdays")],
)
def test_a_subject_keeps_only_words_of_its_source_or_path(about, kept):
    assert borne_out(about, PAGE) == kept


def draft(reply):
    journal = Journal()
    with FakeLLM(draft=reply) as server:
        drafter = LLMDrafter(Prompter(connect(server.url, Settings()), Settings()))
        [claims] = drafter.draft(QUESTION, [[PAGE]], journal)
    return [(claim.value, claim.about) for claim in claims], " ".join(journal.warnings)


CLAIMS = [
    {"quote": "fare is 4 euros", "about": "adult", "claim": "It costs 4 euros.", "value": 4},
    {"quote": "It is gratis", "about": None, "claim": "It is free.", "value": "free"},
]


def test_a_claim_with_a_made_up_quote_is_left_out():
    claims, warnings = draft(json.dumps({"claims": CLAIMS}))
    assert claims == [("4", "adult")] and "quote is not in ferries/north_line.md" in warnings


def test_a_draft_that_is_cut_off_keeps_its_finished_claims():
    claims, warnings = draft(Completion(json.dumps({"claims": CLAIMS})[:-40], "length"))
    assert claims == [("4", "adult")] and "cut off" in warnings
