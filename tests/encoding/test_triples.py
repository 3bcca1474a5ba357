import pytest

from tests.encoding.tiny import write_triples
from tts_rag.encoding.triples import Triple, batches, read_triples, split_by_passage
from tts_rag.errors import InputError

ROWS = [Triple(f"q{n}", f"p{n}", f"p{n}-{x}", f"q{n}-{x}") for n in range(40) for x in "abc"]


def test_bad_rows_are_all_named_by_line(tmp_path):
    path = write_triples(tmp_path / "t.jsonl", 20)
    with path.open("a") as file:
        file.write('\n{"query_en": "q", "passage_en": "p"}')
        file.write('\n{"query_en": " ", "passage_en": "p", "passage_target": "t"}\n{')
    with pytest.raises(InputError) as raised:
        read_triples(path)
    for expected in ("line 21: passage_target", "line 22: query_en", "line 23: not JSON"):
        assert expected in str(raised.value)


def test_too_few_rows(tmp_path):
    with pytest.raises(InputError, match="too few rows: 3"):
        read_triples(write_triples(tmp_path / "t.jsonl", 3))


def test_validation_shares_no_passage_with_training():
    linked = [Triple(f"r{n}", f"other{n}", f"p{n}-a", f"r{n}") for n in range(40)]
    training, held_out = split_by_passage(ROWS + linked, 0.25, seed=1)
    assert (len(training), len(held_out)) == (120, 40)
    passages = [{text for row in rows for text in row[1:3]} for rows in (training, held_out)]
    assert passages[0].isdisjoint(passages[1])


def test_no_batch_holds_a_passage_twice():
    plan = batches(ROWS, 30, "seed")
    assert sorted(number for batch in plan for number in batch) == list(range(len(ROWS)))
    assert all(len({ROWS[n].passage_en for n in batch}) == len(batch) <= 30 for batch in plan)
