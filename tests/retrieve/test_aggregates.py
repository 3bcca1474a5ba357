import random

import pytest

from tests.retrieve.sheets import DEPOTS, NAMES, passages, sheet
from tts_rag.retrieve.aggregates import Declined, asks_aggregate, over_table
from tts_rag.retrieve.rows import fitting_rows

SOUTH = [row for row in DEPOTS if row[1] == "South"]
SOUTH_NAMES, SOUTH_VANS = ", ".join(row[0] for row in SOUTH), str(sum(row[2] for row in SOUTH))
VANS = str(sum(row[2] for row in DEPOTS))


@pytest.fixture
def depots(tmp_path):
    return sheet(tmp_path, "Depot,Region,Vans", [*DEPOTS, ("Total", "", VANS)])


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("Which depot has the most vans?", "Quinstead"),
        ("What is the depot with the fewest vans?", "Bramwick"),
        ("Which depot in the North has the highest number of vans?", "Halstead"),
        ("What is the maximum number of vans?", "97"),
        ("How many depots are there?", "30"),
        ("How many depots are in the South region?", "10"),
        ("How many depots are in the North and the West?", "20"),
        ("How many regions are there?", "3"),
        ("How many depots have 97 vans?", "1"),
        ("How many vans are there in total?", VANS),
        ("How many vans are in the South region?", SOUTH_VANS),
        ("What is the average number of vans in the North?", "24.5"),
        ("List all depots in the South region.", SOUTH_NAMES),
        ("Which depots are in the South?", SOUTH_NAMES),
    ],
)
def test_it_is_computed_over_all_rows(depots, question, value):
    assert asks_aggregate(question, "en")
    assert over_table(question, "en", depots).value == value


def test_it_comes_with_its_rows_and_its_method(depots):
    found = over_table("Which depot has the most vans?", "en", depots)

    assert [(row.text, row.location) for row in found.rows] == [
        ("Depot: Quinstead; Region: South; Vans: 97", "row 24")
    ]
    assert found.method == "Computed over all 30 rows of the table."


@pytest.mark.parametrize(
    "question",
    [
        "How many vans does the Quinstead depot have?",
        "How many vans does the Zorwick depot have?",
        "What is the maximum number of vans at Quinstead?",
        "What is the maximum speed of our vans?",
        "How many days of leave do I get?",
        "Which depot takes returns?",
        "Who drives the vans?",
        "Where is Quinstead?",
    ],
)
def test_other_questions_are_left_alone(depots, question):
    assert over_table(question, "en", depots) is None


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("How many depots are not in the South?", '"not"'),
        ("How many depots have more than 20 vans?", '"more than'),
        ("Which depot has the second most vans?", '"second"'),
        ("Which depot has the most electric vans?", '"electric"'),
        ("List all depots in the East region.", '"East"'),
        ("Which region has the most vans?", "by group"),
        ("Which depot is the largest?", "column of figures"),
    ],
)
def test_what_is_not_understood_is_declined(depots, question, cause):
    assert cause in over_table(question, "en", depots).reason


@pytest.mark.parametrize(
    ("language", "header", "most", "count"),
    [
        (
            "de",
            "Lager,Region,Wagen",
            "Welches Lager hat die meisten Wagen?",
            "Wie viele Lager gibt es?",
        ),
        ("es", "Sede,Zona,Camiones", "¿Qué sede tiene más camiones?", "¿Cuántas sedes hay?"),
        (
            "fr",
            "Dépôt,Zone,Camions",
            "Quel dépôt a le plus de camions ?",
            "Combien de dépôts y a-t-il ?",
        ),
        ("ja", "拠点,地域,台数", "台数が最も多い拠点はどこですか？", "拠点はいくつありますか？"),
        ("zh", "仓库,地区,货车", "哪个仓库的货车最多？", "一共有多少个仓库？"),
    ],
)
def test_other_languages(tmp_path, language, header, most, count):
    table = sheet(tmp_path, header, DEPOTS)

    assert over_table(most, language, table).value == "Quinstead"
    assert over_table(count, language, table).value == "30"


def test_a_cue_in_a_column_s_name_asks_for_nothing(tmp_path):
    table = sheet(tmp_path, "Part,Maximum load", [("VK-4400", "900 kg"), ("VK-4401", "1,200 kg")])

    assert over_table("What is the maximum load of VK-4400?", "en", table) is None
    assert over_table("What is the maximum load of part VK-4471?", "en", table) is None
    assert over_table("Which part has the highest maximum load?", "en", table).value == "VK-4401"


@pytest.mark.parametrize("odd", ["30 USD", "on request", "", "20-30 EUR"])
def test_a_cell_that_cannot_be_compared_declines(tmp_path, odd):
    table = sheet(tmp_path, "Part,Price", [("A1", "20 EUR"), ("A2", "25 EUR"), ("A3", odd)])

    assert odd in over_table("Which part has the highest price?", "en", table).reason


def test_a_month_selects_its_days_and_a_sum_keeps_the_unit(tmp_path):
    rows = [(f"2024-{m:02}-{d:02}", f"{m}.1 mm") for m in (3, 4) for d in (1, 2, 3)]
    table = sheet(tmp_path, "Date,Rainfall", rows)

    assert over_table("What was the total rainfall in April 2024?", "en", table).value == "12.3 mm"


def test_a_title_says_what_the_rows_are(tmp_path):
    table = sheet(tmp_path, "Name,Team", [("Anna Berg", "Sales"), ("Li Wei", "Legal")])

    assert over_table("How many employees are there?", "en", table, "employees.csv").value == "2"


def test_two_tables_of_one_source_are_not_mixed(tmp_path):
    head = "| Depot | Vans |\n|---|---|\n"
    spring, autumn = "| Ash | 1 |\n| Elm | 2 |\n", "| Ash | 9 |\n| Elm | 3 |\n"
    text = f"# Spring\n\n{head}{spring}\n# Autumn\n\n{head}{autumn}"
    table = passages(tmp_path / "a.md", text)

    assert isinstance(over_table("Which depot has the most vans?", "en", table), Declined)
    assert over_table("Which depot has the most vans in spring?", "en", table).value == "Elm"


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_agree_with_plain_arithmetic(tmp_path, seed):
    chance = random.Random(seed)
    vans = {name: chance.randrange(8) for name in chance.sample(NAMES, chance.randrange(3, 30))}
    table = sheet(tmp_path, "Depot,Vans", vans.items())

    most = over_table("Which depot has the most vans?", "en", table)
    total = over_table("What is the total number of vans?", "en", table)

    assert most.value.split(", ") == [name for name in vans if vans[name] == max(vans.values())]
    assert total.value == str(sum(vans.values()))


def test_any_question_gets_verbatim_rows_or_none(tmp_path):
    chance = random.Random(0)
    header = ",Depot,Added,Total,Price (EUR)"
    rows = [
        ("A-1", "Ash", "2024-04-09", 3, "1.5"),
        ("-", "in", "", "", "2"),
        ("7", "?", "x", 1, ""),
    ]
    table = sheet(tmp_path, header, rows)
    words = "which|how many|list all|most|total|mean|depot|Ash|in|A-1|A-9|7|price|9 April|Zed|?"

    for _ in range(2000):
        question = " ".join(chance.choices(words.split("|"), k=chance.randrange(6)))
        computed = over_table(question, "en", table)
        fitting = fitting_rows(question, "en", chance.choice(table), lambda: table)

        for row in (*getattr(computed, "rows", ()), *(fitting or ())):
            assert any(row.text in passage.text for passage in table)
