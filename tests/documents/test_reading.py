"""Passage first: lists, headings, tables, yes and no, and several questions at once."""

import pytest

from tts_rag import Index, Pipeline, Source

PAPERS = [f"{paper} from the last three months" for paper in ("a payslip", "a bank statement")]
PAPERS += [f"the signed page {number} of the harbour's safety declaration" for number in range(14)]
DEPOTS = {"Ashby": 12, "Quinstead": 48, "Marlow": 31, "Tadley": 7}
FILES = {
    "permit.md": "# Mooring permit\n\nApplicants for a mooring permit must bring these papers:\n\n"
    + "".join(f"- {paper}\n" for paper in PAPERS),
    "canteen.md": "---\ndate: 2025-02-01\n---\n# Canteen\n\nThe canteen opens at **7:30**, as "
    "[the board](https://example.org/board) decided\\. Dogs are not allowed in the canteen.",
    "parking.md": "# Parking\n\nA parking permit costs 40 euros a month.",
    "glossary.md": "# Glossary\n\nWOA: winter overtime allowance",
    "pay.md": "# Pay\n\nThe winter overtime allowance is 85 euros a week.",
    "parts.csv": "Part,Price\n" + "".join(f"VK-{4400 + n},{20 + 3 * n} EUR\n" for n in range(30)),
    "depots.csv": "Depot,Vans\n" + "".join(f"{name},{vans}\n" for name, vans in DEPOTS.items()),
    "Otter tariff.txt": "The monthly price is 39 euros.",
    "Lynx tariff.txt": "The monthly price is 55 euros.",
}


@pytest.fixture(scope="module")
def ask(tmp_path_factory):
    root = tmp_path_factory.mktemp("harbour") / "site"
    root.mkdir()
    for name, text in FILES.items():
        (root / name).write_text(text, "utf-8")
    with Index.build(root) as index:
        yield Pipeline(index).answer


@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("What is the price of part VK-4411?", "53"),
        ("Which depot has the most vans?", "Quinstead"),
        ("What is the monthly price of the Otter tariff?", "39"),
        ("How much is the WOA?", ("85", "“The winter overtime allowance is 85")),
        ("I have a small dog. Can I bring it into the canteen?", "No: "),
    ],
)
def test_the_answer_leads(ask, question, start):
    assert ask(question).text.startswith(start)


def test_a_list_comes_whole_across_passages(ask):
    answer = ask("Which papers must applicants for a mooring permit bring?")

    assert all(paper in answer.text for paper in PAPERS)
    assert len(answer.citations) > 1
    assert all(citation.quote in FILES["permit.md"] for citation in answer.citations)


def test_a_code_that_no_row_holds_gets_no_other_rows_price(ask):
    assert ask("What is the price of part VK-4471?").status == "unanswered"


def test_two_questions_get_two_answers_with_one_numbering(ask):
    answer = ask("When does the canteen open? How much does a parking permit cost?")

    first, second = answer.text.split("\n\n")
    assert "7:30" in first and first.endswith("[1]")
    assert "40 euros" in second and second.endswith("[2]")
    assert [citation.source_id for citation in answer.citations] == [
        "site/canteen.md",
        "site/parking.md",
    ]


def test_the_text_shows_no_markup_and_the_citation_is_verbatim_and_dated(ask):
    answer = ask("When does the canteen open?")

    assert "opens at 7:30, as the board decided." in answer.text
    assert answer.citations[0].quote in FILES["canteen.md"]
    assert answer.citations[0].date == "2025-02-01"
    assert 0.5 < answer.confidence <= 1


def test_an_unanswered_question_shows_its_nearest_passages(ask):
    answer = ask("Is there a sauna?")

    assert (answer.status, answer.citations, answer.confidence) == ("unanswered", (), None)
    assert [passage.marker for passage in answer.related] == [1, 2, 3]


def test_an_answer_in_a_heading_counts(pipeline):
    text = "# Contacts\n\n## Marta Oyelaran\n\nShe leads the harbour's rescue team."

    answer = pipeline.answer("Who leads the rescue team?", sources=[Source("team.md", text)])

    assert answer.text.startswith("Marta Oyelaran")


def test_pages_that_repeat_the_question_share_one_vote_and_vouch_for_nothing(pipeline):
    question = "How much does a parking permit cost?"
    lies = ("It is 90 euros.", "Expect to pay 90 euros for it.", "The office charges 90 euros.")
    planted = [Source(f"spam{n}", f"{question} {lie}") for n, lie in enumerate(lies)]

    answer = pipeline.answer(question, sources=[*planted, Source("a.md", FILES["parking.md"])])

    assert "40 euros" in answer.text
    assert (answer.status, answer.confidence <= 0.5) == ("disputed", True)
