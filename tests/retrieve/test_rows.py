import random

import pytest

from tests.retrieve.sheets import DEPOTS, passages, sheet
from tts_rag.records import Passage
from tts_rag.retrieve.rows import MOST_ROWS, fitting_rows, rows_in

PIPES = "| Item | Limit |\n|---|---|\n| Hotel | 90 EUR |\n| Meals | 30 EUR |\n| Taxi | 25 EUR |\n"
TABLES = {
    "parts": (
        "Part,Description,Price",
        [(f"VK-{4400 + n}", "Valve seal", f"{20 + n} EUR") for n in range(30)],
    ),
    "depots": ("Depot,Region,Vans", DEPOTS),
    "rain": (
        "Date,Rainfall",
        [(f"2024-{m:02}-{d:02}", f"{d} mm") for m in (3, 4) for d in range(1, 29)],
    ),
    "gauges": ("Date,Station,Rain", [("2024-04-09", "Oslo", 3), ("2024-04-10", "Bergen", 9)]),
    "rates": ("Valid from,Rate", [("2023-01-01", "30 EUR"), ("2024-01-01", "32 EUR")]),
    "staff": ("Name,Extension", [("Anna Berg", 211), ("Robert Smith", 212), ("Li Wei", 213)]),
    "offices": ("Office,Desks", [("München", 40), ("United Kingdom", 25), ("Oslo", 9)]),
    "limits": ("Country,Limit", [("Japan", 80), ("France", 60), ("Other countries", 50)]),
    "orders": ("Order,Status", [(10441, "sent"), (10442, "open"), (10443, "open")]),
    "costs": ("Item,Limit", [("Hotel", 90), ("Meals", 30), ("Taxi", 25)]),
    "拠点": ("拠点,台数", [("東京", 12), ("大阪", 7), ("札幌", 3)]),
}


def keys(folder, name, question, language="en"):
    table = sheet(folder, *TABLES[name])
    rows = fitting_rows(question, language, table[0], lambda: table)
    return rows and [row.text.partition(";")[0].partition(": ")[2] for row in rows]


@pytest.mark.parametrize(
    ("name", "question", "found"),
    [
        ("parts", "What is the price of part VK-4417?", ["VK-4417"]),
        ("parts", "how much does the vk4417 valve seal cost", ["VK-4417"]),
        ("parts", "What does VK 4417 cost?", ["VK-4417"]),
        ("parts", "What does part 4417 cost?", ["VK-4417"]),
        ("parts", "Is VK-4401 dearer than VK-4402?", ["VK-4401", "VK-4402"]),
        ("depots", "How many vans does the Quinstead depot have?", ["Quinstead"]),
        ("depots", "how many vans does quinstead have", ["Quinstead"]),
        ("rain", "What was the rainfall on 9 April 2024?", ["2024-04-09"]),
        ("rain", "How much rain fell on April 9th?", ["2024-04-09"]),
        ("staff", "What is Li Wei's extension?", ["Li Wei"]),
        ("orders", "Has order no. 10443 been sent?", ["10443"]),
        ("orders", "What is the status of order 10443?", ["10443"]),
    ],
)
def test_the_row_is_found_anywhere_in_the_table(tmp_path, name, question, found):
    assert keys(tmp_path, name, question) == found


@pytest.mark.parametrize(
    ("language", "name", "question", "found"),
    [
        ("de", "rain", "Wie viel Regen fiel am 9.4.2024?", "2024-04-09"),
        ("ja", "rain", "令和6年4月9日の降水量は？", "2024-04-09"),
        ("zh", "parts", "VK-4417的价格是多少？", "VK-4417"),
        ("ja", "拠点", "大阪の台数は？", "大阪"),
    ],
)
def test_keys_in_other_languages(tmp_path, language, name, question, found):
    assert keys(tmp_path, name, question, language) == [found]


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("parts", "What is the price of part VK-4471?"),
        ("parts", "What does the valve seal VK-441 cost?"),
        ("depots", "How many vans does the Zorwick depot have?"),
        ("rain", "What was the rainfall on 9 June 2024?"),
        ("gauges", "How much rain fell in Bergen on 9 April 2024?"),
        ("staff", "What is the extension of Maria Lopez?"),
        ("orders", "What is the status of order 10449?"),
    ],
)
def test_a_key_that_no_row_has_gets_no_other_row(tmp_path, name, question):
    assert keys(tmp_path, name, question) == []


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("parts", "Which part is certified to ISO-9001?"),
        ("depots", "How many vans does the Quinsted depot have?"),
        ("depots", "Which Acme depot takes returns?"),
        ("rates", "What was the rate on 9 June 2024?"),
        ("staff", "What is Bob Smith's extension?"),
        ("offices", "How many desks has the Munich office?"),
        ("offices", "How many desks has the UK office?"),
        ("limits", "What is the limit in the country Peru?"),
        ("limits", "What is the limit in Tokyo?"),
        ("limits", "What is the limit when I fly from France to Tokyo?"),
        ("costs", "What may I spend on dinner at the hotel?"),
        ("拠点", "How many vans are at the Osaka depot?"),
    ],
)
def test_a_key_in_other_words_keeps_its_row(tmp_path, name, question):
    assert keys(tmp_path, name, question) is None


def test_a_value_of_many_rows_brings_a_handful(tmp_path):
    south = [name for name, region, _ in DEPOTS if region == "South"]

    assert keys(tmp_path, "depots", "Is there a depot in the South?") == south[:MOST_ROWS]


def test_every_code_gets_its_own_row_or_none(tmp_path):
    chance = random.Random(0)
    listed = chance.sample(range(1000, 1100), 50)
    table = sheet(tmp_path, "Part,Price", [(f"VK-{n}", n + 7) for n in listed])

    for n in range(1000, 1100):
        rows = fitting_rows(f"What does VK-{n} cost?", "en", chance.choice(table), lambda: table)

        expected = [f"Part: VK-{n}; Price: {n + 7}"] if n in listed else []
        assert [row.text for row in rows] == expected


def test_the_table_is_not_fetched_for_prose_or_a_question_without_keys():
    row, prose = Passage("Item: Hotel; Limit: 90"), Passage("VK-4400 is a seal. Note: it leaks.")

    assert fitting_rows("What is VK-4471?", "en", prose, pytest.fail) is None
    assert fitting_rows("What may a room cost?", "en", row, pytest.fail) is None
    assert rows_in(prose) == []


def test_rows_of_a_markdown_file_have_their_own_lines(tmp_path):
    table = passages(tmp_path / "a.md", f"# Limits\n\nThese apply.\n\n{PIPES}")

    rows = [row for passage in table for row in rows_in(passage)]

    assert [(row.text, row.location) for row in rows] == [
        ("Item: Hotel; Limit: 90 EUR", "line 7, Limits"),
        ("Item: Meals; Limit: 30 EUR", "line 8, Limits"),
        ("Item: Taxi; Limit: 25 EUR", "line 9, Limits"),
    ]


def test_a_pipe_table_is_read_as_it_stands():
    passage = Passage(PIPES, "line 3")

    rows = fitting_rows("What is the taxi limit?", "en", passage, lambda: [passage])

    assert rows == [Passage("| Taxi | 25 EUR |", "line 7")]
