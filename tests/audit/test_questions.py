import openpyxl
import pytest

from tts_rag.audit.questions import read_questions
from tts_rag.errors import InputError

QUESTIONS = ["Who pays, and when?", "Wie groß ist es?"]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("q.txt", "{0}\r\n\r\n{1}\r\n{0}", "utf-16"),
        ("q.md", "# Our questions\n\n1. {0}\n- {1}\n---", "utf-8-sig"),
        ("q.csv", "Nr;Frage;Antwort\n1;{0};Why not?\n2;{1};Why?", "cp1252"),
        ("q.csv", "{0}\n{1}", "utf-8"),
        ("q.tsv", "id\tWhat we get asked\n1\t{0}\n2\t{1}", "utf-8"),
        ("q.jsonl", '{{"id": 1, "question": "{0}"}}\n{{"Query": "{1}"}}', "utf-8"),
        ("q.json", '{{"questions": ["{0}", {{"question": "{1}"}}]}}', "utf-8"),
    ],
)
def test_lists_as_people_save_them(tmp_path, name, content, encoding):
    (tmp_path / name).write_bytes(content.format(*QUESTIONS).encode(encoding))

    assert read_questions(tmp_path / name) == QUESTIONS


def test_a_workbook_with_a_title_above_its_header(tmp_path):
    book = openpyxl.Workbook()
    for row in [("Help desk",), ("No.", "Question"), *enumerate(QUESTIONS)]:
        book.active.append(row)
    book.save(tmp_path / "q.xlsx")

    assert read_questions(tmp_path / "q.xlsx") == QUESTIONS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.txt", b"\n", "holds no question"),
        ("q.txt", b"a" * 5000, "question 1: The question has 5,000"),
        ("q.txt", b"Why?\n" * 10_001, "over 10,000 questions"),
        ("q.jsonl", b'{"question": "Why?"}\n{"id": 2}', 'line 2 has no "question"'),
        ("q.xlsx", b"not a workbook", "Save it as"),
        ("q.docx", b"PK\x03\x04\x01\x02\x05", "Give a text, CSV"),
    ],
    ids=range(6),
)
def test_a_bad_list_is_refused_with_the_fix(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(InputError, match=message):
        read_questions(tmp_path / name)
