"""The questions of a message, each with its form and what to search for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tts_rag.backends.local.forms import Asks, what_it_asks
from tts_rag.backends.local.messages import clauses_of, is_question, leans_on_earlier, sentences_of
from tts_rag.backends.local.queries import sides_of, topic_of
from tts_rag.parts import Form
from tts_rag.settings import Settings
from tts_rag.text.lexicon import lexicon

_MOST_PARTS = 4
_MOST_AFTERTHOUGHTS = 3  # sentences after the last question, such as "Thanks!"
_FORMS = {Asks.STEPS: Form.STEPS, Asks.SUMMARY: Form.SUMMARY, Asks.COMPARISON: Form.COMPARISON}


@dataclass(frozen=True, slots=True)
class Plan:
    text: str  # the question, after the sentences that it needs as context
    form: Form
    yes_no: bool
    queries: tuple[str, ...]  # what to search for and rerank with


def plan(text: str, language: str, settings: Settings) -> list[Plan]:
    """Return a plan for each question that the message leaves open. A lone one keeps its text."""
    sentences = sentences_of(text, language) or [text]
    start, end = _open_questions(sentences, language, settings)
    questions = [clause for s in sentences[start:end] for clause in clauses_of(s, language)]
    if len(questions) == 1:
        return [_plan(text, questions[0], language, settings)]
    # Questions beyond the limit share the last part, so that none is dropped unseen.
    questions[_MOST_PARTS - 1 :] = filter(None, [" ".join(questions[_MOST_PARTS - 1 :])])
    context = [*sentences[:start], *sentences[end:]]
    plans = []
    thread: list[str] = []
    for question in questions:
        thread = [*thread[:1], question] if leans_on_earlier(question, language) else [question]
        plans.append(_plan(" ".join([*context, *thread]), question, language, settings))
    return list(dict.fromkeys(plans))


def _open_questions(sentences: Sequence[str], language: str, settings: Settings) -> tuple[int, int]:
    """The bounds of the last run of questions. The message itself has answered earlier ones."""
    ends = range(len(sentences), 0, -1)[: _MOST_AFTERTHOUGHTS + 1]
    asking = (
        end
        for end in ends
        if is_question(sentences[end - 1]) or _asks(sentences[end - 1], settings) != Asks.NOTHING
    )
    end = next(asking, len(sentences))
    start = end - 1
    while start and _is_request(sentences[start - 1], language, settings):
        start -= 1
    return start, end


def _is_request(sentence: str, language: str, settings: Settings) -> bool:
    """Without a question mark it takes framing, such as "Summarise", and the probe's word."""
    words = lexicon(language)
    framed = words.summary_framing.match(sentence) or words.comparison_framing.match(sentence)
    return is_question(sentence) or bool(framed and _asks(sentence, settings) in _FORMS)


def _plan(text: str, question: str, language: str, settings: Settings) -> Plan:
    asks = _asks(question, settings)
    queries = [text]
    if asks == Asks.SUMMARY:
        queries = [topic_of(text, language)]
    elif asks == Asks.COMPARISON:
        context = " ".join(text.replace(question, " ").split())
        queries = [f"{context} {side}".lstrip() for side in sides_of(question, language)]
    return Plan(text, _FORMS.get(asks, Form.VALUE), asks == Asks.YES_NO, tuple(queries))


def _asks(sentence: str, settings: Settings) -> Asks:
    return what_it_asks(sentence, settings.device, settings.precision)
