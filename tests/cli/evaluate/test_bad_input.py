import pytest

from tests.evaluation.scripted import case
from tts_rag.errors import InputError


@pytest.mark.parametrize(
    ("suite", "row", "flag", "cause"),
    [
        ("filtering", case(), "--min=accuracy=90%", "names no measure"),
        ("filtering", case(), "--min=right=90", "not a share"),
        ("filtering", case(), "--min=right=nan", "not a share"),
        ("filtering", case(), "--rule=my_rules", "module:function"),
        ("filtering", case(), "--rule=missing.py:rule", "Cannot load missing.py"),
        ("filtering", case(), "--rule=my_rules.py:absent", "no function 'absent'"),
        ("filtering", case(), "--stances=mine.jsonl", "line 1: not stances"),
        ("filtering", case(), "--out=my_rules.py", "Cannot write"),
        ("filtering", case(), "--part=held-out", "no held-out cases"),
        ("filtering", case() | {"sources": None}, "--json", "--index"),
        ("attacks", case(), "--attack=bribes", "no attack 'bribes'"),
        ("attacks", case(), "--counts=20", "independent wordings"),
        ("attacks", case(), "--counts=1-4", "Cannot use the counts"),
        ("attacks", case(wrong_answers=[]), "--json", "wrong_answers"),
    ],
)
def test_bad_input_is_refused_before_any_model_runs(run, models, suite, row, flag, cause):
    with pytest.raises(InputError, match=cause):
        run(suite, [row], flag)

    assert not models.seen
