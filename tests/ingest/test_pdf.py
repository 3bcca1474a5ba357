import io
import re
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from reportlab import platypus
from reportlab.lib.styles import ParagraphStyle, getSampleStyleSheet
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from tests.ingest.helpers import lines, passage_with, readings, reasons, source
from tts_rag.ingest.formats.pdf import worker

STYLES = getSampleStyleSheet()
LONG = " ".join(
    f"Rule {n} says that a traveller keeps each receipt for a year." for n in range(130)
)


def paragraph(text, style="BodyText", **more):
    return platypus.Paragraph(text, STYLES[style], **more)


def typeset(path, story, margins=lambda *_: None):
    platypus.SimpleDocTemplate(str(path)).build(story, margins, margins)
    return path


def drawn(path, pages, **options):
    canvas = Canvas(str(path), **options)
    for text in pages:
        if text:
            canvas.drawString(72, 780, text)
        else:
            canvas.drawImage(ImageReader(Image.new("L", (9, 9))), 0, 0, 500, 800)
        canvas.showPage()
    canvas.save()
    return path


def test_paragraphs_are_joined_across_pages_without_the_running_lines(tmp_path):
    def margins(canvas, document):
        canvas.setFont("Helvetica", 8)
        canvas.drawString(72, 810, "Acme handbook, valid from 1 March 2024")
        canvas.drawString(72, 30, f"Internal, sheet {document.page}")

    story = [paragraph("Travel", "Title"), paragraph("Receipts", "Heading2"), paragraph(LONG)]
    path = typeset(tmp_path / "a.pdf", [*story, paragraph("That is all.")], margins)
    assert lines(path) == ["# Travel", "## Receipts", LONG, "That is all."]
    assert (source(path).title, source(path).date) == ("Travel", "2024-03-01")
    assert passage_with("Rule 0 ", path).location == "page 1, Receipts"
    assert passage_with("Rule 129 ", path).location == "page 2, Receipts"


def test_lists_and_tables(tmp_path):
    step = "Ask your manager for approval, " + "and wait for a reply, " * 6 + "then go on."
    note = "Breakfast is included " + "and so is tax " * 5 + "too."
    rows = [
        ["Country", "Limit", "Note"],
        ["Japan", "8,000 yen", paragraph(note)],
        ["Peru", "", "None"],
    ]
    story = [
        paragraph(step, bulletText="1."),
        paragraph("Book", bulletText="2."),
        paragraph("By rail", bulletText="•"),
        paragraph("The limits are these:"),
        platypus.Table(rows, colWidths=[100, 100, 160]),
        paragraph("Ask if in doubt."),
    ]
    assert lines(typeset(tmp_path / "a.pdf", story)) == [
        *(f"1. {step}", "2. Book", "- By rail", "The limits are these:"),
        f"Country: Japan; Limit: 8,000 yen; Note: {note}",
        *("Country: Peru; Note: None", "Ask if in doubt."),
    ]


@pytest.mark.parametrize("ruled", [False, True])
def test_a_tight_table_with_a_merged_cell(tmp_path, ruled):
    rows = [
        ["Country", "City", "Limit"],
        ["Japan", "Tokyo", "9"],
        ["", "Nagoya", "8"],
        ["", "Kobe", "7"],
    ]
    style = [("SPAN", (0, 1), (0, 3)), ("VALIGN", (0, 0), (-1, -1), "MIDDLE")]
    style += [
        (side, (0, 0), (-1, -1), 1.5 if ruled else 3) for side in ("LEFTPADDING", "RIGHTPADDING")
    ]
    style += [("GRID", (0, 0), (-1, -1), 0.5, "black")] * ruled
    story = [paragraph("These are the limits for a night."), platypus.Table(rows, style=style)]
    assert lines(typeset(tmp_path / "a.pdf", story))[1:] == [
        f"Country: Japan; City: {city}; Limit: {limit}" for _, city, limit in rows[1:]
    ]


@pytest.mark.parametrize("repeated", [0, 1])
def test_a_table_keeps_its_header_on_later_pages(tmp_path, repeated):
    rows = [["Part", "Price", "Site"], *([f"P{n}", f"{n}.50", "Leeds"] for n in range(90))]
    path = typeset(tmp_path / "a.pdf", [platypus.Table(rows, repeatRows=repeated)])
    assert lines(path) == [f"Part: P{n}; Price: {n}.50; Site: Leeds" for n in range(90)]
    assert passage_with("P89;", path).location == "page 3"


def test_two_columns_are_read_one_after_the_other(tmp_path):
    frames = [platypus.Frame(left, 72, 220, 700) for left in (60, 310)]
    pages = [platypus.PageTemplate(frames=frames)]
    platypus.BaseDocTemplate(str(tmp_path / "a.pdf"), pageTemplates=pages).build([paragraph(LONG)])
    assert " ".join(lines(tmp_path / "a.pdf")) == LONG
    assert all(line.endswith("year.") for line in lines(tmp_path / "a.pdf"))


def test_japanese_lines_are_joined_without_a_space(tmp_path):
    pdfmetrics.registerFont(UnicodeCIDFont("HeiseiMin-W3"))
    style = ParagraphStyle("ja", fontName="HeiseiMin-W3", wordWrap="CJK", leading=16)
    text = "出張の宿泊費は、1泊9,500円を上限として実費を支給する。" * 6
    story = [platypus.Paragraph(part, style) for part in ("第3条（宿泊費）", text)]
    assert lines(typeset(tmp_path / "a.pdf", story)) == ["# 第3条（宿泊費）", text]


def test_a_bookmark_makes_a_heading(tmp_path):
    canvas = Canvas(str(tmp_path / "a.pdf"))
    canvas.drawString(72, 700, "Hotel limits")
    canvas.drawString(72, 680, "The limit is 90 euros.")
    canvas.bookmarkPage("a")
    canvas.addOutlineEntry("Hotel limits", "a")
    canvas.save()
    assert lines(tmp_path / "a.pdf") == ["# Hotel limits", "The limit is 90 euros."]


def test_pages_without_text_are_reported(tmp_path):
    document, skipped = readings(
        drawn(tmp_path / "a.pdf", ["Fee 1 is due.", None, "Fee 3 is due."])
    )
    assert document.source.text == "Fee 1 is due.\n\nFee 3 is due."
    assert skipped.reason.startswith("page 2: no text layer") and not skipped.failed
    assert passage_with("Fee 3", tmp_path / "a.pdf").location == "page 3"
    assert reasons(drawn(tmp_path / "b.pdf", [None, None]))[0].startswith("no text layer")


def test_a_password_is_named(tmp_path):
    path = drawn(tmp_path / "a.pdf", ["Text."], encrypt="secret")
    assert reasons(path)[0].startswith("password-protected")


@pytest.mark.parametrize(
    ("producer", "date"), [("Microsoft Word", "2000-01-01"), ("Skia/PDF", None)]
)
def test_the_day_of_printing_is_not_the_documents(tmp_path, producer, date):
    content = io.BytesIO()
    canvas = Canvas(content, invariant=True)
    canvas.setProducer(producer)
    canvas.setCreator(producer)
    canvas.drawString(72, 700, "Text.")
    canvas.save()
    found = source(tmp_path / "a.pdf", content.getvalue())
    assert (found.title, found.date) == (None, date)


def test_threads_may_read_at_once(tmp_path):
    path = drawn(tmp_path / "a.pdf", ["Text."])
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lines, [path] * 40)) == [["Text."]] * 40


def test_a_file_that_crashes_the_library_is_skipped_and_the_next_is_read(tmp_path, monkeypatch):
    fragile = (
        "from tts_rag.ingest.formats.pdf import extraction; import os; real = extraction.extract; "
        "extraction.extract = lambda p, ocr: os._exit(139) if p.stem in ('b', 'member') "
        "else real(p, ocr); "
        "serve()"
    )
    monkeypatch.setattr(worker, "_PROGRAM", worker._PROGRAM.replace("serve()", fragile))
    for name in "abc":
        typeset(tmp_path / f"{name}.pdf", [paragraph(f"This is file {name}.")])
    worker._WORKER.stop()
    try:
        first, crashed, last = readings(tmp_path)
        with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
            archive.write(tmp_path / "b.pdf", "b.pdf")
        (member,) = readings(tmp_path / "d.zip")
    finally:
        worker._WORKER.stop()
    assert (first.source.text, last.source.text) == ("This is file a.", "This is file c.")
    assert (crashed.path, crashed.failed) == (str(tmp_path / "b.pdf"), True)
    assert "crashed on it (exit status 139)" in crashed.reason
    assert (member.reason, member.failed) == (crashed.reason, True)


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (worker, "_PROGRAM", f"print('Hello', end=''); {worker._PROGRAM}"),
        (worker, "_PROGRAM", "raise SystemExit"),
        (worker.sys, "executable", None),
        (worker.sys, "executable", "no/such/python"),
    ],
    ids=["it prints", "it ends", "embedded", "missing"],
)
def test_a_pdf_is_read_however_the_second_python_starts(tmp_path, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value)
    worker._WORKER.stop()
    try:
        assert source(typeset(tmp_path / "a.pdf", [paragraph("It is read.")])).text == "It is read."
    finally:
        worker._WORKER.stop()


def test_what_was_filled_into_a_form_stands_beside_its_label(tmp_path):
    page = Canvas(str(tmp_path / "a.pdf"))
    page.drawString(72, 700, "Amount:")
    page.drawString(72, 650, "Travel by:")
    page.drawString(92, 600, "Receipts attached")
    page.drawString(72, 560, "Reason")
    form, size = page.acroForm, {"width": 150, "height": 20}
    form.textfield("418 euros", x=200, y=693, **size)
    form.choice("Rail", options=["Air", "Rail"], x=200, y=643, **size)
    form.checkbox(checked=True, x=72, y=597, size=12)
    form.textfield("A fair", x=72, y=535, **size)
    form.textfield("Secret", x=72, y=400, annotationFlags="hidden", **size)
    page.save()
    assert lines(tmp_path / "a.pdf") == [
        *("Amount: 418 euros", "Travel by: Rail", "☒ Receipts attached", "Reason: A fair")
    ]


def test_raised_figures_and_words_lettered_bullets(tmp_path):
    story = [paragraph("It holds 10<super>3</super> litres.")]
    style = ParagraphStyle("inner", leftIndent=18)
    story += [platypus.Paragraph(text, style, bulletText="o") for text in ("By rail", "By air")]
    assert lines(typeset(tmp_path / "a.pdf", story)) == [
        *("It holds 10³ litres.", "- By rail", "- By air")
    ]


@pytest.mark.parametrize(
    "sentence",
    [
        "لا إجازة للأطفال الآن",
        "الحد الأقصى 250 دولار",
        "في المكتب",
        "و\ufefb إجازة \ufdf2",
        "ثلاثون",
    ],
    ids=["lam-alef", "figure", "other ligatures", "presentation forms", "one word"],
)
def test_the_letters_of_an_arabic_ligature_keep_their_order(tmp_path, sentence):
    glyphs = [g for part in re.findall(r"ل[اأإآم]|في|\d+|.", sentence)[::-1] for g in _glyphs(part)]
    codes = {glyph: 32 if glyph == " " else 65 + n for n, glyph in enumerate(dict.fromkeys(glyphs))}
    pairs = "".join(f"<{code:X}> <{g.encode('utf-16-be').hex()}>\n" for g, code in codes.items())
    streams = [
        f"BT /F 12 Tf 200 500 Td <{bytes(map(codes.get, glyphs)).hex()}> Tj ET",
        f"begincmap {len(codes)} beginbfchar\n{pairs}endbfchar endcmap",
    ]
    objects = [
        *(f"<</Length {len(stream)}>>stream\n{stream}\nendstream" for stream in streams),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 2 0 R>>",
        "<</Type/Page/Parent 5 0 R/Contents 1 0 R/Resources<</Font<</F 3 0 R>>>>>>",
        "<</Type/Pages/Kids[4 0 R]/Count 1>>",
        "<</Type/Catalog/Pages 5 0 R>>",
    ]
    body = "".join(f"{n} 0 obj\n{one}\nendobj\n" for n, one in enumerate(objects, 1))
    read = lines(tmp_path / "a.pdf", f"%PDF-1.4\n{body}trailer<</Root 6 0 R>>\n%%EOF")
    assert read == [unicodedata.normalize("NFKC", sentence)]


def _glyphs(part):
    """A figure runs from the left, a digit at a time. A ligature is one glyph."""
    return part if part.isdigit() else [part]
