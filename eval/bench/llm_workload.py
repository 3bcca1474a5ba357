"""A question with generated sources, a scripted model that reads them without fault, and the
paper's schedule of calls. Small real models cannot judge, so their calls are not typical."""

import json
import random
import re

from tts_rag import Reply, Settings, Source
from tts_rag.backends.llm.drafter import PromptedDrafter
from tts_rag.backends.llm.judge import PromptedJudge
from tts_rag.backends.llm.splitting import LLMSplitter
from tts_rag.journal import Journal
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Passage

QUESTION = "When did the Orla bridge open?"
# How each fact is worded, its true value and the false sources' value. The first is the answer.
FACTS = {
    "opened in {}": (1932, 1957),
    "is {} metres long": (503, 410),
    "has {} lanes": (6, 4),
    "cost {} pounds": (62000, 91000),
    "stands on {} piers": (8, 11),
    "took {} years to build": (3, 9),
}
_SUBJECTS = [
    f"{article} {kind}Orla {noun}"
    for article in ("The", "The town's", "The region's")
    for kind in ("", "steel ", "old ", "famous ", "red ", "great ")
    for noun in ("bridge", "road bridge", "river bridge", "crossing")
]
_FILLER = [
    "Visitors|Historians|Cyclists|Pupils|Painters|Anglers|Traders|Farmers|Boatmen",
    "often|rarely|still|now|gladly|also|seldom|all",
    "pass|film|paint|skip|like|sketch|visit|use|praise",
    "the old|the new|the narrow|the busy|the far|the wet|the shaded|the lower",
    "market,|path,|barn,|chapel,|dock,|yard,|inn,|mill,|quay,|square,",
    "in May.|after dark.|on Sundays.|at low tide.|by noon.|at the fair.|in winter.",
]


def sources(count, facts, fits, scattered=False):
    """Two in seven are false, and each words its facts in its own way.

    A source states the answer and `facts - 1` others, and grows for as long as it `fits`.
    Its facts come first, or `scattered` among the other sentences.
    """
    chance = random.Random(0)
    made = []
    for number in range(count):
        answer, *others = FACTS
        stated = [answer, *chance.sample(others, facts - 1)]
        false = number % 7 in (1, 4)
        text = " ".join(
            f"{chance.choice(_SUBJECTS)} {fact.format(FACTS[fact][false])}." for fact in stated
        )
        while fits(longer := " ".join([text, *(chance.choice(p.split("|")) for p in _FILLER)])):
            text = longer
        if scattered:
            sentences = re.split(r"(?<=\.) ", text)
            text = " ".join(random.Random(number).sample(sentences, len(sentences)))
        made.append(Source(f"source-{number:02}", text))
    return made


class Scripted:
    """It copies a source's wording into its claims, and writes the answer in words of its own,
    citing every source that it was given: the dearest case for the filter."""

    def __init__(self, claims_per_draft=4):
        self._most = claims_per_draft

    def complete(self, requests):
        return [Reply(self.reply(request.messages[-1].content)) for request in requests]

    def reply(self, prompt):
        quoted = re.findall(r"<source>\n(.*?)\n</source>", prompt, re.S)
        said = _facts(" ".join(quoted) or prompt.partition("\nText: ")[2])
        if "Judge each claim" in prompt:
            listed = prompt.partition("<claims>\n")[2].partition("\n</claims>")[0].splitlines()
            return json.dumps({n: _stance(said, line) for n, line in enumerate(listed, 1)})
        if "like [1]" in prompt:
            markers = "".join(f"[{n}]" for n, text in enumerate(quoted, 1) if "1932" in text)
            return f"The bridge over the Orla opened in 1932 {markers}."
        drafted = list(said.items())[: self._most]
        if "NO ANSWER" in prompt:
            return " ".join(sentence for _, sentence in drafted)
        rows = [{"claim": s, "value": None if fact else value} for (fact, value), s in drafted]
        return json.dumps({"claims": rows})


def _facts(text):
    """{(fact's number, value): its first sentence}, answers first."""
    found = {}
    for number, fact in enumerate(FACTS):
        for match in re.finditer(r"The [^.]*?" + fact.format(r"(\d+)") + r"[^.]*\.", text):
            found.setdefault((number, match[1]), match[0])
    return found


def _stance(said, claim):
    for fact, value in _facts(claim):
        if any(fact == known for known, _ in said):
            return "support" if ((fact, value) in said) != ("not true" in claim) else "contradict"
    return "abstain"


def run_paper_schedule(llm, given, **settings):
    """For each source: a draft from all the others, its claims, and a call for every source and
    claim. The final answer is not included."""
    settings = Settings(splitter="spacy", **settings)  # drafts are prose, split in a second call
    question, journal = Question(QUESTION, "en"), Journal()
    excerpts = [Excerpt(source, (Passage(source.text),), "en") for source in given]
    drafter = PromptedDrafter(llm, LLMSplitter(llm, settings), settings)
    others = [[other for other in excerpts if other is not excerpt] for excerpt in excerpts]
    for draft in drafter.draft(question, others, journal):
        for claim in draft if isinstance(draft, list) else ():
            alone = [Statement(claim.text, claim.language)]
            PromptedJudge(llm, settings).judge(question, excerpts, alone, journal)
