"""Reading scopes and years. No model is needed."""

import pytest

from tts_rag import Source
from tts_rag.filing.scopes import ScopeReader
from tts_rag.filing.years import without_years, years_in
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
        (page("Regeln japanisches Büro.md", language="de"), {"JP"}),
        (page("france/leave.md", headings=("New Zealand",)), {"NZ"}),
        (page("Hamburg office.md", "We meet in Hamburg."), {"DE"}),
        (page("名古屋オフィス/案内.md", language="ja"), {"JP"}),
        (page("Reading list.md", "Keep reading. See the Reading list."), set()),
        (page("a.md", title="Notes from Jordan"), set()),
        (page("Notes from Jordan.md"), set()),
        (page("a.md", title="Tax if you leave the UK"), set()),
        (page("a.md", headings=("The outbreak in China",)), set()),
        (page("reports/2025-Q3.md", title="Summer opening hours"), set()),
        (page("it/hr/plan-de-viaje.md", language="es"), set()),
        (page("Essen.md", "Warmes Essen gibt es mittags.", title="Essen", language="de"), set()),
        (page("a.md", title="タイムカードと日本語の案内", language="ja"), set()),
        (page("about-us.md"), set()),
        (page("1", title="Ferry sinks - The Japan Times"), set()),
        (page("1", title="Leave policy Japan"), set()),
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


@pytest.mark.parametrize(("ending", "scopes"), [(".md", [{"ES"}, {"IT"}]), ("", [set(), set()])])
def test_titles_that_differ_only_in_a_country_are_scopes_of_files_alone(ending, scopes):
    spain, italy = (page(f"{n}{ending}", title=f"Leave in {n}") for n in ("Spain", "Italy"))

    assert keys(spain, italy) == scopes


def admitted(question, *pages):
    reader = ScopeReader(pages, question)
    asked = reader.asked(question, "en")
    scopes = {each[0].id: [scope for _, scope in reader.of_sentences(*each)] for each in pages}
    return [name for name, own in scopes.items() if not all(map(asked.differs, own))]


LEAVE = tuple(page(f"people/{country}/leave.md") for country in ("germany", "japan", "canada"))


@pytest.mark.parametrize(
    ("where", "countries"),
    [
        ("in Japan", ["japan"]),
        ("in Toronto", ["canada"]),
        ("in Brazil", []),
        ("here", ["germany", "japan", "canada"]),
    ],
)
def test_a_question_keeps_the_pages_of_its_country(where, countries):
    found = admitted(f"How much leave do we get {where}?", *LEAVE)

    assert found == [f"people/{country}/leave.md" for country in countries]


def test_a_place_that_a_page_of_another_country_speaks_of_drops_nothing():
    trips = page("people/germany/trips.md", "A hotel in Paris may cost 180 euros.")

    assert trips[0].id in admitted("What may a hotel in Paris cost?", trips, *LEAVE)


def test_a_passage_is_kept_for_a_sentence_about_the_asked_country():
    trips = page("people/germany/trips.md", "Trains are free. A hotel in Japan may cost 180 euros.")

    found = admitted("What may a hotel in Japan cost?", trips, *LEAVE)

    assert found == ["people/germany/trips.md", "people/japan/leave.md"]


@pytest.mark.parametrize("name", ["products/{}/warranty.md", "{}/warranty.md", "{} warranty.md"])
def test_products_are_known_by_their_paths(name):
    pages = [page(name.format(n), f"We cover the {n} for years.") for n in ("Tern", "Osprey")]

    assert keys(*pages) == [{"tern"}, {"osprey"}]
    assert admitted("How long is the Osprey's warranty?", *pages) == [name.format("Osprey")]


def test_a_name_that_only_a_file_gives_is_a_scope():
    otter = page("Otter tariff.txt", "The monthly fee is 12 euros.")
    falcon = page("Falcon tariff.txt", "The monthly fee is 30 euros.")

    assert keys(otter, falcon) == [{"otter"}, {"falcon"}]
    assert admitted("what does the falcon tariff cost?", otter, falcon) == ["Falcon tariff.txt"]


@pytest.mark.parametrize(
    "names",
    [
        ("Taxi FAQ.md", "Taxi Rules.md"),
        ("Old fares.md", "New fares.md"),
        ("Wiki/taxi.md", "Finance/taxi.md"),
        ("alpha.md", "beta.md"),
    ],
)
def test_pages_that_merely_disagree_have_no_scope(names):
    texts = (f"A taxi is refunded up to {cap} euros." for cap in (30, 55))

    assert keys(*map(page, names, texts)) == [set(), set()]


def sections(*headings):
    texts = (f"The notice period is {days} days." for days in (7, 90))
    return [
        page("notice.md", t, headings=("Resigning", h))
        for h, t in zip(headings, texts, strict=True)
    ]


def test_sections_that_say_the_same_with_other_figures_are_scopes():
    pages = sections("Interns", "Managers")
    reader = ScopeReader(pages)

    assert keys(*pages) == [{"interns"}, {"managers"}]
    assert [t.written for t in reader.asked("And for a manager?", "en").tags] == ["Managers"]
    assert not reader.asked("What is the international notice period?", "en")


@pytest.mark.parametrize("headings", [("Step 1", "Step 2"), ("2021", "2024"), ("Old", "New")])
def test_steps_and_editions_are_no_sections(headings):
    assert keys(*sections(*headings)) == [set(), set()]


MENUS = ("menu_2026-03-02.txt", "menu_2026-03-03.txt")


@pytest.mark.parametrize(
    ("when", "kept"),
    [
        ("on 3 March 2026", MENUS[1:]),
        ("on March 2", MENUS[:1]),
        ("on 9 March", ()),
        ("on 20 July 2026", MENUS),
        ("usually", MENUS),
    ],
)
def test_the_day_in_a_name_is_a_scope_if_files_are_kept_for_such_days(when, kept):
    assert admitted(f"What is for lunch {when}?", *map(page, MENUS)) == list(kept)


def test_a_day_is_no_scope_unless_the_question_asks_for_one():
    assert keys(*map(page, MENUS)) == [set(), set()]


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
