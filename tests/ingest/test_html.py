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


@pytest.mark.parametrize(
    ("style", "body"),
    [
        (".tab{display:none} .tab.on{display:block}", '<p class="tab on">A<p class=tab>B'),
        (".on{display:block} .tab{display:none}", '<p>A<p class="tab on">B'),
        ("#b,i{display:none} p.x{display:block}", "<p class=x>A<p class=x id=b>B"),
        (".x{display:none}", '<p class=x style="display:block">A<p class=x>B'),
        (".x{display:none!important}", '<p>A<p class=x style="display:block">B'),
        (".x{opacity:0} .x.in{opacity:1}", '<p class="x in">A<p class=x>B'),
        ("", '<div style="font-size:0px">B<div><p style="font-size:14px">A</div></div>'),
        (".row{font-size:0} .cell{font-size:1rem}", "<div class=row><p class=cell>A</div>"),
        ("", '<p>A<div style="font-size:0"><p style="font-size:2em">B</div>'),
        ("", '<p>A<div style="display:none"><p style="display:block">B</div>'),
    ],
)
def test_a_rule_hides_only_what_no_other_shows(tmp_path, style, body):
    assert lines(tmp_path / "a.html", f"<style>{style}</style>{body}") == ["A"]


def test_raised_and_struck_figures_do_not_join_their_neighbours(tmp_path):
    text = "$50<sup>1</sup> for 10<sup>-3</sup> m<sup>2</sup> in <del>30</del><ins>14</ins> days"
    page = f"<p>{text}</p><table><tr><th>Item<th>Fee<tr><td>Paint<td>{text}</table>"
    read = "$50¹ for 10⁻³ m² in 14 days"
    assert lines(tmp_path / "a.html", page) == [read, f"Item: Paint; Fee: {read}"]


def test_cells_may_hold_a_picture_or_a_table(tmp_path):
    page = """<table><tr><th>Plan<th>Backup<th>Fee
    <tr><td>Pro<td><img alt="Yes"><td><table><tr><td>9<td>€</table></table>"""
    assert lines(tmp_path / "a.html", page) == ["Plan: Pro; Backup: Yes; Fee: 9 €"]


def test_xhtml_may_close_a_script_at_once(tmp_path):
    page = '<html><head><title/><script src="a.js"/></head><body><p>Text.</p></body></html>'
    assert lines(tmp_path / "a.xhtml", page) == ["Text."]
