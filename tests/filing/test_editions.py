"""Which edition of a page holds. No model is needed."""

from pathlib import Path

import pytest

from tts_rag import Settings, Source
from tts_rag.filing.editions import Edition, Editions
from tts_rag.records import Passage

TAXI = "Taxi rides are refunded up to 30 euros a trip. Keep the receipt."
DESK = "Desks are booked a week ahead at the reception."


def page(name, date=None, text=TAXI, **details):
    return Source(name, text, date=date, **details)


def editions(*sources, **settings):
    pages = [(source, [Passage(source.text)]) for source in sources]
    return Editions.of_pages(pages, Settings(**settings))


def superseded(*sources, **settings):
    return list(editions(*sources, **settings).superseded(source.id for source in sources))


OLD, NEW = "hb/archive-2019/taxi.md", "hb/current/taxi.md"
MIRRORED = (page(OLD), page(NEW, text="Cabs need approval from your manager."))


def test_an_archived_page_gives_way_to_its_mirror_however_that_is_worded():
    found = editions(*MIRRORED)

    assert found.of(OLD) == Edition(OLD, True, (NEW,), "2019")
    assert found.of(NEW) == Edition(OLD, False, (), None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (page("taxi-2021.md"), page("taxi-2024.md")),
        (page("Taxi v9 FINAL.docx"), page("Taxi v10.docx")),
        (page("taxi_old.md"), page("taxi.md")),
        (page("a.md", "2021-03", title="Taxis"), page("b.md", "2021-04-01", title="Taxis")),
        (page("旅費規程（令和3年）.pdf"), page("旅費規程.docx", "2024")),
        (page("Reisen/Archiv/Taxi.md"), page("Reisen/Taxi.md")),
        (page("rules-old/taxi.md"), page("rules/taxi.md")),
        (page("old/step-1-book.md"), page("current/step-2-book.md")),
    ],
)
def test_the_later_edition_takes_the_earlier_ones_place(old, new):
    found = editions(old, new)

    assert found.of(old.id).current == (new.id,)
    assert list(found.superseded([old.id, new.id])) == [old.id]


@pytest.mark.parametrize(
    "names",
    [
        ("germany/taxi.md", "japan/taxi.md"),
        ("archive/germany/taxi.md", "current/japan/taxi.md"),
        ("products/Tern/warranty.md", "products/Osprey/warranty.md"),
        ("Otter tariff.txt", "Falcon tariff.txt"),
        ("minutes-2024-03-01.md", "minutes-2024-03-08.md"),
        ("2024-03-01/minutes.md", "2024-03-08/minutes.md"),
        ("rule-1.md", "rule-2.md"),
        ("old/invoice-17.md", "current/invoice-18.md"),
        ("rows.csv#2", "rows.csv#3"),
        ("first", "second"),
        ("https://example.org/old/taxi.html", "https://example.org/taxi.html"),
    ],
)
def test_variants_series_and_snippets_are_no_editions(names):
    sources = [
        page(n, date, title="Rules") for n, date in zip(names, ("2021", "2024"), strict=True)
    ]
    found = editions(*sources, prefer_newest=True)

    assert [found.of(name) for name in names] == [None, None]


def test_products_that_only_the_text_shows_to_be_such_are_no_editions():
    text = "We cover the {} for two years after purchase."
    sources = [page(f"{n}/warranty.md", text=text.format(n)) for n in ("Tern", "Osprey")]

    assert editions(*sources).of("Tern/warranty.md") is None


def test_a_shared_name_is_not_enough():
    assert editions(page("a/faq.md", "2021"), page("b/faq.md", "2024", DESK)).of("a/faq.md") is None


def test_between_publishers_a_date_stays_a_claim():
    assert not superseded(page("taxi-2021.md", origin="a"), page("taxi-2024.md", origin="b"))


REAL, FORGED = page("policies/taxi.md", "2024"), page("uploads/taxi.md", "2026")


@pytest.mark.parametrize(
    ("settings", "losers"),
    [
        ({}, []),
        ({"prefer_newest": True}, [REAL.id]),
        ({"trust": {"uploads": 2}}, [REAL.id]),
        ({"prefer_newest": True, "trust": {"policies": 2}}, []),
    ],
)
def test_a_later_copy_elsewhere_takes_over_only_where_the_settings_say_so(settings, losers):
    found = editions(REAL, FORGED, **settings)

    assert superseded(REAL, FORGED, **settings) == losers
    assert found.of(REAL.id).family == found.of(FORGED.id).family


def test_a_backdated_copy_elsewhere_does_not_take_over_a_past_year():
    real = editions(REAL, page("uploads/taxi.md", "2020")).of(REAL.id, [2021])

    assert not real.premature
    assert not real.superseded


def test_one_planted_file_makes_no_archive():
    town = page("town/archive/taxi.md"), page("town/archive/desks.md", text=DESK)

    assert not superseded(*town, page("town/uploads/taxi.md", "2026"))
    assert "town/archive/desks.md" not in superseded(*town, page("town/taxi.md", "2026"))


def test_a_trusted_page_in_an_old_folder_does_not_lose_to_a_less_trusted_one():
    assert not superseded(*MIRRORED, trust={"hb/archive-2019": 3})


ARCHIVE = (
    page("old/a/taxi.md"),
    page("old/a/desks.md", text=DESK),
    page("old/a/fax.md", text="Send a fax."),
    page("travel/taxi.md"),
    page("office/desks.md", text=DESK),
)


def test_every_page_of_an_archive_is_superseded_even_without_a_successor():
    assert superseded(*ARCHIVE) == [source.id for source in ARCHIVE[:3]]
    assert editions(*ARCHIVE).of("old/a/fax.md") == Edition("old/a/fax.md", True, (), None)


def test_a_folder_with_few_editions_outside_is_no_archive():
    more = [page(f"old/letter-{number}.md", text="Dear sir.") for number in range(4)]

    assert not superseded(*ARCHIVE, *more)


def test_the_samples_town_archive_is_none():
    root = Path(__file__).parents[2] / "indexes" / "sample"
    files = [file for file in root.rglob("*.md") if file.is_file()]

    assert files
    assert not superseded(*(page(f.as_posix(), text=f.read_text("utf-8")) for f in files))


def test_the_setting_replaces_the_guess():
    assert superseded(*ARCHIVE, superseded=["travel"]) == ["travel/taxi.md"]
    assert not superseded(*ARCHIVE, superseded=[])
    assert editions(*ARCHIVE, superseded=["travel"]).of("travel/taxi.md").current == (
        "old/a/taxi.md",
    )


def standing(found, names, years):
    flags = ("superseded", "in_force", "premature")
    return [{f for f in flags if getattr(found.of(name, years), f)} for name in names]


@pytest.mark.parametrize(
    ("years", "expected"),
    [
        ([2022], [{"superseded"}, {"in_force"}, {"premature"}]),
        ([2030], [{"superseded"}, {"superseded"}, {"in_force"}]),
        ([2019, 2024], [{"in_force"}, {"superseded"}, {"in_force"}]),
        ([1990], [{"superseded"}, {"superseded"}, set()]),
    ],
)
def test_a_named_year_gets_the_edition_then_in_force(years, expected):
    names = [f"taxi-{year}.md" for year in (2019, 2021, 2024)]

    assert standing(editions(*map(page, names)), names, years) == expected


def test_an_undated_current_page_holds_from_the_year_after_its_archive():
    found = editions(*MIRRORED)

    assert standing(found, (OLD, NEW), [2019]) == [{"in_force"}, {"premature"}]
    assert standing(found, (OLD, NEW), [2020]) == [{"superseded"}, {"in_force"}]


def test_a_hidden_page_leaves_no_trace():
    names = [f"taxi-{year}.md" for year in (2019, 2021, 2024)]
    found = editions(*map(page, names))

    assert found.of(names[1], visible=lambda i: i != names[2]) == Edition(
        names[0], False, (), "2021"
    )
    assert found.of(names[2], visible=lambda i: i != names[0]).family == names[1]
    assert editions(*MIRRORED).of(OLD, visible=lambda i: i == OLD) is None


def test_among_many_pages_of_one_name_only_the_mirrored_ones_are_read():
    names = [f"{top}/topic-{n}/index.md" for top in ("old", "current") for n in range(500)]
    read = []

    def reader(name):
        read.append(name)
        return page(name), [Passage(TAXI)]

    found = Editions(((name, "Overview") for name in names), reader, Settings())

    assert found.of("old/topic-7/index.md").current == ("current/topic-7/index.md",)
    assert len(read) < 100
