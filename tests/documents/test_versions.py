"""Three stale pages must not outvote this year's policy."""

import re
from dataclasses import replace

import pytest

from tts_rag import Pipeline, Settings, Source

TAXI = "How much is refunded for a taxi ride?"
STALE = [
    Source("wiki/taxi.md", "Taxi rides are refunded up to 30 euros."),
    Source("faq/travel.md", "For a taxi ride you get back at most 30 euros. Keep the receipt."),
    Source("notes/tips.md", "Took a taxi? The refund is capped at 30 euros per ride, sadly."),
]
BY_2025 = {"not": {"path": "drive/wiki/newcomers.md"}}  # a later page repeats the old value
NEW = "A taxi ride is refunded up to a limit of 55 euros."


def test_a_newer_dissenter_is_disputed_newest_first_with_dates(ask):
    answer = ask(TAXI)

    assert answer.status == "disputed"
    assert answer.text.index("55 euros") < answer.text.index("30 euros")
    assert "(2025-03-01)" in answer.text


def test_the_newest_wins_where_the_user_prefers_it(drive):
    answer = Pipeline(drive, settings=Settings(prefer_newest=True)).answer(TAXI, where=BY_2025)

    today, _, earlier = answer.text.partition("\nEarlier (2021): ")
    assert "55 euros" in today and "30" not in today
    assert "30 euros" in earlier


@pytest.mark.parametrize(("year", "right", "other"), [(2022, "30", "55"), (2026, "55", "30 e")])
def test_a_named_year_gets_the_version_then_in_force(ask, year, right, other):
    answer = ask(f"How much was refunded for a taxi ride in {year}?", where=BY_2025)

    assert right in answer.text.partition("[1]")[0]
    assert other not in answer.text.partition("[1]")[0]


@pytest.mark.parametrize("stale_date", [None, "2026-06-01"])
def test_a_policy_with_a_start_date_survives_undated_and_later_repeats(stale_date):
    stale = [Source(page.id, page.text, date=stale_date) for page in STALE]
    policy = Source("policy.md", NEW, date="2025-03-01", metadata={"valid_from": "2025-03-01"})

    answer = Pipeline().answer(TAXI, sources=[*stale, policy])

    assert answer.status == "disputed"
    assert "55 euros" in answer.text


@pytest.mark.parametrize(("name", "status"), [("memo.md", "disputed"), ("blog", "corroborated")])
def test_undated_pages_outvote_a_dated_snippet_but_not_a_dated_file(name, status):
    answer = Pipeline().answer(TAXI, sources=[*STALE, Source(name, NEW, date="2025-03-01")])

    assert answer.status == status
    assert ("55" in answer.text) == (status == "disputed")


def test_a_value_that_comes_back_is_in_force_again():
    sources = [
        Source(
            f"{year}.md", f"Taxi rides are refunded up to {cap} euros.", title="Rules", date=year
        )
        for year, cap in (("2021", 30), ("2022", 55), ("2024", 30))
    ]

    answer = Pipeline().answer(f"{TAXI[:-1]} in 2025?", sources=sources)

    assert "30" in answer.text
    assert "55" not in answer.text


def test_news_published_after_the_year_is_not_a_later_version():
    texts = ("Heron club won the regatta.", "The winner of our regatta is Heron club, at last.")
    sources = [Source(text, text, title="Rowing", date="2020-01") for text in texts]
    liar = Source("c", "The regatta was won by Kestrel club.", title="Sport", date="2019-06")

    answer = Pipeline().answer("Who won the regatta in 2019?", sources=[*sources, liar])

    assert "Heron" in answer.text
    assert "Kestrel" not in answer.text


def test_the_year_of_an_event_does_not_pick_the_page_of_that_year():
    sources = [
        Source("a.md", "The 2019 regatta was won by the Heron club.", date="2021"),
        Source("b.md", "In 2019, first place at the regatta went to the Heron club.", date="2022"),
        Source("c.md", "The regatta was won by the Kestrel club.", date="2019"),
    ]

    answer = Pipeline().answer("Who won the regatta in 2019?", sources=sources)

    assert "Heron" in answer.text
    assert "Kestrel" not in answer.text


def test_a_summary_is_made_of_the_current_edition():
    text = "# Expense rules\n\n{}"
    old = Source("a.md", text.format("Clerks stamp every expense claim by hand."), title="Rules")
    new = Source("b.md", text.format("Expense claims are filed online."), title="Rules")
    editions = [
        replace(source, date=date, metadata={"valid_from": date})
        for source, date in ((old, "2019-01-01"), (new, "2026-01-01"))
    ]

    answer = Pipeline().answer("What should I know about expense claims?", sources=editions)

    assert "online" in answer.text
    assert "stamp" not in answer.text


def test_a_comparison_of_years_dates_each_side(ask):
    answer = ask("How did the taxi refund change between 2021 and 2025?")

    assert re.search(r"55 euros.*\(2025-03-01\)", answer.text)
    assert re.search(r"30 euros.*\(20", answer.text)
