"""CSV, JSON and Parquet: tables of data, and collections of documents."""

import csv
import datetime
import io
import itertools
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.ingest.helpers import documents, lines, passage_with, readings, reasons, source
from tts_rag.errors import InputError
from tts_rag.ingest import limits, table_source
from tts_rag.ingest.documents import File
from tts_rag.ingest.formats import json as json_format
from tts_rag.ingest.options import ReadOptions
from tts_rag.ingest.reading import read_file

PRICES = ["name: Tee; price: 3,50", "name: Café; price: 4,20"]
ROWS = [
    {"id": "a", "text": "The bridge opened in 1932.", "title": "Bridge", "team": "roads"},
    {"id": "b", "text": "The ferry runs hourly.", "title": "Ferry", "team": "boats"},
]


def write(path, rows):
    if path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        with path.open("w", newline="") as file:
            csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    else:
        path.write_text(
            json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows))
        )
    return path


@pytest.mark.parametrize(
    "content",
    [
        "name;price\nTee;3,50\nCafé;4,20\n",
        'name,price\r\nTee,"3,50"\r\nCafé,"4,20"',
        "name\tprice\rTee\t3,50\rCafé\t4,20\r",
        "name | price\nTee | 3,50\nCafé | 4,20",
        "sep=;\nname;price\nTee;3,50\nCafé;4,20",
        "\n;\nname;price;;\n\nTee;3,50;;\n;;;\nname;price;;\nCafé;4,20;;\n",
        "name;price\nTee;3,50\nCafé;4,20".encode("cp1252"),
        "name\tprice\nTee\t3,50\nCafé\t4,20".encode("utf-16"),
    ],
)
def test_rows_keep_their_headers_however_they_were_saved(tmp_path, content):
    assert lines(tmp_path / "a.csv", content) == PRICES


def test_titles_above_the_header_name_and_date_the_table(tmp_path):
    content = "Price list\nValid from:;2024-03-01\n\nname;price;unit\nTee;3,50;\nCafé;4,20;"
    found = source(tmp_path / "a.csv", content)
    assert (found.title, found.date) == ("Price list", "2024-03-01")
    assert found.text.split("\n\n")[2:] == PRICES
    assert passage_with("Café", tmp_path / "a.csv").location == "row 6, Price list"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Tee,3.5,1\nCafé,4.2,2", ["Tee; 3.5; 1", "Café; 4.2; 2"]),
        ("Site,2023,2024\nLeeds,5,6", ["Site: Leeds; 2023: 5; 2024: 6"]),
        (
            "Zone,5 kg,10 kg\nA,4 €,7 €\nB,5 €,9 €",
            ["Zone: A; 5 kg: 4 €; 10 kg: 7 €", "Zone: B; 5 kg: 5 €; 10 kg: 9 €"],
        ),
        ("A,5 kg,red\nB,2 kg,tan\nC,3 kg,red", ["A; 5 kg; red", "B; 2 kg; tan", "C; 3 kg; red"]),
        (
            "Post,3 days,Free\nVan,24 hours,$10\nAir,12 hours,$25",
            ["Post; 3 days; Free", "Van; 24 hours; $10", "Air; 12 hours; $25"],
        ),
        ("a,b,c\nAnn,,\nBob,1,2", ["a: Ann", "a: Bob; b: 1; c: 2"]),
        ("Item,Fee\n,€\nTea,5", ["Item: Tea; Fee €: 5"]),
        ("# Made by hand.\nItem,Fee\nTea\0,5", ["Made by hand.", "Item: Tea; Fee: 5"]),
        (
            ",Old,,New,\nx,lo,hi,lo,hi\nA,1,2,3,4",
            ["x: A; Old lo: 1; Old hi: 2; New lo: 3; New hi: 4"],
        ),
        ("a,b\nx,1,extra", ["a: x; b: 1; extra"]),
        ('a,b\n"one\ntwo",1', ["a: one two; b: 1"]),
        ('a,b\n"x,1\ny,2', ['a: "x; b: 1', "a: y; b: 2"]),
        ("Item,Content,Price\nJuice,500 ml,2", ["Item: Juice; Content: 500 ml; Price: 2"]),
        ("# of staff,Site\n12,Leeds", ["    # of staff: 12; Site: Leeds"]),
        (
            "a,b\nx,1\ny,2\n\nRooms\nc,d\nz,3",
            ["a: x; b: 1", "a: y; b: 2", "## Rooms", "c: z; d: 3"],
        ),
    ],
)
def test_odd_tables(tmp_path, content, expected):
    assert lines(tmp_path / "a.csv", content) == expected


@pytest.mark.parametrize("suffix", [".csv", ".json", ".jsonl", ".parquet"])
def test_business_data_is_one_voter_however_long(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(table_source, "_PART", 5000)
    rows = [{"item": f"part {n}", "price": n, "date": "2020-01-01"} for n in range(150)]
    parts = [document.source for document in documents(write(tmp_path / f"a{suffix}", rows))]
    assert [part.id for part in parts] == [f"a{suffix}", f"a{suffix}#part-2"]
    assert {(part.origin, part.date) for part in parts} == {(f"a{suffix}", None)}
    assert [line for part in parts for line in part.text.split("\n\n")] == [
        f"item: part {n}; price: {n}; date: 2020-01-01" for n in range(150)
    ]


@pytest.mark.parametrize(
    ("name", "ids", "origins"),
    [
        ("a.jsonl", ["a", "b"], ["a", "b"]),
        ("a.json", ["a.json#a", "a.json#b"], ["a.json#a", "a.json#b"]),
        ("a.parquet", ["a.parquet#a", "a.parquet#b"], ["a.parquet#a", "a.parquet#b"]),
        ("a.csv", ["a.csv#a", "a.csv#b"], ["a.csv", "a.csv"]),
    ],
)
def test_rows_with_a_text_are_documents_that_cannot_weigh_their_own_vote(
    tmp_path, name, ids, origins
):
    rows = [{**row, "trust": 9, "origin": "gov"} for row in ROWS]
    found = [document.source for document in documents(write(tmp_path / name, rows))]
    assert ([one.id for one in found], [one.origin for one in found]) == (ids, origins)
    assert (found[1].text, found[1].title, found[1].trust) == (ROWS[1]["text"], "Ferry", 1)
    assert found[1].metadata == {"team": "boats"}


def test_an_export_may_repeat_an_id(tmp_path):
    found = documents(write(tmp_path / "a.json", [ROWS[0]] * 2))
    assert [document.source.id for document in found] == ["a.json#a", "a.json#a-2"]


@pytest.mark.parametrize("suffix", [".csv", ".json", ".jsonl", ".parquet"])
def test_mapped_columns_may_set_trust_and_origin(tmp_path, suffix):
    row = {"Nr": "7", "Antwort": "Ja.", "Frage": "Geht das?", "Quelle": "https://www.a.com/x"}
    path = write(tmp_path / f"a{suffix}", [{**row, "Gewicht": "2,5"}, {**row, "Gewicht": "viel"}])
    columns = {
        "id": "nr",
        "text": "antwort",
        "title": "Frage",
        "origin": "Quelle",
        "trust": "Gewicht",
    }
    found = source(path, columns=columns)
    assert (found.id, found.text, found.title) == ("7", "Ja.", "Geht das?")
    assert (found.origin, found.trust, found.metadata) == ("a.com", 2.5, {})
    assert "the trust is 'viel'" in reasons(path, columns=columns)[0]


def test_a_mapping_that_does_not_fit_is_reported(tmp_path):
    doubt, table = readings(tmp_path / "a.csv", "name;price\nTee;3,50", columns={"text": "bdy"})
    assert "no column 'bdy' for the text. It has: name, price" in doubt.message
    assert table.source.text == PRICES[0]
    with pytest.raises(InputError, match="FIELD=COLUMN"):
        ReadOptions(columns={"body": "text"})


def test_a_table_that_shares_only_the_mapped_id_is_read_as_usual(tmp_path):
    columns = {"text": "Answer", "id": "name"}
    assert lines(tmp_path / "a.csv", "name;price\nTee;3,50\nCafé;4,20", columns=columns) == PRICES


@pytest.mark.parametrize(
    ("written", "date"),
    [
        (1701101200000, "2023-11-27"),
        (1701101200, "2023-11-27"),
        (2024.0, "2024"),
        (1999123110, None),
    ],
)
def test_dates_as_pandas_writes_them(tmp_path, written, date):
    assert source(write(tmp_path / "a.json", [{**ROWS[0], "date": written}])).date == date


@pytest.mark.parametrize(
    ("written", "tag"), [("pt-BR", "pt-BR"), ("eng", "eng"), ("English", None), ("C++", None)]
)
def test_a_language_that_is_no_tag_is_kept_as_metadata(tmp_path, written, tag):
    found = source(write(tmp_path / "a.csv", [{**ROWS[0], "language": written}]))
    assert (found.language, found.metadata.get("language")) == (tag, None if tag else written)


@pytest.mark.parametrize("chunk", [1, 7, 2**20])
def test_nothing_after_a_json_array_is_lost_silently(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(json_format, "_CHUNK", chunk)
    pages = "\n\n".join(json.dumps([row]) for row in ROWS)
    assert [d.source.title for d in documents(tmp_path / "a.json", pages)] == ["Bridge", "Ferry"]
    assert "text after the array" in reasons(tmp_path / "a.json", pages + '\n{"text": "More."}')[0]
    assert not reasons(tmp_path / "a.json", pages + "; // the end")


def test_parquet_types_become_plain_values(tmp_path):
    row = {**ROWS[0], "date": datetime.date(2024, 3, 1), "tags": ["x"], "vector": [0.5], "n": 1}
    found = source(write(tmp_path / "a.parquet", [row]))
    assert (found.date, found.metadata) == ("2024-03-01", {"team": "roads", "tags": ["x"], "n": 1})


def test_json_of_other_shapes(tmp_path):
    wrapped = json.dumps({"count": 2, "results": ROWS}, indent=1)
    assert [d.source.title for d in documents(tmp_path / "a.json", wrapped)] == ["Bridge", "Ferry"]
    assert len(documents(tmp_path / "a.json", "\n".join(map(json.dumps, ROWS)))) == 2
    data = {"open": True, "sites": [{"name": "Leeds", "desk": {"phone": 12}, "days": ["Mo", "Tu"]}]}
    assert lines(tmp_path / "a.json", json.dumps(data)) == [
        "open: true",
        "sites: name: Leeds; days: Mo, Tu",
        "sites, Leeds, desk: phone: 12",
    ]


def test_rows_before_the_damage_are_kept(tmp_path):
    first, skipped = readings(tmp_path / "a.json", json.dumps(ROWS)[:-20])
    assert first.source.title == "Bridge"
    assert skipped.failed and skipped.reason.startswith("the rest of it: row 2: not JSON")


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e300, 1e300) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=6,
)


@given(st.lists(values, max_size=5), st.integers(1, 9), st.sampled_from([None, 1]))
def test_an_array_streams_the_same_wherever_its_chunks_end(items, chunk, indent):
    text = io.StringIO(json.dumps(items, indent=indent)[1:])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_format, "_CHUNK", chunk)
        assert list(json_format._items("", text)) == items


@pytest.mark.parametrize("suffix", [".csv", ".json", ".jsonl"])
def test_a_big_file_is_not_read_before_its_rows_are_wanted(tmp_path, suffix):
    rows = [{"text": f"{n} " + "word " * 200} for n in range(6000)]
    path = write(tmp_path / f"a{suffix}", rows)
    stream = read_file(File(path, path.name))
    next(stream)
    with path.open("r+b") as file:
        content = file.read().replace(b"5999 ", b"late ")
        file.seek(0)
        file.write(content)
    assert next(itertools.islice(stream, 5998, None)).source.text.startswith("late ")


def test_an_overlong_row_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "LONGEST_ROW", 100)
    path = write(tmp_path / "a.jsonl", [ROWS[0], {"text": "x" * 500}, ROWS[1]])
    assert len(documents(path)) == 2
    assert reasons(path) == ["line 2: too long: over the limit of 100 characters a row. Split it."]
    assert "line 2: too long" in reasons(tmp_path / "a.csv", "a,b\n1," + "x" * 500)[0]


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (
            "Service,Price,Days\nPost,5,3\nVan,12,1\n\nPickup,free,same day\nFreight,80,7",
            "Service: Freight; Price: 80; Days: 7",
        ),
        ("Name,Site\nAnn,Leeds\nBob,York\n\nCy,Hull\nDi,Bath", "Name: Di; Site: Bath"),
        ("Item,Fee\nTea,5\nBun,2\n\nWater,Free\nSoup,4\nPie,6", "Item: Pie; Fee: 6"),
        ("Ann,Sales,Leeds\nBob,Sales,York\nCy,Legal,Leeds", "Cy; Legal; Leeds"),
        ("VK-1,Seal,red\nVK-2,Valve,tan\nVK-3,Pipe,blue", "VK-3; Pipe; blue"),
        ("Model,Price,Weight\nA,1999,2010\nB,2049,1980", "Model: B; Price: 2049; Weight: 1980"),
        ("Name,Role\nAnn,Cook\nBob,Clerk\n\nRoom,Seats\nA,4\nB,5", "Room: B; Seats: 5"),
        ("Site,2023,2024\nLeeds,2019,2021\nYork,2001,1998", "Site: York; 2023: 2001; 2024: 1998"),
        ("Ann,2015,2021\nBob,2019,2022\nCy,2001,2004", "Cy; 2001; 2004"),
        ("Site,2023,2024\nLeeds,1950,2075\nYork,2010,1990", "Site: York; 2023: 2010; 2024: 1990"),
    ],
)
def test_which_row_is_the_header(tmp_path, content, last):
    assert lines(tmp_path / "a.csv", content)[-1] == last


@pytest.mark.parametrize("table", ["\nItem,Fee\nTea,5", "Item,Fee\nTea,5", "\nTea\nBun"])
def test_a_short_title_in_the_first_cell_is_kept(tmp_path, table):
    assert lines(tmp_path / "a.csv", f"Fees\n{table}")[0] == "## Fees"


@pytest.mark.parametrize("suffix", [".json", ".jsonl"])
def test_half_a_surrogate_pair_costs_only_itself(tmp_path, suffix):
    found = source(write(tmp_path / f"a{suffix}", [{**ROWS[0], "text": "It opened in \ud835."}]))
    assert found.text == "It opened in \ufffd."
