import datetime
import re
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from tests.ingest.helpers import lines, passage_with, readings, reasons, source

LIMITS = [("Country", "Limit"), ("Japan", "8,000 yen"), ("Germany", "90 €")]
LIMIT_LINES = ["Country: Japan; Limit: 8,000 yen", "Country: Germany; Limit: 90 €"]


def saved(document, path):
    document.save(path)
    return path


def fill(table, rows):
    for row, texts in zip(table.rows, rows, strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    return table


def test_word_structure(tmp_path):
    document = docx.Document()
    document.sections[0].footer.paragraphs[0].text = "Acme | Valid from 1 March 2024"
    document.add_heading("Travel", 0)
    document.add_heading("Booking", 1)
    for text, style in [
        ("Ask.", "List Number"),
        ("By mail", "List Bullet"),
        ("Book.", "List Number"),
    ]:
        document.add_paragraph(text, style)
    document.add_heading("Hotels", 2)
    fill(document.add_table(3, 2), LIMITS)
    fill(document.add_table(2, 2), [("Owner", "HR"), ("Desk", "Leeds")])
    path = saved(document, tmp_path / "a.docx")
    assert lines(path) == [
        *("# Travel", "## Booking", "1. Ask.", "- By mail", "2. Book.", "### Hotels"),
        *LIMIT_LINES,
        *("Owner: HR", "Desk: Leeds"),
    ]
    assert (source(path).title, source(path).date) == ("Travel", "2024-03-01")
    assert passage_with("Japan", path).headings == ("Travel", "Booking", "Hotels")


def test_word_numbers_restart_and_nest(tmp_path):
    document = docx.Document()
    level = '<w:lvl w:ilvl="{}"><w:numFmt w:val="{}"/><w:lvlText w:val="{}"/></w:lvl>'
    levels = level.format(0, "decimal", "%1.") + level.format(1, "lowerLetter", "%1.%2)")
    restart = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    scheme = '<w:abstractNumId w:val="90"/>'
    for markup in (
        f'<w:abstractNum {nsdecls("w")} w:abstractNumId="90">{levels}</w:abstractNum>',
        f'<w:num {nsdecls("w")} w:numId="91">{scheme}</w:num>',
        f'<w:num {nsdecls("w")} w:numId="92">{scheme}{restart}</w:num>',
    ):
        document.part.numbering_part.element.append(parse_xml(markup))
    for list_id, depth in [(91, 0), (91, 1), (91, 1), (91, 0), (91, 1), (92, 0), (92, 0)]:
        numbering = document.add_paragraph("x")._p.get_or_add_pPr().get_or_add_numPr()
        numbering.get_or_add_numId().val, numbering.get_or_add_ilvl().val = list_id, depth
    markers = [line.removesuffix(" x") for line in lines(saved(document, tmp_path / "a.docx"))]
    assert markers == ["1.", "  1.a)", "  1.b)", "2.", "  2.a)", "1.", "2."]


def test_word_shows_tracked_changes_as_accepted_and_hides_hidden_text(tmp_path):
    document = docx.Document()
    document.add_paragraph().add_run("Returns").bold = True
    paragraph = document.add_paragraph("Within ")
    for markup in (
        f"<w:del {nsdecls('w')}><w:r><w:delText>30</w:delText></w:r></w:del>",
        f"<w:ins {nsdecls('w')}><w:r><w:t>14</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(markup))
    paragraph.add_run(" days.")
    paragraph.add_run(" Or never.").font.hidden = True
    path = saved(document, tmp_path / "a.docx")
    assert lines(path) == ["# Returns", "Within 14 days."]
    assert lines(path, hidden_text=True)[1] == "Within 14 days. Or never."


def test_a_merged_word_cell_stands_in_each_of_its_rows(tmp_path):
    document = docx.Document()
    rows = [("Country", "City", "Limit"), ("Japan", "Tokyo", "9"), ("", "Nagoya", "8")]
    table = fill(document.add_table(3, 3), rows)
    table.cell(1, 0).merge(table.cell(2, 0))
    assert (
        lines(saved(document, tmp_path / "a.docx"))[1] == "Country: Japan; City: Nagoya; Limit: 8"
    )


def test_properties_date_a_file_unless_a_library_stamped_them(tmp_path):
    document, book = docx.Document(), openpyxl.Workbook()
    document.add_paragraph("Text.")
    book.active.append(["Text."])
    assert source(saved(document, tmp_path / "a.docx")).date is None
    assert source(saved(book, tmp_path / "a.xlsx")).date is None
    document.core_properties.created = book.properties.created = datetime.datetime(2021, 5, 6)
    document.core_properties.title = "Handbook"
    found = source(saved(document, tmp_path / "a.docx"))
    assert (found.title, found.date) == ("Handbook", "2021-05-06")
    assert source(saved(book, tmp_path / "a.xlsx")).date == "2021-05-06"
    document.core_properties.modified = datetime.datetime(2023, 1, 2)
    assert source(saved(document, tmp_path / "a.docx")).date == "2023-01-02"
    assert source(saved(document, tmp_path / "a 2022.docx")).date == "2022"


def test_slides(tmp_path):
    deck = pptx.Presentation()
    slides = [deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (0, 1, 1, 5)]
    for slide, title in zip(slides, ("Travel", "Draft", "Booking", "Limits"), strict=True):
        slide.shapes.title.text = title
    slides[1].element.set("show", "0")
    slides[2].placeholders[1].text = "Ask\nBook"
    for paragraph in slides[2].placeholders[1].text_frame.paragraphs:
        style = paragraph._p.get_or_add_pPr()
        style.append(style.makeelement(style.tag.replace("pPr", "buAutoNum"), type="arabicPeriod"))
    slides[2].notes_slide.notes_text_frame.text = "Allow a week."
    data = CategoryChartData()
    data.categories = ["May"]
    data.add_series("Trips", [12])
    slides[3].shapes.add_chart(XL_CHART_TYPE.PIE, 0, 900, 99, 99, data)
    fill(slides[3].shapes.add_table(3, 2, 0, 500, 99, 99).table, LIMITS)
    path = saved(deck, tmp_path / "a.pptx")
    assert lines(path) == [
        *("# Travel", "## Booking", "1. Ask", "2. Book", "Allow a week.", "## Limits"),
        *(*LIMIT_LINES, "Trips", "May: 12"),
    ]
    assert (source(path).title, source(path).date) == ("Travel", None)
    assert passage_with("Ask", path).location == "slide 3, Booking"
    assert "## Draft" in lines(path, hidden_text=True)


def test_workbook(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Hotels"
    for row in [
        ["Limits"],
        [],
        ["Country", "City", "Limit"],
        ["Japan", "Tokyo", 9],
        [None, "Nagoya", 8],
    ]:
        sheet.append(row)
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("A4:A5")
    hidden = book.create_sheet("Old")
    hidden.append(["Secret."])
    hidden.sheet_state = "hidden"
    path = saved(book, tmp_path / "a.xlsx")
    row = passage_with("Nagoya", path)
    assert (row.text, row.headings) == (
        "Country: Japan; City: Nagoya; Limit: 8",
        ("Hotels", "Limits"),
    )
    assert row.location == "sheet Hotels, row 5, Limits"
    assert passage_with("Tokyo", path).location == "sheet Hotels, row 4, Limits"
    assert "Secret." not in lines(path) and "Secret." in lines(path, hidden_text=True)


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.15, "0%", "15%"),
        (0.075, "0.0%", "7.5%"),
        (1000.5, '#,##0.00 "€"', "1000.50 €"),
        (1000.5, "[$£-809]#,##0.00;[Red]-#,##0.00", "£1000.50"),
        (8000, '#,##0"円"', "8000円"),
        (2.5, "0", "2.5"),
        (15, '0"%"', "15%"),
        (15, "0\\%", "15%"),
        (15, "0_%", "15"),
        (0.125, "0.00", "0.13"),
        (2.675, "0.00", "2.68"),
        (1234.5, "0", "1235"),
        (501, "00000", "00501"),
        (600001, "000\\-0000", "0600001"),
        (5551234567, "\\(###\\)\\ ###\\-####", "5551234567"),
        (1200, '#\\ ##0\\ "€"', "1200 €"),
        (datetime.timedelta(hours=37.5), "[h]:mm", "37:30"),
        ("one_x000D_\ntwo", "General", "one two"),
        (1234567, "#,##0,", "1234567"),
        (datetime.date(2024, 3, 1), "dd.mm.yyyy", "2024-03-01"),
        (datetime.time(9, 30), "h:mm", "09:30"),
    ],
)
def test_figures_keep_their_units(tmp_path, value, style, shown):
    book = openpyxl.Workbook()
    book.active.append(["Item", "Value"])
    book.active.append(["x", value])
    book.active["B2"].number_format = style
    assert lines(saved(book, tmp_path / "a.xlsx"))[1] == f"Item: x; Value: {shown}"


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".xlsx"])
def test_a_file_that_unpacks_too_large_is_refused_unopened(tmp_path, suffix):
    with zipfile.ZipFile(tmp_path / f"a{suffix}", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("word/document.xml", bytes(40_000_000))
    assert reasons(tmp_path / f"a{suffix}")[0].startswith("too large unpacked: 40 MB")


def test_formulas_without_a_saved_result_are_reported(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Item", "Fee"), ("Tea", 2), ("Total", "=SUM(B2:B2)")]:
        book.active.append(row)
    doubt, table = readings(saved(book, tmp_path / "a.xlsx"))
    assert "sheet Sheet: formulas such as B3 have no saved result" in doubt.message
    assert "Item: Tea; Fee: 2" in table.source.text


def test_a_deleted_word_item_takes_no_number(tmp_path):
    document = docx.Document()
    items = [document.add_paragraph(text, "List Number") for text in ("Ask.", "", "Book.")]
    items[1]._p.pPr.append(parse_xml(f"<w:rPr {nsdecls('w')}><w:del/></w:rPr>"))
    assert lines(saved(document, tmp_path / "a.docx")) == ["1. Ask.", "2. Book."]


RUNS = ["Pay $50", "1", " within ", "30", "14 days, by the 2", "nd", "."]


def test_raised_and_struck_figures_do_not_join_their_neighbours_in_word(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph()
    runs = [paragraph.add_run(text) for text in RUNS]
    runs[1].font.superscript = runs[5].font.superscript = runs[3].font.strike = True
    path = saved(document, tmp_path / "a.docx")
    assert lines(path) == ["Pay $50¹ within 14 days, by the 2nd."]
    assert "30" in source(path, hidden_text=True).text


def test_raised_and_struck_figures_do_not_join_their_neighbours_on_slides(tmp_path):
    deck = pptx.Presentation()
    box = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 99, 99)
    styles = {1: {"baseline": "30000"}, 3: {"strike": "sngStrike"}, 5: {"baseline": "30000"}}
    for number, text in enumerate(RUNS):
        run = box.text_frame.paragraphs[0].add_run()
        run.text = text
        run._r.get_or_add_rPr().attrib.update(styles.get(number, {}))
    assert lines(saved(deck, tmp_path / "a.pptx")) == ["Pay $50¹ within 14 days, by the 2nd."]


def word_with(path, *paragraphs):
    document = docx.Document()
    for markup in paragraphs:
        document.element.body[-1].addprevious(parse_xml(f"<w:p {nsdecls('w', 'm')}>{markup}</w:p>"))
    return saved(document, path)


def run(text, kind="w"):
    return f'<{kind}:r><{kind}:t xml:space="preserve">{text}</{kind}:t></{kind}:r>'


@pytest.mark.parametrize(
    ("kind", "parts", "expected"),
    [
        ("f", {"num": "1", "den": "2"}, "1/2"),
        ("f", {"num": "a+b", "den": "2"}, "(a+b)/2"),
        ("sSup", {"e": "10", "sup": "3"}, "10³"),
        ("sSup", {"e": "2", "sup": "k"}, "2^k"),
        ("sSub", {"e": "101", "sub": "2"}, "101₂"),
        ("rad", {"deg": "3", "e": "27"}, "³√27"),
    ],
)
def test_an_equation_keeps_its_figures_apart(tmp_path, kind, parts, expected):
    inside = "".join(f"<m:{name}>{run(text, 'm')}</m:{name}>" for name, text in parts.items())
    markup = f"{run('Take 2')}<m:oMath><m:{kind}>{inside}</m:{kind}></m:oMath>{run(' a day.')}"
    assert lines(word_with(tmp_path / "a.docx", markup)) == [f"Take 2 {expected} a day."]


def test_what_was_filled_into_a_word_form(tmp_path):
    control = "<w:sdt><w:sdtPr>{}</w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>"
    field = (
        '<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{}</w:ffData></w:fldChar></w:r>'
        '<w:r><w:instrText>FORM{}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/>'
        '</w:r>{}<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    )
    choices = '<w:result w:val="1"/><w:listEntry w:val="Air"/><w:listEntry w:val="Rail"/>'
    path = word_with(
        tmp_path / "a.docx",
        run("Amount: ") + control.format("", run("418")),
        run("Date: ") + control.format("<w:showingPlcHdr/>", run("Click here")),
        run("Desk: ") + field.format("<w:textInput/>", "TEXT", run("Leeds")),
        run("By: ") + field.format(f"<w:ddList>{choices}</w:ddList>", "DROPDOWN", ""),
        run("Paid:") + field.format("<w:checkBox><w:checked/></w:checkBox>", "CHECKBOX", ""),
    )
    assert lines(path) == ["Amount: 418", "Date:", "Desk: Leeds", "By: Rail", "Paid: ☒"]


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".xlsx"])
def test_strict_open_xml_is_read(tmp_path, suffix):
    document, deck, book = docx.Document(), pptx.Presentation(), openpyxl.Workbook()
    document.add_paragraph("Text.")
    deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "Text."
    book.active.append(["Text."])
    path = saved({".docx": document, ".pptx": deck, ".xlsx": book}[suffix], tmp_path / f"a{suffix}")
    usual = rb"schemas.openxmlformats.org/(officeDocument|\w+ml)/2006/"
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / f"b{suffix}", "w") as strict:
        for name in old.namelist():
            strict.writestr(name, re.sub(usual, rb"purl.oclc.org/ooxml/\1/", old.read(name)))
    assert lines(tmp_path / f"b{suffix}")[-1].endswith("Text.")
