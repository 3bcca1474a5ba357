import pytest
from hypothesis import given
from hypothesis import strategies as st

from tts_rag.text.markup import plain, unmark


@pytest.mark.parametrize(
    ("marked", "shown"),
    [
        (r"File a TR\-1 by 5\.", "File a TR-1 by 5."),
        ("Use [Waypoint (WP)](https://example.org/a_(b)) now.", "Use Waypoint (WP) now."),
        ("**Note:** it is *very* _cold_.", "Note: it is very cold."),
        ("Ask {% link team.md %}{{ site.name }}us.", "Ask us."),
        ('<a name="top"></a>Fish &amp; chips![logo](a.png)', "Fish & chips"),
        ("## Leave {#leave}\n- [What is it?](#what)\nText", "Leave\n\nText"),
        ("See [the cut link](https://exa", "See the cut link"),
        ("Run `a_*b*`.", "Run a_*b*."),
    ],
)
def test_markup_is_removed(marked, shown):
    assert plain(marked) == shown


@pytest.mark.parametrize(
    "text", ["2 * 3 * 4 and 2**8", "snake_case_name", "in 1932 [9]", "a < b > c", r"C:\temp", "#1"]
)
def test_what_only_looks_like_markup_stays(text):
    assert plain(text) == text


@given(st.text("ab *_[]()\\`#<>{}%!\n", max_size=40))
def test_every_character_leads_back_to_its_place(marked):
    found = unmark(marked)

    assert "".join(marked[place] for place in found.places) == found.text
    assert list(found.places) == sorted(set(found.places))
