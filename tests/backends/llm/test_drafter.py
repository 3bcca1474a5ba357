import json

import pytest

from tests.fake_llm import Completion, FakeLLM, careful, refusal
from tests.llm.helpers import QUESTION, excerpt
from tts_rag.backends.llm.drafter import PromptedDrafter
from tts_rag.backends.llm.splitting import LLMSplitter
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm import connect
from tts_rag.parts import Question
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


def test_each_group_is_drafted_alone_in_one_call():
    journal = Journal()
    with FakeLLM() as server:
        drafts = draft(server, [[A], [SOUP], [A, B], [], [A]], journal)

    values = [[claim.value for claim in claims] for claims in drafts]
    assert values == [["1932"], [], ["1932", "1957"], [], ["1932"]]
    assert sum("1957" in call.prompt for call in server.calls) == 1
    assert journal.usage.llm_calls == len(server.calls) == 4
    assert journal.usage.prompt_tokens > journal.usage.completion_tokens > 0


def test_prose_from_a_server_that_ignores_the_schema_is_split_in_a_second_call():
    with FakeLLM(draft="The bridge opened in 1932. It is red.") as server:
        drafts = draft(server, [[A], [B]])

    assert [[claim.value for claim in claims] for claims in drafts] == [["1932", None]] * 2
    assert len(server.calls_to("split")) == 1  # equal drafts are split once


def test_answers_come_first_and_claims_are_limited():
    reply = claims(
        ("The Orla bridge is red.", None),
        ("The Orla bridge opened in 1932.", 1932),
        ("The Orla bridge is long.", "null"),
    )
    with FakeLLM(draft=reply) as server:
        [found] = draft(server, [[A]], claims_per_draft=2)

    assert [(c.value, c.role) for c in found] == [("1932", Role.ANSWER), (None, Role.CONTEXT)]


def test_a_claim_with_a_figure_that_the_draft_lacks_is_dropped():
    reply = claims(("The bridge opened in 1999.", "1999"), ("The bridge cost 1200 pounds.", None))
    with FakeLLM(draft="The bridge cost 1,200 pounds.", split=reply) as server:
        [found] = draft(server, [[A]])

    assert [claim.text for claim in found] == ["The bridge cost 1200 pounds."]


@pytest.mark.parametrize("value", ["Yes.", True])
def test_a_bare_yes_gets_its_question_and_one_spelling(value):
    with FakeLLM(draft=claims(("Yes.", value))) as server:
        [[claim]] = draft(server, [[A]], question=Question("Is the bridge open?", "en"))

    assert (claim.text, claim.value) == ("Is the bridge open? Yes.", "yes")


@pytest.mark.parametrize(
    ("step", "reply"),
    [
        ("draft", None),
        ("draft", refusal("boom", 500)),
        ("draft", Completion("It opened in 19", "length")),
        ("split", "Here are the claims: it opened."),
        ("draft", '{"claims": ["It opened."]}'),
        ("draft", '{"claims": [{"claim": "It opened."}]}'),
        ("draft", Completion('{"claims": [{"claim": "It', "length")),
        ("split", Completion('{"claims": [{"claim": "It', "length")),
    ],
)
def test_a_bad_reply_fails_its_own_draft_only(step, reply):
    scripts = {"draft": lambda call: call.sources[0]}
    scripts[step] = lambda call: reply if "1957" in call.prompt else careful(call)
    with FakeLLM(**scripts) as server:
        good, bad = draft(server, [[A], [B]])

    assert [claim.value for claim in good] == ["1932"]
    assert isinstance(bad, LLMError)


@pytest.mark.parametrize(
    "reply",
    [
        "The bridge opened in 1932. It is 50",
        claims(("The bridge opened in 1932.", "1932"), ("It is 500 m long.", None))[:-28],
    ],
)
def test_a7_a_cut_off_draft_keeps_its_finished_sentences_and_says_so(reply):
    journal = Journal()
    with FakeLLM(draft=Completion(reply, "length")) as server:
        [found] = draft(server, [[A]], journal)

    assert [claim.text for claim in found] == ["The bridge opened in 1932."]
    assert "cut off" in journal.warnings[0]
