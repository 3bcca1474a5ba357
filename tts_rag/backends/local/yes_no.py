"""A passage's yes or no, and the sentence that decides it."""

from __future__ import annotations

from tts_rag.models.calibration import chance_of
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Excerpt, Question
from tts_rag.records import Passage
from tts_rag.retrieve.context import in_context
from tts_rag.retrieve.points import sentences_in
from tts_rag.text.sentences import split_sentences

YES, NO = "Yes", "No"


def yes_or_no(
    toolkit: Toolkit, question: Question, excerpt: Excerpt, passage: Passage
) -> tuple[Passage, float] | None:
    """Return the sentence, and the chance of "Yes".

    English goes to a model that follows instructions, and the rest to entailment.
    """
    source, sentences = excerpt.source, sentences_in(passage, excerpt.language)
    if not sentences:
        return None
    texts = [in_context(source, sentence) for sentence in sentences]
    deciding = int(toolkit.relevance(question.text, texts).argmax()) if len(texts) > 1 else 0
    asked = split_sentences(question.text, question.language)
    if question.language == excerpt.language == "en":
        [odds] = toolkit.affirms(question.text, [in_context(source, passage)])
        # The more that it is told of the asker, the less this model's odds are worth.
        return sentences[deciding], chance_of(odds / len(asked))
    inference = toolkit.infer(texts[deciding], asked[-1].strip("¿?？؟ ") + ".")
    return sentences[deciding], (1 + inference.entails - inference.contradicts) / 2
