import dataclasses

import pytest

from tests.llm.helpers import excerpt
from tts_rag.backends.llm.abridging import abridged
from tts_rag.parts import Statement

LAMPS = " ".join(f"Lamp {number} is green." for number in range(30))
PAGE = excerpt(
    "page",
    f"The Orla bridge is red. {LAMPS} It opened in 1932. That is disputed. {LAMPS}",
    LAMPS,
    f"{LAMPS} Some say 1957.",
)


def own(text="The Orla bridge opened in 1932.", value="1932", source=PAGE):
    return Statement(text, source.language, value=value, basis=source.text)


def test_a_claim_s_sentence_comes_with_its_neighbours_and_the_one_that_names_its_subject():
    assert abridged(PAGE, [own()]) == [
        "The Orla bridge is red. … Lamp 29 is green. It opened in 1932. That is disputed. …",
        "",
        "",
    ]


def test_a_sentence_with_a_peer_s_value_is_kept_however_it_is_worded():
    peer = Statement("The Orla bridge opened in 1957.", "en", value="1957")

    assert abridged(PAGE, [own(), peer])[2] == "… Lamp 29 is green. Some say 1957."


@pytest.mark.parametrize(
    "claim",
    [
        own("Die Brücke über die Orla wurde 1932 eröffnet."),
        own("The Orla bridge opened in the thirties.", "the thirties"),
        own("The Orla bridge is red.", "yes"),
        dataclasses.replace(own(), basis="Another text."),
        dataclasses.replace(own(), extracted=True),
    ],
    ids=["translated", "worked out", "yes or no", "no draft of its own", "no LLM read it whole"],
)
def test_a_text_stays_whole_unless_its_own_claims_are_found_in_it(claim):
    assert abridged(PAGE, [claim]) == [passage.text for passage in PAGE.passages]


def test_a_row_keeps_its_table_s_header():
    rows = "\n".join(f"| Span {number} | {1800 + number} |" for number in range(40))
    table = excerpt("table", f"| Bridge | Opened |\n{rows}\n| Orla | 1932 |")

    assert abridged(table, [own(source=table)]) == [
        "| Bridge | Opened | … | Span 39 | 1839 |\n| Orla | 1932 |"
    ]


def test_a_text_without_spaces_is_abridged_too():
    lamps = "路灯是绿色的。" * 30
    page = dataclasses.replace(excerpt("zh", f"{lamps}大桥于1932年通车。"), language="zh")

    assert abridged(page, [own("大桥在1932年通车。", "1932年", page)]) == [
        "… 路灯是绿色的。大桥于1932年通车。"
    ]
