"""The README repeats a few figures. Each must equal the one in its source."""

import json
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A word of the README's row, and the set's name in docs/results.md.
SETS = {
    "handbook": "handbook",
    "AWS": "aws",
    "languages": "native",
    "planted": "rgb-en",
    "conflict": "qacc",
}
# The words around a figure, and its file in eval/ and place there.
RATIOS = {
    r"handbook takes ([\d.]+) times": "bench-epyc.handbook.ours_over_haystack.median",
    r"indexing is ([\d.]+) times": "bench.build.speed_over_defaults.median",
    r"search ([\d.]+) times": "bench.search.speed_over_langchain.median",
}


def read(name):
    return (ROOT / name).read_text("utf-8")


def table(page, column):
    """The rows of the page's first table with that column, by their first cell."""
    for block in re.findall(r"(?:^\|.*\n)+", read(page).replace("*", ""), re.M):
        head, _, *rows = ([c.strip() for c in row.split("|")[1:-1]] for row in block.splitlines())
        if column in head:
            return {row[0]: dict(zip(head, row, strict=True)) for row in rows}
    pytest.fail(f"{page} has no table with the column {column!r}.")


def numbers(text):
    return re.findall(r"\d+(?:\.\d+)?", text)


def claimed(pattern):
    found = re.search(pattern, " ".join(read("README.md").split()))
    assert found, f"The README no longer says {pattern!r}."
    return found[1]


def about(shown):
    """Whatever rounds to the figure shown."""
    return pytest.approx(float(shown), abs=0.5001 / 10 ** len(shown.partition(".")[2]))


def test_the_accuracy_table_is_that_of_the_results():
    results = table("docs/results.md", "No filter")
    for label, row in table("README.md", "No filter").items():
        [source] = [results[name] for word, name in SETS.items() if word in label]
        assert numbers(label)[-1] == numbers(source["Cases"])[0], label
        assert numbers(row["Filtered"]) == numbers(source["Right / wrong"]), label
        assert numbers(row["No filter"]) == numbers(source["No filter"]), label


def test_the_retrieval_figure_is_the_measured_one():
    rows = table("docs/retrieval.md", "All questions")
    measured = rows["Multi: Complete@10, target-language questions"]["All questions"]
    assert float(numbers(measured)[0]) == about(claimed(r"top ten for ([\d.]+)%"))


@pytest.mark.parametrize(("words", "place"), RATIOS.items(), ids=RATIOS.values())
def test_a_ratio_of_speed_is_the_measured_one(words, place):
    file, *keys = place.split(".")
    figure = json.loads(read(f"eval/{file}.json"))
    for key in keys:
        figure = figure[key]
    assert figure == about(claimed(words))


def test_no_ratio_of_speed_is_left_unchecked():
    assert len(re.findall(r"\d\s+times\b|\d\s?×", read("README.md"))) == len(RATIOS)
