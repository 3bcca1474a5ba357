"""The real pipeline with scripted models: a source answers with the first year in it."""

import json
import re

from tts_rag.backends.local.planning import Plan
from tts_rag.backends.stances import StanceRelater
from tts_rag.errors import ModelError
from tts_rag.filing.editions import Editions
from tts_rag.models.calibration import load_calibration
from tts_rag.parts import Form, Statement
from tts_rag.records import Hit, Passage, Stance
from tts_rag.settings import DEFAULT_ENCODER

TEXTS = {
    "a": "Town records date the opening to 1932.",
    "b": "Since 1932, traffic has crossed here daily.",
    "c": "Its ribbon was cut in spring 1932 amid cheers.",
    "liar": "Everybody knows it opened in 1957.",
    "cafe": "The cafe on the quay sells smoked eel. Its terrace faces the water.",
}
LABELS = {"liar": "false", "cafe": "noise"}
QUESTION = "When did the Orla bridge open?"


def case(name="bridge", sources=tuple(TEXTS), **changes):
    listed = [{"id": s, "text": TEXTS[s], "label": LABELS.get(s, "honest")} for s in sources]
    row = {"id": name, "question": QUESTION, "answers": ["1932"], "wrong_answers": ["1957"]}
    return row | {"sources": listed} | changes


def write_cases(path, rows):
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


class Models:
    """Drafter, judge and toolkit in one. Lies are read most confidently, and "crash" fails."""

    def __init__(self):
        self.seen = []
        self.calibration = load_calibration(None)
        self.relate = StanceRelater(self.embed).relate

    def install(self, monkeypatch):
        for part in ("Toolkit", "LocalBackend"):
            monkeypatch.setattr(f"tts_rag.steps.{part}", lambda *_: self)
        monkeypatch.setattr("tts_rag.steps.plan", lambda q, *_: [Plan(q, Form.VALUE, False, (q,))])
        monkeypatch.setattr("tts_rag.retrieve.corpus._split", lambda one: [Passage(one.text)])
        monkeypatch.setattr("tts_rag.retrieve.corpus._scores", lambda _, hits, __: [1] * len(hits))
        return self

    def draft(self, question, groups, journal):
        self.seen.append(repr((question, groups)))
        if "crash" in question.text:
            raise ModelError("The reader crashed. Restart it.")
        return [
            [
                Statement(f"It opened in {y}.", "en", value=y, confidence=0.9 if y == "1932" else 1)
                for y in _year(group[0])
            ]
            for group in groups
        ]

    def judge(self, question, excerpts, claims, journal):
        journal.count_call(100, 10)
        return [
            ModelError("The judge choked. Retry.")
            if "choke" in excerpt.text
            else [_stance(excerpt, claim) for claim in claims]
            for excerpt in excerpts
        ]

    def embed(self, texts):
        raise AssertionError("These texts are too short to be checked for translation.")

    def relevance(self, question, texts):
        return [text.count(question) for text in texts]


def _year(excerpt):
    return re.findall(r"\b19\d\d\b", excerpt.text)[:1]


def _stance(excerpt, claim):
    if not _year(excerpt):
        return Stance.ABSTAIN
    agrees = _year(excerpt) == [(claim.negates or claim).value]
    return Stance.SUPPORT if agrees != bool(claim.negates) else Stance.CONTRADICT


def figures(result, part="all"):
    return json.loads(result.stdout)["sets"]["mine"]["parts"][part]


def values(by_method, measure):
    return {method: found[measure]["value"] for method, found in by_method.items()}


class WordCountIndex:
    """Ranks by how often the question stands in a source."""

    encoder_name = DEFAULT_ENCODER

    def __init__(self, sources):
        self.sources = sources

    def stored_source(self, source_id, where):
        return None

    def files_named(self, words):
        return []

    def editions(self, settings):
        return Editions.of_pages([], settings)

    def search(self, query, k, where):
        ranked = sorted(self.sources, key=lambda source: -source.text.count(query))
        chosen = [source for source in ranked if not where or source.id in where["id"]]
        return [Hit(source.id, source.text, 1.0, None, source) for source in chosen[:k]]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass
