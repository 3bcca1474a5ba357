"""Files, editions and long answers, with a scripted reader of one kind of sentence."""

import json
import re

import pytest

from tests.fake_llm import FakeLLM, careful
from tts_rag import Index, Pipeline, Source

FACT = re.compile(r"The (\w+ )?(\w+) opened in (\d{4})\.")
OUTLINE = "# Orla bridge\n\n## History\n\nThe bridge opened in {}.\n\n## Access\n\nTake bus 4."
FILES = {
    "archive-2019/bridge.md": OUTLINE.format(1930),
    "archive-2021/bridge.md": OUTLINE.format(1930),
    "current/bridge.md": OUTLINE.format(1932),
}


def reading(*parts):
    """A model for which each thing's opening is a fact of its own."""

    def reply(call):
        if call.step == "plan" and parts:
            return json.dumps({"language": "en", "parts": parts})
        if call.step == "draft":
            claims = [
                {"quote": m[0], "about": f"{m[1] or ''}{m[2]}", "claim": m[0], "value": m[3]}
                for m in FACT.finditer(call.sources[0])
            ]
            return json.dumps({"claims": claims})
        if call.step == "relate":
            facts = {}
            for number, line in enumerate(call.claims, 1):
                facts.setdefault(re.sub(r"\d", "", line), []).append([number])
            return json.dumps({"facts": [{"sides": sides} for sides in facts.values()]})
        return careful(call)

    return reply


def kinds(answer):
    return {verdict.source_id: verdict.kind for verdict in answer.verdicts}


@pytest.fixture(scope="module")
def editions():
    with Index.build([Source(name, text) for name, text in FILES.items()]) as index:
        yield index


def from_editions(editions, **scripts):
    with FakeLLM(every=reading(), **scripts) as server:
        return Pipeline(editions, llm=server.url).answer("When did the Orla bridge open?"), server


def test_two_archived_editions_do_not_outvote_the_current_one(editions):
    answer, server = from_editions(editions)

    [call] = server.calls_to("write")
    assert re.fullmatch(r".* 1932 \[1\]\. .* 1930 \(20\d\d\) \[2\]\.", answer.text)
    assert sorted(kinds(answer).values()) == ["superseded", "unopposed"]
    assert "current/bridge.md" in call.sources[0] and "| superseded" in call.sources[1]
    assert len(server.calls_to("draft")) == 2  # the two old editions read alike


@pytest.mark.parametrize("reply", ["It opened in 1932 [1].", "It opened in 1930 [3]."])
def test_the_current_value_leads_and_the_earlier_follows_whatever_the_writer_does(editions, reply):
    answer, _ = from_editions(editions, write=reply)
    assert re.search(r"1932.*\nEarlier \(20\d\d\): “The bridge opened in 1930", answer.text)


def given(texts, question, *parts):
    sources = [Source(name, text) for name, text in texts.items()]
    with FakeLLM(every=reading(*parts)) as server:
        return Pipeline(llm=server.url).answer(question, sources=sources), server


def test_namesakes_do_not_clash():
    texts = {
        "a": "The north bridge opened in 1932.",
        "b": "Visit us! The south bridge opened in 1957.",
    }
    answer, _ = given(texts, "When did the bridge open?")

    assert set(kinds(answer).values()) == {"unopposed"}
    assert "1932" in answer.text and "1957" in answer.text


def test_no_gazetteer_takes_a_page_off_the_ballot():
    texts = {
        "Canada/a.md": "The bridge opened in 1932. It is a steel arch over the river.",
        "Canada/b.md": "Walkers love the view from the quay. The bridge opened in 1932.",
        "Notes from Jordan.md": "The bridge opened in 1957.",
    }
    answer, _ = given(texts, "When did the bridge in Canada open?")
    assert kinds(answer)["Notes from Jordan.md"] == "contradicted"


TOWN = {
    "a": "The bridge opened in 1932. It is a steel arch. The museum opened in 1961.",
    "b": "Walkers love the view from the quay. The bridge opened in 1932.",
    "c": "The bridge opened in 1957. Children swim here. The pool opened in 1980.",
}


def test_a_summary_is_drafted_by_the_llm_and_loses_what_was_outvoted():
    answer, _ = given(TOWN, "What is in the town?", {"query": "the town", "form": "summary"})

    assert "1932" in answer.text and "1961" in answer.text and "1957" not in answer.text


def test_a_comparison_reads_each_source_once_for_all_its_sides():
    parts = [{"query": f"When did the {x} open?", "form": "value"} for x in ("bridge", "museum")]
    answer, server = given(TOWN, "Which is older, the bridge or the museum?", *parts)

    assert "1932" in answer.text and "1961" in answer.text and "1957" not in answer.text
    assert [parts[1]["query"] in call.prompt for call in server.calls_to("draft")] == [True] * 3


def test_a_procedure_is_read_and_written_from_all_its_steps_in_order():
    steps = "\n".join(f"{n}. Turn valve {n}. {'Wait for the lamp. ' * 9}" for n in range(1, 9))
    text = f"# Lock\n\n## Filling the lock\n\n{steps}\n\nThe lock opened in 1932."
    part = {"query": "How do I fill the lock?", "form": "steps"}
    _, server = given({"lock.md": text}, part["query"], part)

    for step in ("draft", "write"):
        assert re.findall(r"valve (\d)", server.calls_to(step)[0].prompt) == list("12345678")
