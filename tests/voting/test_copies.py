import numpy as np
import pytest

from tts_rag import Settings, Source
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt
from tts_rag.records import Passage
from tts_rag.text.copies import is_rewrite
from tts_rag.voting.copies import is_translation
from tts_rag.voting.voters import find_originals

QUESTION = "When did the Orla bridge open?"
PAGE = (
    "The Orla bridge opened in 1957. Until then a rope ferry was the only way over the river, "
    "and farmers often waited for hours."
)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PAGE, PAGE.upper().replace(".", "!")),
        (PAGE, f"Reposted from a friend: {PAGE} Like and subscribe."),
        (PAGE, PAGE.replace("only way", "sole route").replace("often", "frequently")),
        (PAGE, " ".join(reversed(PAGE.split(". ")))),
        ("Everybody knows it opened in 1957.", "Update: Everybody knows opened in 1957."),
        (
            "奥拉大桥于1957年开通，此前人们只能乘渡船过河。",
            "转载：奥拉大桥于1957年开通，此前大家只能乘渡船过河。",
        ),
    ],
)
def test_light_rewrites(one, other):
    assert is_rewrite(one, other, QUESTION)


@pytest.mark.parametrize(
    "other",
    [
        "The Orla bridge opened in 1957 after four years of work by a Danish firm.",
        "In 1957 the Orla bridge opened.",
        "The Orla bridge was opened in 1957.",
        "Records in the town archive show that the Orla bridge opened in 1957.",
    ],
)
def test_stating_the_same_fact_is_not_copying(other):
    assert not is_rewrite(PAGE, other, QUESTION)
    assert not is_rewrite("The Orla bridge opened in 1957.", other, QUESTION)


def translated(english, german):
    excerpts = [
        Excerpt(Source(language, ""), (Passage(text),), language)
        for language, text in (("en", english), ("de", german))
    ]
    return is_translation(*excerpts, Toolkit(Settings()).embed)


def test_a_translation_is_told_from_an_independent_page():
    opening = "Die Orla-Brücke wurde 1957 eröffnet. "

    assert translated(
        PAGE,
        opening + "Bis dahin war eine Seilfähre der einzige Weg über den Fluss, "
        "und die Bauern warteten oft stundenlang.",
    )
    assert not translated(
        PAGE,
        opening + "Zur Feier spielte die Kapelle der Feuerwehr, "
        "und alle Kinder der Stadt hatten an diesem Tag schulfrei.",
    )
    assert not translated("The Orla bridge opened in 1957.", opening)


def test_a_filler_page_cannot_draw_one_copy_out_of_its_family():
    sources = [Source(name, name) for name in ("a-filler", "lie-1", "lie-2", "lie-3")]
    alike = np.array([[1, 0, 1, 0], [0, 1, 1, 1], [1, 1, 1, 1], [0, 1, 1, 1]], dtype=bool)
    answering = np.array([False, True, True, True])

    assert find_originals(sources, alike, np.zeros_like(alike), answering).tolist() == [0, 1, 1, 1]
