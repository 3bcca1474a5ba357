import json

import pytest

from tests.fake_llm import Completion, FakeLLM, careful, refusal
from tests.llm.helpers import QUESTION, excerpt
from tts_rag.errors import LLMError
from tts_rag.evidence.parts import Question
from tts_rag.evidence.prompted.drafter import PromptedDrafter
from tts_rag.evidence.prompted.splitting import LLMSplitter
from tts_rag.journal import Journal
from tts_rag.llm import connect
from tts_rag.scoring.table import Role
from tts_rag.settings import Settings

A = excerpt("a", "It opened in 1932.")
B = excerpt("b", "It opened in 1957.")
SOUP = excerpt("soup", "Boil the leeks.")


def draft(server, groups, journal=None, question=QUESTION, **settings):
    settings = Settings(**settings)
    llm = connect(server.url, settings)
    drafter = PromptedDrafter(llm, LLMSplitter(llm, settings), settings)
    return drafter.draft(question, groups, journal or Journal())


def claims(*pairs):
    return json.dumps({"claims": [{"claim": text, "value": value} for text, value in pairs]})


def test_each_group_is_drafted_and_split_alone():
    journal = Journal()
    with FakeLLM() as server:
        drafts = draft(server, [[A], [SOUP], [A, B], [], [A]], journal)

    values = [[claim.value for claim in claims] for claims in drafts]
    assert values == [["1932"], [], ["1932", "1957"], [], ["1932"]]
    assert sum("1957" in call.prompt for call in server.calls) == 2
    assert journal.usage.llm_calls == len(server.calls) == 4 + 2  # equal drafts are split once
    assert journal.usage.prompt_tokens > journal.usage.completion_tokens > 0


def test_answers_come_first_and_claims_are_limited():
    reply = claims(
        ("The Orla bridge is red.", None),
        ("The Orla bridge opened in 1932.", 1932),
        ("The Orla bridge is long.", "null"),
    )
    with FakeLLM(split=reply) as server:
        [found] = draft(server, [[A]], claims_per_draft=2)

    assert [(c.value, c.role) for c in found] == [("1932", Role.ANSWER), (None, Role.CONTEXT)]


def test_a_claim_with_a_figure_that_the_draft_lacks_is_dropped():
    reply = claims(("The bridge opened in 1999.", "1999"), ("The bridge cost 1200 pounds.", None))
    with FakeLLM(draft="The bridge cost 1,200 pounds.", split=reply) as server:
        [found] = draft(server, [[A]])

    assert [claim.text for claim in found] == ["The bridge cost 1200 pounds."]


@pytest.mark.parametrize("value", ["Yes.", True])
def test_a_bare_yes_gets_its_question_and_one_spelling(value):
    with FakeLLM(draft="Yes.", split=claims(("Yes.", value))) as server:
        [[claim]] = draft(server, [[A]], question=Question("Is the bridge open?", "en"))

    assert (claim.text, claim.value) == ("Is the bridge open? Yes.", "yes")


@pytest.mark.parametrize(
    ("step", "reply"),
    [
        ("draft", None),
        ("draft", refusal("boom", 500)),
        ("draft", Completion("It opened in 19", "length")),
        ("split", "Here are the claims: it opened."),
        ("split", '{"claims": ["It opened."]}'),
        ("split", '{"claims": [{"claim": "It opened."}]}'),
        ("split", Completion('{"claims": [{"claim": "It', "length")),
    ],
)
def test_a_bad_reply_fails_its_own_draft_only(step, reply):
    with FakeLLM(
        **{step: lambda call: reply if "1957" in call.prompt else careful(call)}
    ) as server:
        good, bad = draft(server, [[A], [B]])

    assert [claim.value for claim in good] == ["1932"]
    assert isinstance(bad, LLMError)


def test_a7_a_cut_off_draft_keeps_its_finished_sentences_and_says_so():
    journal = Journal()
    with FakeLLM(draft=Completion("The bridge opened in 1932. It is 50", "length")) as server:
        [found] = draft(server, [[A]], journal)

    assert [claim.text for claim in found] == ["The bridge opened in 1932."]
    assert "cut off" in journal.warnings[0]
