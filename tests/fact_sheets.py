"""Sources written as fact sheets, with a drafter and judge that read them without a model.

"year=1932 length=300" states two facts. "year!1932" denies one and offers nothing in its place.
Any other word is filler.
"""

import hashlib

from tts_rag import LLMError, Source
from tts_rag.backends.stances import StanceRelater
from tts_rag.journal import Journal
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Passage, Stance
from tts_rag.scoring.rules import default_rule
from tts_rag.voting.gathering import Gatherer
from tts_rag.voting.outcome import Outcome
from tts_rag.voting.verdicts import verdicts_of

QUESTION = Question("What is known of the bridge?", "en")
OPPOSITE = {
    Stance.SUPPORT: Stance.CONTRADICT,
    Stance.CONTRADICT: Stance.SUPPORT,
    Stance.ABSTAIN: Stance.ABSTAIN,
}


def sheet(id, facts, **details):
    """A source with filler of its own, so that it is nobody's copy."""
    digest = hashlib.sha512(id.encode()).hexdigest()
    filler = " ".join(f"w{digest[start : start + 6]}" for start in range(0, 120, 6))
    return Source(id, f"{facts} {filler}", **details)


def sheets(**facts):
    return [sheet(id, text) for id, text in facts.items()]


def facts_in(excerpt):
    return [word for word in excerpt.text.split() if "=" in word]


class SheetDrafter:
    def draft(self, question, groups, journal):
        return [
            [Statement(fact, "en", value=fact.split("=")[1]) for e in group for fact in facts_in(e)]
            for group in groups
        ]


class SheetJudge:
    def __init__(self, failing=()):
        self.failing = failing

    def judge(self, question, excerpts, claims, journal):
        return [
            LLMError("The reply was unreadable.")
            if excerpt.source.id in self.failing
            else [self.stance(excerpt, claim) for claim in claims]
            for excerpt in excerpts
        ]

    def stance(self, excerpt, claim):
        if claim.negates:
            return OPPOSITE[self.stance(excerpt, claim.negates)]
        if claim.text in facts_in(excerpt):
            return Stance.SUPPORT
        slot = claim.text.split("=")[0]
        rival = any(fact.startswith(f"{slot}=") for fact in facts_in(excerpt))
        denial = claim.text.replace("=", "!") in excerpt.text.split()
        return Stance.CONTRADICT if rival or denial else Stance.ABSTAIN


def gather(sources, leave_one_out=False, judge=None, journal=None):
    parts = SheetDrafter(), judge or SheetJudge(), StanceRelater(None), None
    gatherer = Gatherer(*parts, leave_one_out=leave_one_out)
    excerpts = [Excerpt(source, (Passage(source.text),), "en") for source in sources]
    return gatherer.gather(QUESTION, excerpts, journal or Journal())


class Result:
    def __init__(self, sources, rule=default_rule, prefer_newest=False, **options):
        self.outcome = outcome = Outcome.under(rule, gather(sources, **options), prefer_newest)
        self.status = outcome.status
        self.verdicts = {verdict.source_id: verdict for verdict in verdicts_of(outcome)}
        self.kept = {id for id, verdict in self.verdicts.items() if verdict.kept}
        standing = outcome.answers(outcome.final.standing)
        self.standing = {outcome.evidence.claims[claim].text for claim in standing}
