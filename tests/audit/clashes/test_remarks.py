import numpy as np

from tts_rag.audit.clashes import neighbours, remarks_of
from tts_rag.audit.clashes.gists import gists_of
from tts_rag.records import Passage, Source


def remarks(text):
    return remarks_of(Source("a", ""), [Passage(text, "page 2", ("Fees",))], "en")


def test_sentences_items_rows_and_chat_lines_are_statements():
    found = remarks(
        "## 4. Fees\n\nIt is cheap. Bring these:\n- a ticket\n- a coat\n\n"
        "City: St. Ives; Note: Pay first. Then board.\n\n"
        "[09:30] Ann: what does it cost?\n[09:31] Bo: 4 euros\n[09:32] Ann: thanks"
    )

    assert [(remark.quote.text, remark.lead_in) for remark in found] == [
        ("It is cheap.", ""),
        ("Bring these:", "It is cheap."),
        ("- a ticket", "Bring these:"),
        ("- a coat", "Bring these:"),
        ("City: St. Ives; Note: Pay first. Then board.", ""),
        ("[09:31] Bo: 4 euros", "[09:30] Ann: what does it cost?"),
        ("[09:32] Ann: thanks", ""),
    ]


def test_each_value_of_a_row_is_read_with_the_row_s_key():
    row = remarks("| Plan | Price | Storage |\n|---|---|---|\n| Team | $18 | 100 GB |")[-1]

    assert [gist.text for gist in gists_of(0, row)] == [
        "Plan: Team; Price: $18",
        "Plan: Team; Storage: 100 GB",
    ]


def test_pairs_grow_linearly_and_twins_are_found_in_a_large_corpus():
    size = 2 * neighbours.EXACT_UP_TO
    vectors = np.random.default_rng(0).normal(size=(size, 16)).astype(np.float32)
    vectors[1::2] = vectors[::2]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    pairs = neighbours.near_pairs(vectors, np.arange(size), floor=-1)

    assert len(pairs) <= size * neighbours.NEIGHBOURS
    assert sum((row, row + 1) in pairs for row in range(0, size, 2)) >= 0.99 * size / 2


def test_only_rare_words_make_neighbours_and_never_within_a_source():
    terms = [["kettle", "warranty"]] * 3 + [["the", "company"]] * 100

    pairs = neighbours.worded_alike(terms, np.array([0, 0, *range(1, 102)]))

    assert pairs == {(0, 2), (1, 2)}
