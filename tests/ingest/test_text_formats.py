import pytest

from tests.ingest.helpers import lines, passage_with, source
from tts_rag.ingest.outline import headings

BODY = "The fee is five euros, and is paid at the desk."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"Guide\n=====\n\nFees\n----\n{BODY}", [("Guide", 1), ("Fees", 2)]),
        (
            f"{BODY}\n\nOPENING HOURS\n{BODY}\n\n=== Fees ===\n{BODY}",
            [("OPENING HOURS", 2), ("Fees", 2)],
        ),
        (f"{BODY}\n\n1. Scope\n\n1.1 Staff\n{BODY}", [("1. Scope", 2), ("1.1 Staff", 3)]),
        (
            "規程です。\n第1条（目的）\n定める。\n\n【注意】\n守る。",
            [("第1条（目的）", 3), ("注意", 2)],
        ),
        (f"{BODY}\n\n1. Open the form\n2. Sign it\n\n3. Send it\n\n4. Wait\n\n{BODY}", []),
        (f"Dear Ann,\n\n{BODY}\n\nBest wishes\nBob", []),
        (f"{BODY}\n\nSection 3 of the act says that\nfees are due.", []),
        (f"Parking is free on Sundays\n\n{BODY}", [("Parking is free on Sundays", 1)]),
    ],
)
def test_evident_headings_in_plain_text(tmp_path, text, expected):
    found = source(tmp_path / "a.txt", text).text
    assert [(name, level) for name, level, _ in headings(found)] == expected
    assert found.count("\n") == text.count("\n")


def test_a_markdown_table_is_written_out_and_lines_keep_their_numbers(tmp_path):
    table = "| Country | Limit |\n|:--|--:|\n| Japan | 8,000 yen |\n| A \\| B | |\n"
    text = f"Limits\n------\n{table}\n## Code\n```\n{table}```\n<!-- Hidden. -->\n## End\n{BODY}"
    assert lines(tmp_path / "a.md", text) == [
        *("## Limits", "Country: Japan; Limit: 8,000 yen", "Country: A | B", "## Code", "```"),
        *(*table.splitlines(), "```", "## End", BODY),
    ]
    assert passage_with(BODY, tmp_path / "a.md").location == "line 16, End"
    assert "<!-- Hidden. -->" in lines(tmp_path / "a.md", hidden_text=True)


@pytest.mark.parametrize(
    "code",
    [
        "1. Install:\n   ```sh\n   # update first\n   <!-- kept -->\n   ```",
        "````\n```\n# An example\n| a | b |\n|---|---|\n| 1 | 2 |\n```\n````",
        "```ls``` lists files.",
        "1. ```sh\n   # update first\n   ```",
        "- ~~~\n  # update first\n  ~~~",
    ],
)
def test_code_is_left_alone_however_it_is_fenced(tmp_path, code):
    text = f"# Set-up\n{code}\n## Use\n```\nrun\n```"
    assert source(tmp_path / "a.md", text).text == text
    assert [name for name, _, _ in headings(text)] == ["Set-up", "Use"]
