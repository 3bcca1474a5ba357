"""Reading scopes and years. No model is needed."""

import pytest

from tts_rag import Source
from tts_rag.evidence.scopes.periods import without_years, years_in
from tts_rag.evidence.scopes.reader import ScopeReader
from tts_rag.records import Passage
from tts_rag.text.sentences import split_sentences


def page(name, text="The limit is 5 days.", title=None, headings=(), language="en"):
    return Source(name, text, title=title), Passage(text, None, headings), language


def keys(*pages):
    reader = ScopeReader(pages)
    return [{tag.key for tag in reader.of_passage(*each).tags} for each in pages]


@pytest.mark.parametrize(
    ("filed", "expected"),
    [
        (page("hr/de/leave.md"), {"DE"}),
        (page("hr/leave_UK.docx"), {"GB"}),
        (page("人事/日本/休暇.md", language="ja"), {"JP"}),
        (page("a.md", title="Regeln im japanischen Büro", language="de"), {"JP"}),
        (page("a.md", title="Leave in France", headings=("New Zealand",)), {"NZ"}),
        (page("a.md", "We meet in Hamburg.", title="Hamburg office"), {"DE"}),
        (page("a.md", title="Summer opening hours"), {"summer"}),
        (page("reports/2025-Q3.md"), {"q3"}),
        (page("it/hr/plan-de-viaje.md", language="es"), set()),
        (page("a.md", "Warmes Essen gibt es mittags.", title="Essen", language="de"), set()),
        (page("a.md", title="タイムカードと日本語の案内", language="ja"), set()),
        (page("about-us.md"), set()),
        (page("1", title="Ferry sinks - The Japan Times"), set()),
        (page("1", title="Leave policy Japan"), {"JP"}),
        (page("a.md", headings=("Q1. Can I park?",)), set()),
        (page("https://example.de/germany/news.html", title="News"), set()),
    ],
)
def test_the_path_title_and_headings_give_the_scope(filed, expected):
    assert keys(filed) == [expected]


MANUALS = (
    page("a.md", "Charge the Model A daily.", title="Model A manual"),
    page("b.md", "Charge the Model B weekly.", title="Model B manual"),
)


def test_names_with_siblings_are_scopes():
    assert keys(*MANUALS) == [{"model a"}, {"model b"}]


@pytest.mark.parametrize(
    ("question", "named"),
    [("Compare Model A and B.", ["model a", "model b"]), ("And the Model C?", ["model c"])],
)
def test_a_question_may_shorten_a_name_or_give_an_unknown_one(question, named):
    assert [tag.key for tag, _ in ScopeReader(MANUALS).asked_in(question, "en")] == named


def test_titles_that_differ_only_in_a_country_are_scopes_but_articles_are_not():
    assert keys(page("1", title="Leave: Spain"), page("2", title="Leave: Italy")) == [
        {"ES"},
        {"IT"},
    ]
    assert keys(page("1", title="Spain - Wiki"), page("2", title="Italy - Wiki")) == [set(), set()]


def test_a_german_ordinal_ends_no_sentence():
    text = "Wir fahren in der 2. Klasse. Das ist billiger."

    assert split_sentences(text, "de") == ["Wir fahren in der 2. Klasse.", "Das ist billiger."]


@pytest.mark.parametrize(
    "names",
    [
        ("archive/leave.md", "current/leave.md"),
        ("leave-v1.md", "leave-v2.md"),
        ("Engineering/oncall.md", "Legal/gifts.md"),
        ("leave-2023.md", "leave-2026.md"),
    ],
)
def test_editions_and_departments_are_no_scopes(names):
    text = "Ask in Legal or in Engineering for the Archive and the Current rules."

    assert keys(*(page(name, text) for name in names)) == [set(), set()]


def test_a_row_has_the_scope_that_it_names_and_a_country_in_passing_is_none():
    text = "Country: Japan; Limit: 8\n\nCountry: Spain; Limit: 5\n\nThe desks were made in Italy."
    table = page("limits.md", text)

    scopes = [scope for _, scope in ScopeReader([table]).of_sentences(*table)]

    assert [[tag.key for tag in scope.tags] for scope in scopes] == [["JP"], ["ES"], []]
    assert scopes[0].differs(scopes[1])
    assert not scopes[0].differs(scopes[2])


@pytest.mark.parametrize(
    ("text", "years", "rest"),
    [
        ("What was the cap in 2024?", {2024}, "What was the cap?"),
        ("令和4年の日当は？", {2022}, "日当は？"),
        ("Is it $2000 or 2.019,50?", set(), "Is it $2000 or 2.019,50?"),
    ],
)
def test_years_are_told_from_amounts(text, years, rest):
    assert (years_in(text), without_years(text)) == (years, rest)
