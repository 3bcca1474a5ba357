import dataclasses
import json

import pytest

from tests.fake_llm import Completion, FakeLLM, careful, refusal
from tests.llm.helpers import QUESTION, excerpt
from tts_rag.backends.llm.judging import LLMJudge
from tts_rag.backends.llm.prompting import Prompter
from tts_rag.errors import LLMError
from tts_rag.filing.scope import Scope, Tag
from tts_rag.journal import Journal
from tts_rag.llm import connect
from tts_rag.parts import Form, Match, Statement
from tts_rag.records import Citation, Passage, Status
from tts_rag.settings import Settings
from tts_rag.writing.brief import UNANSWERED, Brief, Finding, Witness
from tts_rag.writing.generated import GeneratedWriter
from tts_rag.writing.markers import read_sentences
from tts_rag.writing.quoted import QuotingWriter

OLD = excerpt("old", "Boil the leeks.", "The bridge opened in 1932.", date="2019-03")
ALSO = excerpt("also", "The span opened in 1932, they say.")
NEW = excerpt("new", "The bridge opened in 1957.", date="2024-05-06")


def claim(year, value=True):
    return Statement(f"The Orla bridge opened in {year}.", "en", value=str(year) if value else None)


def finding(year, *excerpts, disputed=False):
    return Finding(tuple(Witness(one, claim(year)) for one in excerpts), disputed)


AGREED = Brief(QUESTION, (OLD, ALSO), Status.CORROBORATED, (finding(1932, OLD, ALSO),))
PLAIN = Brief(QUESTION, (OLD, ALSO), None)
SIDES = (finding(1932, OLD, disputed=True), finding(1957, NEW, disputed=True))
DISPUTED = Brief(QUESTION, (OLD, NEW), Status.DISPUTED, SIDES)


def write(brief, reply, by_judge=False, **scripts):
    journal = Journal()
    with FakeLLM(write=reply, **scripts) as server:
        prompter = Prompter(connect(server.url, Settings()), Settings())
        writer = GeneratedWriter(prompter, LLMJudge(prompter) if by_judge else None)
        return writer.write(brief, journal), " ".join(journal.warnings), server


def quoted(brief):
    return QuotingWriter().write(brief, Journal())


def test_markers_are_renumbered_and_lead_to_the_passages_that_were_checked():
    written, warnings, server = write(AGREED, "The bridge opened in 1932 [3][2].")

    assert written.text == "The bridge opened in 1932 [1][2]."
    assert written.citations == (
        Citation(1, "also", "The span opened in 1932, they say.", "line 1"),
        Citation(2, "old", "The bridge opened in 1932.", "line 2", date="2019-03"),
    )
    assert warnings == ""
    assert [len(call.passages) for call in server.calls_to("check")] == [2]  # only what was cited


@pytest.mark.parametrize("by_judge", [False, True])
@pytest.mark.parametrize("markers", ["", " [9]", " [0][1, 2]", "【2】", " [Source 2]"])
def test_a_missing_unknown_or_unsupported_marker_gives_way_to_a_checked_one(markers, by_judge):
    written, _, _ = write(AGREED, f"The bridge opened in 1932{markers}.", by_judge)

    assert written.text == "The bridge opened in 1932 [1]."
    assert [citation.quote for citation in written.citations] == ["The bridge opened in 1932."]


def test_a_quote_is_the_part_of_its_passage_that_the_answer_draws_on():
    page = excerpt("page", "A flood came in 1932. The bridge\nopened in 1932. It is red.")

    written, _, _ = write(Brief(QUESTION, (page,), None), "The bridge opened in 1932 [1].")
    assert written.citations[0].quote == "The bridge\nopened in 1932."


@pytest.mark.parametrize("heading", ["", "Sources:\n"])
def test_a_list_of_sources_below_the_answer_is_dropped(heading):
    reply = f"The bridge opened in 1932 [2].\n\n{heading}[3] The span opened in 1932, they"
    written, warnings, _ = write(AGREED, Completion(reply, "length"))

    assert (written.text, warnings) == ("The bridge opened in 1932 [1].", "")


def test_an_unsupported_sentence_is_removed_and_reported():
    written, warnings, _ = write(AGREED, "It is haunted. [2] The bridge opened in 1932. [2]")

    assert written.text == "The bridge opened in 1932 [1]."
    assert "It is haunted." in warnings


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("One [1]. Two. [2][3] Three [4]", [[(1,)], [(2, 3)], [(4,)]]),
        ("Yes. It is red [1]. It is old. It is long.", [[(1,)], [()], [()]]),
        ("It is red [1-2], and long [3], [4].", [[(1, 2), (3, 4)]]),
        ("It is [1] red.", [[(1,)]]),
        ("1. It is red [1]\n2. It is long [2]", [[(1,)], [(2,)]]),
        ("桥很长。[1]它建于1990年[2]。", [[(1,)], [(2,)]]),
        ("[1][2].", []),
    ],
)
def test_markers_belong_to_the_words_before_them(answer, expected):
    sentences = read_sentences(answer, "en")
    assert [[part.cited for part in sentence.parts] for sentence in sentences] == expected


@pytest.mark.parametrize(
    "reply",
    ["The bridge opened in 1890 [2].", "NO ANSWER", None, Completion("It opened in 19", "length")],
)
def test_without_a_checked_sentence_the_findings_are_quoted(reply):
    written, warnings, _ = write(AGREED, reply)

    assert written == quoted(AGREED)
    assert "quoted instead" in warnings


def test_a_cut_off_answer_is_never_passed_off_as_whole():
    reply = Completion("The bridge opened in 1932 [2]. It opened in 1932 and", "length")
    written, warnings, _ = write(AGREED, reply)

    assert written.text == "The bridge opened in 1932 [1]."
    assert "cut off" in warnings


def test_a_rejected_claim_stays_out_though_a_kept_source_holds_it():
    both = excerpt("both", "The bridge opened in 1932. Some say it opened in 1957.")
    lost = dataclasses.replace(claim(1957), quote=Passage("Some say it opened in 1957."))
    brief = Brief(QUESTION, (both,), Status.CORROBORATED, (finding(1932, both),), (lost,))

    written, warnings, server = write(brief, "It opened in 1932 [1]. It opened in 1957 [1].")

    [call] = server.calls_to("write")
    assert written.text == "It opened in 1932 [1]." and "1957" in warnings
    assert call.passages == {1: "The bridge opened in 1932. …"}
    assert "leave them out:\n<claims>\n1957\n</claims>" in call.prompt


@pytest.mark.parametrize("date", ["", " (2019-03)", " (2024-05-06)"])
def test_each_side_of_a_dispute_carries_the_date_of_its_own_source(date):
    written, _, _ = write(DISPUTED, f"It opened in 1932{date} [2], or it opened in 1957 [3].")

    assert written.text == (
        "It opened in 1932 (2019-03) [1], or it opened in 1957 (2024-05-06) [2]."
    )


def test_a_dispute_with_a_side_missing_is_quoted():
    written, warnings, _ = write(DISPUTED, "The bridge opened in 1957 [3].")

    assert written == quoted(DISPUTED)
    assert "leaves out a side" in warnings


def test_a_dispute_is_called_one_by_the_llm_or_else_for_it():
    sides = "It opened in 1932 [2]. It opened in 1957 [3]."
    by_itself, _, server = write(DISPUTED, f"The sources disagree. {sides}")
    by_judge, _, _ = write(DISPUTED, sides, by_judge=True)

    assert "[1][2] against [3]. Say that the sources disagree" in server.calls[0].prompt
    assert by_itself.text.split() == by_judge.text.split()
    assert by_judge.text.startswith("The sources disagree.")


def test_a_remark_needs_no_citation_and_a_list_keeps_its_lines():
    reply = "1. It opened in 1932 [2].\n2. It opened in 1932 <again> [3].\n\nNone tells why."
    found = [{"holds": True, "passages": own} for own in ([2], [3], [])]
    written, _, _ = write(AGREED, reply, check=json.dumps(dict(enumerate(found, 1))))

    assert written.text == reply.replace("[2]", "[1]").replace("[3]", "[2]")


@pytest.mark.parametrize(
    ("status", "declines"), [("uncorroborated", True), ("corroborated", False)]
)
def test_the_writer_may_decline_only_what_one_source_says(status, declines):
    written, _, _ = write(dataclasses.replace(AGREED, status=status), "NO ANSWER")
    assert (written == UNANSWERED) == declines


@pytest.mark.parametrize("reply", ["NO ANSWER", "The capital is Lima [1]."])
def test_plain_rag_without_support_is_unanswered(reply):
    assert write(PLAIN, reply)[0] == UNANSWERED


def test_a_failed_check_never_passes_for_support_or_for_no_answer():
    written, warnings, _ = write(AGREED, "It opened in 1932 [2].", check="gibberish")
    assert written == quoted(AGREED)
    assert "could not be checked" in warnings

    with pytest.raises(LLMError, match="unreadable"):
        write(PLAIN, careful, check="gibberish")


def test_of_many_witnesses_the_writer_reads_the_three_most_trusted():
    many = [excerpt(f"s{n}", f"Page {n}: it opened in 1932.", trust=1 + (n == 5)) for n in range(6)]
    brief = Brief(QUESTION, tuple(many), Status.CORROBORATED, (finding(1932, *many),))

    written, _, _ = write(brief, careful)
    assert [citation.source_id for citation in written.citations] == ["s5", "s0", "s1"]


def test_a_citation_names_its_source_s_title():
    page = excerpt("page", "The bridge opened in 1932.", title="Town records")

    assert write(Brief(QUESTION, (page,), None), careful)[0].citations[0].title == "Town records"


def point(matter, source, year, product=None, disputed=False):
    scope = Scope.of([Tag("product", product.lower(), product)] if product else [])
    [quote] = [passage for passage in source.passages if str(year) in passage.text]
    said = Statement(quote.text, "en", quote=quote, scope=scope, extracted=True)
    return Finding((Witness(source, said),), disputed, matter)


YEARS = (1901, 1902, 1903, 1904)
GATES = excerpt("gates", *(f"Gate {n} opened in {year}." for n, year in enumerate(YEARS)))


def extract(form, *findings):
    question = dataclasses.replace(QUESTION, form=form)
    return Brief(question, (GATES,), Status.UNCORROBORATED, findings)


def test_a_summary_is_written_from_the_findings_alone():
    brief = extract(Form.SUMMARY, *(point(n, GATES, year) for n, year in enumerate(YEARS[:3])))
    written, warnings, server = write(brief, "One opened in 1901 [1]. Another opened in 1903 [3].")

    assert (written.text, warnings) == ("One opened in 1901 [1]. Another opened in 1903 [2].", "")
    assert "1904" not in server.calls_to("write")[0].prompt


@pytest.mark.parametrize(
    ("products", "reply", "added"),
    [
        ([None] * 4, "It opened in 1901 [1].", YEARS[1:]),
        (["Ash", "Ash", "Ash", "Elm"], "It opened in 1901 [1]. It opened in 1902 [2].", [1904]),
    ],
    ids=["under half of the points", "a side of a comparison"],
)
def test_what_a_summary_owes_is_quoted_after_it(products, reply, added):
    points = (point(n, GATES, YEARS[n], product) for n, product in enumerate(products))
    written, warnings, _ = write(extract(Form.COMPARISON, *points), reply)

    first, *quoted_lines = written.text.splitlines()
    quotes = {f"[{citation.marker}]": citation.quote for citation in written.citations}
    assert first == reply and "quoted after it" in warnings
    for line, year in zip(quoted_lines, added, strict=True):
        assert str(year) in line and str(year) in quotes[line[-3:]]
        assert (products[-1] or "") in line


def test_steps_stay_verbatim():
    steps = dataclasses.replace(GATES, matches=(Match(),) * len(YEARS))
    brief = extract(Form.STEPS, point(0, steps, 1901))
    written, _, server = write(brief, careful)

    assert (written, server.calls) == (quoted(brief), [])


def test_an_answer_that_depends_on_the_case_must_give_every_case():
    brief = extract(Form.VALUE, point(0, GATES, 1901, "Ash"), point(1, GATES, 1902, "Elm"))
    written, warnings, _ = write(brief, "Gate 0 opened in 1901 [1].")

    assert written == quoted(brief) and "one of the cases" in warnings


def test_the_writer_sees_a_passage_whole_with_its_path_date_and_headings():
    passage = Passage("It is red. " * 60 + "It opened in 1932.", headings=("Bridges", "Orla"))
    page = excerpt("wiki/town.md", title="Town", date="2024-05")
    page = dataclasses.replace(page, passages=(passage,))
    brief = Brief(QUESTION, (page,), Status.CORROBORATED, (finding(1932, page),))

    [call] = write(brief, careful)[2].calls_to("write")
    assert call.sources == [f"wiki/town.md | Town | 2024-05\n[1] # Bridges › Orla\n{passage.text}"]


def test_a_refused_call_fails_the_answer():
    with pytest.raises(LLMError, match="HTTP 500"):
        write(AGREED, refusal("boom", 500))
