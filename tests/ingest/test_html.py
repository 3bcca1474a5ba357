import pytest

from tests.ingest.helpers import lines, passage_with, source

FAQ = """<html><head><style>.folded { display: none }
@media print { .web { display: none } }</style>
<script>var a = "scripted";</script></head><body><p class="web">Shown.</p>
<p style="DISPLAY:none">Inline.</p><div class="folded"><p>By class.</p></div><p hidden>Marked.</p>
<!-- Comment. --><details><summary>Why?</summary>Because.</details></body></html>"""


def test_hidden_text_is_left_out_unless_asked_for(tmp_path):
    assert lines(tmp_path / "a.html", FAQ) == ["Shown.", "Why?", "Because."]
    asked = lines(tmp_path / "a.html", FAQ, hidden_text=True)
    assert asked == ["Shown.", "Inline.", "By class.", "Marked.", "Why?", "Because."]


def test_structure(tmp_path):
    page = """<title>Travel policy | Intranet</title><nav><a href="/">Home</a></nav>
    <h1>Travel policy</h1><h2>Booking</h2><p>Book <b>ear</b>ly,<br>and save.<sup>[1]</sup></p>
    <ol start="3"><li><p>Ask.</p><ul><li>By mail</ul><li>Book.<ol type="a"><li>Rail</ol></ol>
    <h2>Limits</h2><table><tr><th rowspan=2>Country<th colspan=2>Hotel<tr><th>City<th>Other
    <tr><td rowspan=2>Japan<td>9<td>8<tr><td>7<td>6</table>
    <table><tr><th>Owner<td>HR<tr><th>Desk<td>Leeds</table><dl><dt>VAT<dd>Included</dl>
    <footer>Last updated: 1 March 2024</footer>"""
    assert lines(tmp_path / "a.html", page) == [
        *("# Travel policy", "## Booking", "Book early, and save."),
        *("3. Ask.", "  - By mail", "4. Book.", "  a. Rail", "## Limits"),
        "Country: Japan; Hotel City: 9; Hotel Other: 8",
        "Country: Japan; Hotel City: 7; Hotel Other: 6",
        *("Owner: HR", "Desk: Leeds", "VAT: Included"),
    ]
    found = source(tmp_path / "a.html")
    assert (found.title, found.date) == ("Travel policy", "2024-03-01")
    limits = passage_with("City: 9", tmp_path / "a.html")
    assert (limits.location, limits.headings) == (
        "paragraph 8, Limits",
        ("Travel policy", "Limits"),
    )


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ('<div class="menu"><p>Soup, 3 €</p></div><p>The canteen opens at noon.</p>', 2),
        ('<div class="sidebar">All of the text is here.</div>', 1),
        ("<article>One post.</article><article>Another.</article>", 2),
        ('<body style="display:none"><form><p>Shown by a script.</p></form>', 1),
        ("<font>" * 2000 + "Deep in open tags.", 1),
    ],
    ids=["menu", "sidebar", "articles", "body", "open tags"],
)
def test_content_is_not_mistaken_for_what_surrounds_it(tmp_path, page, expected):
    assert len(lines(tmp_path / "a.html", page)) == expected


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("Shift_JIS", "cp932", "髙橋"),
        ("iso-8859-1", "utf-8", "Café €"),
        ("iso-8859-2", "iso8859_2", "Łódź"),
    ],
)
def test_the_declared_encoding_is_used_unless_it_is_wrong(tmp_path, label, encoding, text):
    page = f'<meta charset="{label}"><p>{text}</p>'.encode(encoding)
    assert lines(tmp_path / "a.html", page) == [text]


def test_japanese_has_no_reading_aids_or_spaces_from_wrapping(tmp_path):
    page = "<p><ruby>東京<rt>とうきょう</rt></ruby>は日本の\n  首都です。</p>"
    assert lines(tmp_path / "a.html", page) == ["東京は日本の首都です。"]
