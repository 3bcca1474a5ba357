"""With the real models."""

import pytest

from tts_rag import Settings, Source
from tts_rag.audit.clashes import Effort, compare, remarks_of
from tts_rag.models.toolkit import Toolkit
from tts_rag.records import Passage


def matches(*documents, effort=None):
    """Each document is "language | title | text", and may end in "| date"."""
    remarks = []
    for number, document in enumerate(documents):
        language, title, text, *date = document.split(" | ")
        source = Source(str(number), "", title=title, date=next(iter(date), None))
        remarks += remarks_of(source, [Passage(text)], language)
    return compare(remarks, Toolkit(Settings()), effort)


def clashes(*documents):
    return [match.values for match in matches(*documents) if not match.agrees]


@pytest.mark.parametrize(
    ("one", "other", "values"),
    [
        (
            "de | Beschaffung | Bestellungen über 1.000,50 € muss die Abteilungsleitung freigeben.",
            "en | Purchasing | The head of department must approve orders above €1,500.50.",
            ("1.000,50 €", "€1,500.50"),
        ),
        (
            "ja | 会社概要 | 当社は平成10年に大阪で創業しました。",
            "en | About us | The company was founded in Osaka in 1989.",
            ("平成10年", "1989"),
        ),
        (
            "en | Price list | Plan: Team; Price per user: $18; Storage: 100 GB",
            "en | Sales FAQ | The Team plan costs $15 per user.",
            ("$18", "$15"),
        ),
        (
            "en | Privacy notice | Our data protection officer is Miriam Okafor.",
            "en | Who does what | Daniel Brandt is the company's data protection officer.",
            ("Miriam Okafor", "Daniel Brandt"),
        ),
        (
            "de | IT-Regeln | Private USB-Sticks dürfen nicht an Firmenrechnern verwendet werden.",
            "en | IT tips | Personal USB sticks may be used on company computers.",
            None,
        ),
        (
            "en | Travel | The hotel limit is €120 per night.",
            "en | Newsletter | The hotel limit has gone up from €120 to €150 per night.",
            ("€120", "€150"),
        ),
        (
            "en | Travel | From 1 May 2023 the hotel limit is €120 per night. | 2023-05-01",
            "en | Travel | From 1 May 2025 the hotel limit is €150 per night. | 2025-05-01",
            ("€120", "€150"),
        ),
    ],
)
def test_statements_clash(one, other, values):
    assert clashes(one, other) == [values]


@pytest.mark.parametrize(
    "line",
    """
Leave in Germany | Staff get 30 days of leave. || Leave in Japan | Staff get 20 days of leave.
Pump P-200 | Maximum pressure: 16 bar || Pump P-300 | Maximum pressure: 25 bar
Brill contract | Invoices are due in 30 days. || Tamar contract | Invoices are due in 60 days.
Shipping | Standard delivery takes 5 days. || Macros | Express delivery takes 2 days.
Shipping | Standard delivery takes 3 to 5 days. || Macros | Standard delivery takes 4 days.
Results | Revenue in 2023 was €41 million. || Results | Revenue in 2024 was €47 million.
Weekly report 12 | The team closed 34 tickets. || Weekly report 13 | The team closed 51 tickets.
Travel | Version: 2.1 || Travel | Version: 3.0
Orders | Order: A-1041; Total: €310 || Orders | Order: A-1042; Total: €95
Team | Miriam Okafor works in the finance team. || News | Daniel Brandt works in the finance team.
Travel | The hotel limit is €150. || News | The hotel limit has gone up from €120 to €150.
""".strip().splitlines(),
)
def test_different_things_do_not_clash(line):
    assert clashes(*(f"en | {side}" for side in line.split(" || "))) == []


def test_a_japanese_notice_of_a_rise_does_not_clash_with_the_new_value():
    notice = "ja | お知らせ | 宿泊費の上限を1泊120ユーロから150ユーロに引き上げます。"

    assert clashes(notice, "en | Travel | The hotel limit is €150 per night.") == []


def test_a_sentence_with_two_facts_clashes_on_its_first():
    assert clashes(
        "en | Returns | Refunds are paid within five days, and vouchers last for two years.",
        "de | Rückgabe | Erstattungen werden innerhalb von 30 Tagen gezahlt.",
    ) == [("five days", "30 Tagen")]


def test_a_translation_agrees_without_nli():
    effort = Effort()

    (match,) = matches(
        "ja | 通勤手当規程 | 通勤手当は月額3万5000円を上限として支給する。",
        "en | Commuting | The commuting allowance is capped at ¥35,000 a month.",
        effort=effort,
    )

    assert (match.agrees, match.values, effort.inferences) == (True, ("3万5000円", "¥35,000"), 0)


def test_a_statement_that_a_document_confirms_does_not_clash_with_its_other_rules():
    tip = "en | Tips | The hotel limit is €150 per night."
    other_rule = "en | Travel | Elsewhere the hotel limit is €110 per night."

    assert clashes(tip, other_rule)
    assert not clashes(tip, f"{other_rule}\n\nIn capitals the hotel limit is €150 per night.")


def test_a_document_is_not_compared_with_itself():
    assert matches("en | Fares | A ticket costs €4. A ticket costs €5.") == []
