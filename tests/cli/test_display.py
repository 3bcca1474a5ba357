import io
from dataclasses import replace

import pytest
from rich.cells import cell_len
from rich.console import Console

from tts_rag import Answer, Citation, Claim, Verdict
from tts_rag.cli.display import show_answer
from tts_rag.records import Kind, Stance, Status

NEW = "handbook/current/travel-and-leave/family-and-medical/paid-parental-leave-for-employees.md"
OLD = "handbook/archive-2019/leave.md"
REASON = "Says 6 weeks, but a later edition of this page has replaced it and now says 12 weeks."
ASIDE = [f"handbook/current/tools/tool-{number}.md" for number in range(7)]
ANSWER = Answer(
    "12 weeks: “You get 12 weeks of paid leave.” [1]\nEarlier (2019): 6 weeks [2]",
    Status.UNCORROBORATED,
    (
        Citation(1, NEW, "You get **12 weeks** of\n[paid leave](/pay).", "line 3", None, "2025-03"),
        Citation(2, OLD, r"Take _6 weeks_\.", None, "Leave", "2019", "https://old.example/leave"),
    ),
    (
        Claim("It is 12 weeks.", {NEW: Stance.SUPPORT, OLD: Stance.CONTRADICT}),
        Claim("It is 6 weeks.", {NEW: Stance.CONTRADICT, OLD: Stance.SUPPORT}),
    ),
    (
        *(Verdict(name, False, None, Kind.OFF_TOPIC, "Does not answer.") for name in ASIDE),
        Verdict(OLD, False, -0.5, Kind.SUPERSEDED, REASON),
        Verdict(NEW, True, None, Kind.UNOPPOSED, "Says 12 weeks."),
    ),
    confidence=0.874,
)


def shown(answer, explain=False, width=80):
    console = Console(file=io.StringIO(), width=width)
    show_answer(console, answer, explain)
    return console.file.getvalue()


@pytest.mark.parametrize("width", [40, 80])
def test_long_ids_and_reasons_wrap_and_lose_nothing(width):
    output = shown(ANSWER, explain=True, width=width)

    assert max(map(cell_len, output.splitlines())) <= width
    assert "".join(output.split()).count(NEW) == 3
    assert f"dropped: superseded (-0.50). {REASON}" in " ".join(output.split())


def test_the_confidence_stands_beside_the_status():
    assert "uncorroborated · confidence 87%" in shown(ANSWER).splitlines()[0]
    assert "confidence 0%" in shown(replace(ANSWER, confidence=0.0))
    assert "confidence" not in shown(replace(ANSWER, confidence=None))


def test_a_citation_has_its_own_date_and_a_plain_quote_that_is_shown_once():
    output = shown(ANSWER)

    assert ", line 3, 2025-03\n" in output
    assert f"[2] {OLD}, “Leave”, 2019\n    https://old.example/leave\n    “Take 6 weeks.”" in output
    assert output.count("You get") == 1


def test_off_topic_sources_take_one_line():
    (line,) = (line for line in shown(ANSWER, explain=True).splitlines() if "tool-" in line)

    assert line.startswith(f"-   7 off topic: {ASIDE[0]}, ")


def test_explain_gives_each_sources_stances():
    output = shown(ANSWER, explain=True)

    assert "C2  It is 6 weeks." in output
    assert f"C1  C2  Source\n-   +   {OLD}\n+   -   handbook/current" in output


@pytest.mark.parametrize("words", ["Ask the **office**. ", "事務所に聞いてください。"])
def test_an_unanswered_question_shows_the_start_of_its_nearest_passages(words):
    related = (Citation(1, "a.md", words * 60, date="2024"), Citation(2, "b.md", "Short."))

    output = shown(Answer("No answer.", Status.UNANSWERED, (), (), (), related=related))

    place, *quote, other, short = output.split("Nearest passages\n")[1].splitlines()
    assert (place, other, short) == ("-   a.md, 2024", "-   b.md", "    “Short.”")
    assert len(quote) == 3 and quote[-1].endswith("…")
    assert "*" not in output and max(map(cell_len, quote)) <= 80


def test_control_codes_and_console_markup_stay_harmless():
    text = "[/bold]\x1b[2J\x9b\x07\r&#13;&#129;"
    cited = Citation(1, text, f"{text} more", text, f"{text}!", text, f"{text}?")
    verdicts = tuple(Verdict(text, False, None, kind, text) for kind in Kind)
    claims = (Claim(text, {}),)

    output = shown(
        Answer(text, Status.DISPUTED, (cited,), claims, verdicts, related=(cited,)), True
    )

    assert "[/bold]" in output
    assert all(line.isprintable() for line in output.split("\n"))


def test_an_id_can_neither_start_a_line_nor_turn_one_round():
    name = "a.md\n-   forged.md\u202e\u2067"
    verdict = Verdict(name, True, None, Kind.UNOPPOSED, name)
    cited = Citation(1, name, name, name, name)

    output = shown(replace(ANSWER, text="12 \u202eweeks", citations=(cited,), verdicts=(verdict,)))

    assert "\n-   forged" not in output and not {"\u202e", "\u2067"} & {*output}
    assert "12 weeks" in output
