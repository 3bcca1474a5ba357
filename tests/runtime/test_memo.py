import pytest

from tts_rag.runtime.memo import Memo


def recording(size):
    batches = []

    def compute(keys):
        batches.append(list(keys))
        return [key.upper() for key in keys]

    return Memo(compute, size), batches


def test_only_what_is_missing_is_computed_once_and_together():
    memo, batches = recording(10)
    assert memo(["a", "b", "a"]) == ["A", "B", "A"]
    assert memo(["c", "b", "d"]) == ["C", "B", "D"]
    assert memo(["d"]) == ["D"] and memo([]) == []
    assert batches == [["a", "b"], ["c", "d"]]


def test_what_was_used_last_stays():
    memo, batches = recording(2)
    for key in "abacab":
        memo([key])
    assert batches == [["a"], ["b"], ["c"], ["b"]]
    assert memo(list("vwxyz")) == list("VWXYZ")  # a batch may be larger than the cache


def test_a_failure_is_not_remembered():
    outcomes = iter([[], ["A"]])
    memo = Memo(lambda keys: next(outcomes), 2)
    with pytest.raises(ValueError):
        memo(["a"])
    assert memo(["a"]) == ["A"]
