"""OpenDocument, RTF and Excel 97 files, as LibreOffice 7.4 saved them."""

from pathlib import Path

import pytest

from tests.ingest.helpers import lines, passage_with, source

SAVED = Path(__file__).parent / "libreoffice"


@pytest.mark.parametrize("name", ["travel.odt", "travel.rtf"])
def test_text(name):
    assert lines(SAVED / name) == [
        *("# Travel", "Valid from 1 March 2024", "# Booking"),
        *("The tank holds 10³ litres for 14 days.", "Stołówka, 食堂.", "Class: Second"),
        *("1. Ask.", "2. Book.", "## Hotels"),
        *("Country: Japan; Limit: 8,000 yen", "Country: Germany; Limit: 90 €"),
    ]
    assert (source(SAVED / name).title, source(SAVED / name).date) == ("Travel", "2024-03-01")
    assert lines(SAVED / name, hidden_text=True)[3].endswith("14 days. Or never.")


@pytest.mark.parametrize("name", ["travel.ods", "travel.xls"])
def test_sheets(name):
    assert lines(SAVED / name) == [
        *("# Hotels", "## Limits"),
        "Country: Japan; City: Tokyo; Limit: 90.50 €; Tax: 15%; Checked: 2024-02-01",
        "Country: Japan; City: Nagoya; Limit: 80.50 €; Tax: 10%; Checked: 2024-03-01",
    ]
    assert passage_with("Nagoya", SAVED / name).location == "sheet Hotels, row 5, Limits"
    assert "Secret." in lines(SAVED / name, hidden_text=True)


def test_slides():
    path = SAVED / "travel.odp"
    assert [line.removeprefix("- ") for line in lines(path)] == [
        *("# Travel", "For all staff.", "## Booking", "Ask first.")
    ]
    assert passage_with("Ask", path).location == "slide 3, Booking"
    assert "## Draft" in lines(path, hidden_text=True)
