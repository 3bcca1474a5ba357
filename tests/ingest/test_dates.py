import os

import pytest

from tests.ingest.helpers import readings, source

EN = "Staff may claim the cost of a hotel when they travel on business."
DE = "Beschäftigte können die Kosten für ein Hotel auf Dienstreisen abrechnen."
FR = "Les salariés peuvent se faire rembourser l'hôtel lors de leurs déplacements."
ES = "Los empleados pueden reclamar el coste del hotel cuando viajan por trabajo."
JA = (
    "従業員は、出張の際に宿泊費の実費を会社に請求することができます。領収書を必ず添付してください。"
)
RU = "Сотрудники могут возместить стоимость гостиницы во время командировки."
PL = "Pracownicy mogą otrzymać zwrot kosztów hotelu podczas podróży służbowej."
TH = "พนักงานสามารถเบิกค่าโรงแรมได้เมื่อเดินทางไปทำงานต่างจังหวัดตามระเบียบของบริษัท"


@pytest.mark.parametrize(
    ("line", "body", "date", "in_force"),
    [
        ("Valid from 1 March 2024", EN, "2024-03-01", True),
        ("**Effective date:** March 1st, 2024", EN, "2024-03-01", True),
        ("Owner: HR | Effective: 2024-03-01 | Next review: 2025-03-01", EN, "2024-03-01", True),
        ("Last updated: 5 May 2024\nValid from: 1 March 2024", EN, "2024-03-01", True),
        ("Valid from 1 March 2024 to 28 February 2025", EN, "2024-03-01", True),
        ("This policy takes effect on 1 March 2024.", EN, "2024-03-01", True),
        ("Last updated on Friday, 1 March 2024", EN, "2024-03-01", False),
        ("Last updated: March 2024", EN, "2024-03", False),
        ("Date: Fri, 1 Mar 2024 09:30:00 +0100", EN, "2024-03-01", False),
        ("Effective 03/25/2024", EN, "2024-03-25", True),
        ("Leeds, 1 March 2024", EN, "2024-03-01", False),
        ("| Valid from | 1 March 2024 |", EN, "2024-03-01", True),
        ("Gültig ab 01.03.2024", DE, "2024-03-01", True),
        ("Gültig ab dem 1. März 2024", DE, "2024-03-01", True),
        ("Stand: 03/2024", DE, "2024-03", False),
        ("Stand: 01.03.24", DE, "2024-03-01", False),
        ("Diese Richtlinie tritt am 1.3.2024 in Kraft.", DE, "2024-03-01", True),
        ("En vigueur à compter du 1er mars 2024", FR, "2024-03-01", True),
        ("Mise à jour : 01/03/2024", FR, "2024-03-01", False),
        ("Vigente desde el 1 de marzo de 2024", ES, "2024-03-01", True),
        ("Действует с 1 марта 2024 г.", RU, "2024-03-01", True),
        ("Obowiązuje od 1 marca 2024", PL, "2024-03-01", True),
        ("มีผลบังคับใช้ตั้งแต่วันที่ 1 มีนาคม 2567", TH, "2024-03-01", True),
        ("令和6年4月1日施行", JA, "2024-04-01", True),
        ("施行日：令和６年４月１日", JA, "2024-04-01", True),
        ("令和元年5月1日 改定", JA, "2019-05-01", True),
        ("平成30年4月1日 制定\n令和3年4月1日 改定\n令和6年4月1日 改定", JA, "2024-04-01", True),
        ("制定 2018年4月1日 改定 2024年4月1日", JA, "2024-04-01", True),
        ("最終更新：2024/04/01", JA, "2024-04-01", False),
        ("生效日期：2024年4月1日", "员工出差时可以报销住宿费用。", "2024-04-01", True),
        ("시행일: 2024. 4. 1.", "직원은 출장 시 숙박비를 청구할 수 있습니다.", "2024-04-01", True),
    ],
)
def test_a_stated_date(tmp_path, line, body, date, in_force):
    found = source(tmp_path / "travel-2020.md", f"# Travel\n\n{line}\n\n{body}")
    expected = "2020" if line.startswith("Leeds") else date  # a bare day ranks below the name
    assert (found.date, found.metadata) == (expected, {"valid_from": date} if in_force else {})


@pytest.mark.parametrize(
    "line",
    [
        "The bridge opened on 1 March 2004.",
        "The law became effective on 1 March 2004.",
        "This replaces the policy valid from 1 March 2004.",
        "The hall was updated in 2004 with new seats.",
        "As of 2004, the town had 900 people.",
        "As of May 2004[1], the town had 900 people. " + "It grows. " * 20,
        "Our stand 2004 won a prize.",
        "Valid until 1 March 2024",
        "Start date: 1 March 2024",
        "Due date: 1 March 2024",
        "Next revision: 1 March 2025",
        "Valid from 31 February",
        "Updated: 2000 laptops",
    ],
)
def test_other_dates_are_not_the_documents(tmp_path, line):
    assert source(tmp_path / "a.md", f"# Notes\n\n{line}\n\n{EN}").date is None


def test_a_date_with_two_readings_gives_its_year_and_a_warning(tmp_path):
    doubt, document = readings(tmp_path / "a.txt", f"Effective: 01/02/2024\n\n{EN}")
    assert document.source.date == "2024"
    assert "'01/02/2024' is unclear" in doubt.message


def test_the_closing_clause_of_a_long_japanese_rule_dates_it(tmp_path):
    text = f"{JA}\n" * 60 + "附則\nこの規程は、令和6年4月1日から施行する。"
    assert source(tmp_path / "a.txt", text).date == "2024-04-01"


@pytest.mark.parametrize(
    ("name", "date"),
    [
        ("policy_2024-03-01.txt", "2024-03-01"),
        ("20240301 minutes.txt", "2024-03-01"),
        ("Protokoll 01.03.2024.txt", "2024-03-01"),
        ("hardware_2022-06.txt", "2022-06"),
        ("Kickoff March 2024.txt", "2024-03"),
        ("prices2024.txt", "2024"),
        ("Budget FY2024 v2.txt", "2024"),
        ("規程（令和3年）.txt", "2021"),
        ("2023/travel.txt", "2023"),
        ("Project 2023/travel.txt", None),
        ("invoice-2019.txt", None),
        ("X2000 manual.txt", None),
        ("ISO 27001.txt", None),
        ("vision 2099.txt", None),
    ],
)
def test_a_date_in_the_name(tmp_path, name, date):
    readings(tmp_path / "docs" / name, EN)
    assert source(tmp_path / "docs").date == date


def test_front_matter_wins_and_the_modification_time_is_never_used(tmp_path):
    text = f"---\ndate: 2022-02-02\n---\nLast updated: 2023-03-03\n\n{EN}"
    assert source(tmp_path / "a-2024.md", text).date == "2022-02-02"
    assert source(tmp_path / "b.md", "---\nvalid_from: 2022-02-02\n---\nText.").metadata == {
        "valid_from": "2022-02-02"
    }
    (tmp_path / "c.txt").write_text(EN)
    os.utime(tmp_path / "c.txt", (1e9, 1e9))
    assert source(tmp_path / "c.txt").date is None


def test_a_day_at_the_head_of_a_letter_dates_it(tmp_path):
    assert source(tmp_path / "a.txt", f"Kassel, den 1. März 2024\n\n{DE}").date == "2024-03-01"
