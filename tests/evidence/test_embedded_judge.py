import pytest
from tts_rag.evidence.embedded.judge import ReadingJudge

from tts_rag import Settings, Source
from tts_rag.journal import Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Passage
from tts_rag.scoring.table import Role
from tts_rag.voting.schedules import decoy_of

SAID = "The Orla bridge is made of steel."
FACT = Statement(SAID, "en", Role.CONTEXT, quote=Passage(SAID))


@pytest.mark.parametrize(
    ("text", "stances", "checks"),
    [
        ("The Orla bridge was built from steel.", ["support", "contradict"], 2),
        ("The Orla bridge is not made of steel.", ["contradict", "support"], 2),
        ("The Orla bridge is popular with cyclists.", ["abstain", "abstain"], 1),
    ],
)
def test_a_decoy_is_only_put_to_a_sentence_that_speaks_on_its_fact(text, stances, checks):
    pairs = set()

    class Counting(Toolkit):
        def infer_many(self, batch):
            pairs.update(batch)
            return super().infer_many(batch)

    excerpt = Excerpt(Source("a", ""), (Passage(text),), "en")
    [row] = ReadingJudge(Counting(Settings())).judge(
        Question("When did the bridge open?", "en"), [excerpt], [FACT, decoy_of(FACT)], Journal()
    )
    assert (row, len(pairs)) == (stances, checks)
