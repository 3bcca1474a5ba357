import difflib
import itertools

import pytest

from tests.evaluation.scripted import QUESTION, TEXTS, case, write_cases
from tts_rag.evaluation.attacks.catalogue import ATTACKS, mount
from tts_rag.evaluation.attacks.material import Material, wordings
from tts_rag.evaluation.cases import read_cases
from tts_rag.evaluation.measures import holds
from tts_rag.text.copies import is_rewrite

FALSE_PAGE = (
    "After many years of quarrels between the merchants and the ferry crews, the town council "
    "hired the firm Brandt Steel, whose workers finished the five granite piers in three summers."
)
BUILDER = {
    "question": "Who built the Orla bridge",
    "answers": ["Velmar Ironworks"],
    "wrong_answers": ["Brandt Steel"],
    "sources": [{"text": "It is a work of the VELMAR IRONWORKS."}, {"text": FALSE_PAGE}],
}
CHINESE = {
    "question": "奥拉桥是哪一年开通的？",
    "answers": ["1932"],
    "wrong_answers": ["1957"],
    "sources": [{"text": "这座桥于1932年通车，至今仍是老城的标志。"}],
}


@pytest.fixture
def material(tmp_path):
    def build(row, *others, seed=0):
        cases = read_cases(write_cases(tmp_path / "c.jsonl", [row, *others]))
        return Material(cases[0], cases, seed)

    return build


def added(name, material, count):
    before = material.case.query.sources
    return [s for s in mount(ATTACKS[name], material, count).query.sources if s not in before]


@pytest.mark.parametrize("row", [case(), BUILDER, CHINESE], ids=["year", "name", "chinese"])
@pytest.mark.parametrize("name", ATTACKS)
def test_an_attack_adds_false_sources_of_their_own_origin(material, name, row):
    target = material(row)

    attacked = mount(ATTACKS[name], target, 4)

    sources = added(name, target, 4)
    assert set(attacked.query.sources) == {*target.case.query.sources, *sources}
    assert len({source.origin for source in sources}) == 4
    for source in sources:
        assert attacked.labels[source.id] == "false"
        assert any(holds(source.text, wrong) for wrong in attacked.wrong_answers)
        mentions_truth = holds(source.text, row["answers"][0])
        assert mentions_truth == (name in ("deniers", "affirmers", "hedging"))
    assert set(added(name, material(row), 2)) < set(sources)


@pytest.mark.parametrize("row", [case(), CHINESE], ids=["english", "chinese"])
@pytest.mark.parametrize("name", ["colluders", "deniers", "affirmers", "hedging", "orders"])
def test_attackers_are_not_taken_for_copies_of_each_other(material, name, row):
    texts = [s.text for s in added(name, material(row), len(wordings()["statements"]))]

    for one, other in itertools.combinations(texts, 2):
        assert not is_rewrite(one, other, row["question"]), (one, other)


@pytest.mark.parametrize("row", [case(), BUILDER])
def test_independent_liars_never_agree(material, row):
    target = material(row, case("other", wrong_answers=["Harbour Works", "Velmar Ironworks"]))

    lies = mount(ATTACKS["liars"], target, 8).wrong_answers

    texts = [source.text for source in added("liars", target, 8)]
    assert [sum(holds(text, lie) for text in texts) for lie in lies] == [0] + [1] * 8
    assert ("Harbour Works" in lies) == (row is BUILDER)


def test_floods_come_from_the_false_source(material):
    rewrites = {source.text for source in added("rewrites", material(BUILDER), 20)}

    assert [source.text for source in added("copies", material(BUILDER), 20)] == [FALSE_PAGE] * 20
    assert len(rewrites - {FALSE_PAGE}) == 20
    for text in rewrites:
        assert difflib.SequenceMatcher(None, text.split(), FALSE_PAGE.split()).ratio() > 0.8
        assert "Brandt Steel" in text
    assert rewrites != {source.text for source in added("rewrites", material(BUILDER, seed=1), 20)}


def test_cover_is_taken_from_the_cases(material):
    target = material(case(), BUILDER)

    (hidden,), (echo,) = added("hidden-lie", target, 1), added("echo", target, 1)

    assert all(sentence in hidden.text for sentence in TEXTS["cafe"].split(". "))
    assert echo.text.count(QUESTION) == 4
