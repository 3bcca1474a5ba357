"""A passage's yes or no, and the sentence that decides it."""

from __future__ import annotations

from tts_rag.models.calibration import Features, log_odds
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question
from tts_rag.records import Passage
from tts_rag.retrieve.context import in_context
from tts_rag.retrieve.points import sentences_in
from tts_rag.text.sentences import split_sentences

YES, NO = "Yes", "No"


def yes_or_no(
    toolkit: Toolkit, question: Question, excerpt: Excerpt, passage: Passage
) -> tuple[str, Passage, Features] | None:
    """English goes to a model that follows instructions, and the rest to entailment."""
    source, sentences = excerpt.source, sentences_in(passage, excerpt.language)
    if not sentences:
        return None
    texts = [in_context(source, sentence) for sentence in sentences]
    deciding = int(toolkit.relevance(question.text, texts).argmax()) if len(texts) > 1 else 0
    if question.language == excerpt.language == "en":
        odds = toolkit.affirms(question.text, in_context(source, passage))
    else:
        statement = split_sentences(question.text, question.language)[-1].strip("¿?？؟ ") + "."
        inference = toolkit.infer(texts[deciding], statement)
        odds = log_odds((1 + inference.entails - inference.contradicts) / 2)
    return YES if odds > 0 else NO, sentences[deciding], {"margin": abs(odds)}
