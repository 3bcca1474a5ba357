"""A text's stance on a claim in other words than its own, such as an LLM's."""

from __future__ import annotations

from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Statement
from tts_rag.records import Stance
from tts_rag.retrieve.context import in_context
from tts_rag.scoring.table import Role
from tts_rag.text.markup import plain
from tts_rag.text.sentences import split_sentences
from tts_rag.text.values.compare import gives_figures

ENTAILED, CONTRADICTED = 0.7, 0.9  # the NLI model's own chances
BEARS_ON = 0.3  # cosine from which a sentence may speak on an answer

_NEAR = {Role.ANSWER: BEARS_ON, Role.CONTEXT: 0.6}


def stance_on(toolkit: Toolkit, excerpt: Excerpt, claim: Statement) -> Stance:
    subject, language = claim.negates or claim, excerpt.language
    sentences = [s for p in excerpt.passages for s in split_sentences(plain(p.text), language)]
    nearness = toolkit.embed(sentences or [""]) @ toolkit.embed([subject.text])[0]
    if not sentences or nearness.max() < _NEAR[subject.role]:
        return Stance.ABSTAIN
    whole = "\n".join(in_context(excerpt.source, passage) for passage in excerpt.passages)
    stance = _infer(toolkit, sentences[int(nearness.argmax())], claim.text)
    if stance == Stance.ABSTAIN and subject.role == Role.ANSWER:  # it may span sentences
        stance = _infer(toolkit, whole, claim.text)
    # The model is lax about figures: it lets 1932 entail 1933.
    doubtful = stance == Stance.SUPPORT and not claim.negates
    if doubtful and not gives_figures(whole, language, claim.text, claim.language):
        return Stance.ABSTAIN
    return stance


def _infer(toolkit: Toolkit, premise: str, hypothesis: str) -> Stance:
    inference = toolkit.infer(premise, hypothesis)
    if inference.entails >= ENTAILED:
        return Stance.SUPPORT
    return Stance.CONTRADICT if inference.contradicts >= CONTRADICTED else Stance.ABSTAIN
