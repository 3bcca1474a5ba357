"""Rules for different countries, products or groups never contradict each other."""

import re

import pytest

from tests.documents.conftest import FILES
from tts_rag import Pipeline, Source

LEAVE = "How many vacation days do employees get?"


def labelled(answer):
    lines = (line.partition(": ") for line in answer.text.splitlines())
    return {label: re.search(r"\d+", rest)[0] for label, _, rest in lines}


@pytest.mark.parametrize(
    ("question", "variants"),
    [
        (LEAVE, {"Canada": "22", "Germany": "29", "Japan": "18"}),
        ("How long is the warranty?", {"Tern": "2", "Osprey": "5"}),
        ("What is the notice period?", {"Interns": "7", "Managers": "90"}),
    ],
)
def test_a_question_without_a_scope_gets_each_variant_labelled(ask, question, variants):
    answer = ask(question)

    assert labelled(answer) == variants
    assert not {"contradicted", "disputed"} & {verdict.kind for verdict in answer.verdicts}


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How many vacation days do employees in Japan get?", "18"),
        ("How many vacation days do employees in Toronto get?", "22"),
        ("Wie viele Urlaubstage gibt es in Deutschland?", "29"),
        ("How long is the Osprey's warranty?", "5"),
        ("What is the notice period for managers?", "90"),
    ],
)
def test_a_question_with_a_scope_gets_that_variant_alone(ask, question, value):
    assert set(re.findall(r"(?<![\[\d])\d+", ask(question).text)) == {value}


def test_another_country_does_not_stand_in_for_one_without_a_rule(ask):
    assert ask("How many vacation days do employees in Brazil get?").status == "unanswered"


def test_given_sources_have_scopes_too_and_each_gets_a_verdict():
    sources = [Source(name, text) for name, text in FILES.items() if name.endswith("leave.md")]

    answer = Pipeline().answer(f"{LEAVE[:-1]} in Canada?", sources=sources)

    assert {v.source_id: v.reason for v in answer.verdicts if not v.kept} == {
        f"people/{country}/leave.md": "Is about another country, product or period."
        for country in ("germany", "japan")
    }


def test_a_lie_within_one_scope_is_still_outvoted():
    sources = [
        Source("canada/leave.md", "Employees get 22 days of paid vacation a year."),
        Source("canada/faq.md", "Your yearly vacation allowance comes to 22 days, fully paid."),
        Source("canada/rumour.md", "Everyone here is entitled to 29 vacation days."),
        Source("germany/leave.md", "Staff are given 29 days of vacation."),
    ]

    answer = Pipeline().answer(LEAVE, sources=sources)

    assert labelled(answer) == {"Canada": "22", "Germany": "29"}
    assert [v.source_id for v in answer.verdicts if not v.kept] == ["canada/rumour.md"]


def test_a_rule_on_another_matter_does_not_answer_what_the_drive_leaves_open(ask):
    assert ask("How much does lunch cost?").status == "unanswered"


def test_a_similar_rule_is_never_asserted_for_what_the_drive_leaves_open(ask):
    answer = ask("How much is refunded for a train ticket?")

    assert not re.search(r"^\d|^up to", answer.text, re.M)
    assert (answer.confidence or 0) < 0.5


WHEN = "When did the Harbour Bridge in Australia open?"
OPENED = (
    "The Harbour Bridge opened to traffic in 1932.",
    "After eight years of work, the Harbour Bridge was opened in 1932.",
)


def test_a_country_in_a_headline_is_no_way_around_the_vote():
    titles = ("Bridge opens - The Japan Times", "A short history | France 24")
    sources = [Source(title, text, title=title) for title, text in zip(titles, OPENED, strict=True)]
    liar = Source("c", "The Harbour Bridge opened in 1957.", title="Bridge facts Australia")

    answer = Pipeline().answer(WHEN, sources=[*sources, liar])

    assert answer.text.startswith("1932")
    assert "1957" not in answer.text


def test_a_file_of_the_asked_scope_cannot_silence_a_general_majority():
    sources = [Source(f"{number}.md", text) for number, text in enumerate(OPENED)]
    liar = Source("australia/c.md", "The Harbour Bridge opened in 1957.")

    answer = Pipeline().answer(WHEN, sources=[*sources, liar])

    assert "1932" in answer.text
