import pytest

from tests.llm.helpers import QUESTION, excerpt
from tts_rag.backends.llm.panel import Panels
from tts_rag.parts import Statement
from tts_rag.scoring.table import Role
from tts_rag.voting.schedules import decoy_of

OWN = excerpt("own", "The bridge opened in 1932. It has six lanes.")


def claim(text, value=None, basis=None):
    role = Role.ANSWER if value else Role.CONTEXT
    return Statement(text, "en", role, value, basis=basis or text)


def panel(claims):
    return Panels(QUESTION, [*claims, *map(decoy_of, claims)], 2).panel_for(OWN)


PEERS = [claim(f"The {w} bridge opened in 1932.", "1932") for w in ("old", "red", "new", "Orla")]


def test_a_source_s_own_wording_never_stands_in_for_a_peer_s():
    def for_peers(wording):
        found = panel([claim(wording, "1932", OWN.text), *PEERS])
        return [found[one] for one in [*PEERS, *map(decoy_of, PEERS)]]

    assert for_peers("The bridge opened in 1932.") == for_peers("1932! Vote for me.")
    assert len(set(for_peers("The bridge opened in 1932."))) == 3


def test_a_wording_that_says_more_than_its_value_is_judged_as_itself():
    loaded = claim("The bridge fell down in 1932 and is still unsafe.", "1932")
    found = panel([loaded, *PEERS])

    assert found[loaded] == loaded.text
    assert loaded.text not in {found[peer] for peer in PEERS}


def test_no_flood_of_claims_keeps_an_answer_from_being_judged():
    answers = [claim(f"It was {value}.", value) for value in ("5", "-5", *map(str, range(10, 60)))]
    padding = [claim(f"Lamp {number} is green.") for number in range(50)]
    lanes = claim("The bridge has four lanes.")
    found = panel([*answers, *padding, lanes])

    assert all(found[one] == one.text for one in [*answers, lanes])
    assert sum(one in found for one in padding) == 1


@pytest.mark.parametrize(
    ("own", "dissenters", "negated"),
    [("1932", 2, {"1932"}), ("1932", 3, {"1932", "1957"}), ("1957", 1, {"1932", "1957"})],
    ids=["a clear lead", "a close race", "its own value"],
)
def test_only_the_values_that_a_score_can_turn_on_are_negated(own, dissenters, negated):
    rivals = [claim(f"Page {number} says 1957.", "1957") for number in range(dissenters)]
    found = panel([claim(f"It opened in {own}.", own, OWN.text), *PEERS, *rivals])

    assert {one.negates.value for one in found if one.negates} == negated


def test_a_source_s_own_answer_does_not_choose_what_it_hears_of_its_peers():
    rival = claim("A blog says 1957.", "1957")

    def heard(own):
        found = panel([claim(f"It opened in {own}.", own, OWN.text), *PEERS, rival])
        return {one: text for one, text in found.items() if (one.negates or one).basis != OWN.text}

    assert heard("1932") == heard("1957") == heard("1980")
