import random

import pytest

from tests.ingest.helpers import lines, readings
from tts_rag.errors import InputError
from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.jsonl import read_rows

WESTERN = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
RUSSIAN = "Мост через реку был открыт весной, и жители города пришли посмотреть на него."
JAPANESE = "この橋は昭和七年に開通しました。多くの人が毎日それを渡って学校へ行きます。"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Un café crème – 5 €", encoding) for encoding in WESTERN]
    + [(RUSSIAN, "cp1251"), (RUSSIAN, "utf-16-le"), (JAPANESE, "cp932")],
)
def test_text_is_the_same_in_every_encoding(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(f"{text}\r\n{text}\r".encode(encoding))
    assert read_text(tmp_path / "a.txt") == f"{text}\n{text}\n"


def test_one_broken_byte_does_not_garble_utf8(tmp_path):
    (tmp_path / "a.txt").write_bytes(RUSSIAN.encode() + b"\xd0")
    assert read_text(tmp_path / "a.txt").startswith(RUSSIAN)


@pytest.mark.parametrize("content", [random.Random(0).randbytes(4000), bytes(100)])
def test_binary_is_refused(tmp_path, content):
    (tmp_path / "a.txt").write_bytes(content)
    with pytest.raises(InputError, match="binary"):
        read_text(tmp_path / "a.txt")


def test_bad_rows_are_named_by_line_and_the_others_are_read(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"a": "x\u2028y"}\n\n{"a": \n[1]\n{"a": 2}', "utf-8")
    rows = dict(read_rows(tmp_path / "a.jsonl"))
    assert (rows[1], rows[5]) == ({"a": "x\u2028y"}, {"a": 2})
    assert "a.jsonl, line 3: not JSON" in str(rows[3])
    assert "line 4: not a JSON object" in str(rows[4])
    assert 2 not in rows


def test_nan_is_a_missing_value_and_an_array_is_named(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"title": NaN, "text": "NaN"}')
    assert list(read_rows(tmp_path / "a.jsonl")) == [(1, {"title": None, "text": "NaN"})]
    (tmp_path / "a.jsonl").write_text('[\n  {"text": "a"},\n  {"text": "b"}\n]')
    with pytest.raises(InputError, match="one JSON array"):
        list(read_rows(tmp_path / "a.jsonl"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("İstanbul'da çalışanlar yıllık izinlerini önceden bildirmek zorundadır.", "cp1254"),
        ("Žádost o dovolenou se podává předem, nejpozději čtrnáct dní.", "cp1250"),
        ("A szabadságot előre, legkésőbb két héttel korábban kell kérni.", "cp1250"),
        ("La crème brûlée est servie après la première pause, à côté de la fenêtre.", "cp1252"),
        ("Það þarf að sækja um orlof með tveggja vikna fyrirvara.", "cp1252"),
        ("Søren Kjær;Ålborg;12\nJosé Muñoz;Logroño;7\nJoão Simões;Évora;3", "cp1252"),
    ],
)
def test_latin_code_pages_are_told_apart_by_language(tmp_path, text, encoding):
    (tmp_path / "a.txt").write_bytes(f"{text}\n{text}".encode(encoding))
    assert read_text(tmp_path / "a.txt") == f"{text}\n{text}"


def test_a_guess_is_reported_and_a_setting_takes_its_place(tmp_path):
    path, text = tmp_path / "old" / "a.txt", "Größe und Gebühr ändern sich."
    doubt, _ = readings(path, text.encode("cp1252"))
    assert f"{path}: its encoding is a guess" in doubt.message
    path.write_bytes(text.encode("cp850"))
    (document,) = readings(path.parent, encodings={"*": "cp1251", "old": "cp850"})
    assert document.source.text == text
    assert lines(path, text.encode(), encodings={"*": "cp850"}) == [text]


def test_a_setting_also_reads_what_passes_for_binary(tmp_path):
    text = "Fee due\n" * 9
    assert lines(tmp_path / "a.txt", text.encode("cp500"), encodings={"*": "cp500"})[0] == "Fee due"


def test_accents_after_a_long_start_in_ascii(tmp_path):
    text = "Plain.\n" * 100_000 + RUSSIAN * 9
    (tmp_path / "a.txt").write_bytes(text.encode("cp1251"))
    assert read_text(tmp_path / "a.txt").endswith(RUSSIAN)


@pytest.mark.parametrize("stray", ["\x1b]0;title\x07", "\x0b", "\x1b", "\x1a"])
def test_a_short_text_with_a_stray_control_code_is_no_binary(tmp_path, stray):
    (tmp_path / "a.txt").write_text(f"Fee{stray} due in Zürich.", "utf-8")
    assert read_text(tmp_path / "a.txt").endswith("due in Zürich.")
