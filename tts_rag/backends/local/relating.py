"""Whether two extracted claims say the same, exclude each other, or speak of different things."""

from __future__ import annotations

import functools
from collections.abc import Iterator

from tts_rag.backends.local.entailing import BEARS_ON, CONTRADICTED, ENTAILED
from tts_rag.backends.local.reading import is_likely
from tts_rag.backends.local.subjects import about_different_things
from tts_rag.models.calibration import Features, log_odds
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Form, Question, Statement
from tts_rag.records import Stance
from tts_rag.retrieve.procedures import step_numbers
from tts_rag.scoring.table import Role
from tts_rag.text.copies import is_rewrite
from tts_rag.text.markup import plain
from tts_rag.text.sentences import split_sentences
from tts_rag.text.values.compare import Value, compatible, read_value, same_figures, same_kind
from tts_rag.text.values.mentions import find_mentions
from tts_rag.text.words import fold
from tts_rag.voting.ballots import HEARD
from tts_rag.voting.copies import FIGURE, with_one_figure
from tts_rag.voting.wordings import folded_words

SAME, RIVAL, UNRELATED = Stance.SUPPORT, Stance.CONTRADICT, Stance.ABSTAIN

_LIKELY = 0.5
_RIVALS = 0.3  # a lie that escapes the vote does more harm than a needless dispute
_SAME_MEANING = 0.93  # cosine of two values; "Munich" and "Hamburg" reach 0.8
_NEAR = 0.7  # below this cosine, entailment is not worth asking about
_RELATED = 0.5  # the same for values, and for whole procedures
_PHRASE_WORDS = 3  # a value this long that is no name can be reworded freely


@functools.lru_cache(maxsize=16384)
def relation(toolkit: Toolkit, question: Question, one: Statement, other: Statement) -> Stance:
    """SAME, RIVAL or UNRELATED, whichever claim comes first."""
    one, other = sorted((one, other), key=lambda claim: (claim.text, claim.sentence))
    if one.role != other.role or one.scope.differs(other.scope):
        return UNRELATED
    if one.value and other.value:
        if question.yes_no:
            return _of_verdicts(toolkit, one, other)
        if not (is_likely(toolkit, one) and is_likely(toolkit, other)):
            return SAME if compatible(_value(one), _value(other)) else UNRELATED
        if same_value(toolkit, question, one, other):
            return SAME
        return RIVAL if _are_rivals(toolkit, question, one, other) else UNRELATED
    if folded_words(one.text) == folded_words(other.text):
        return SAME
    if one.rank is other.rank is None:  # neither will be told
        return UNRELATED
    if question.form == Form.STEPS and one.role == Role.ANSWER:
        return _of_procedures(toolkit, one, other)
    return _of_sentences(toolkit, one, other)


def same_value(toolkit: Toolkit, question: Question, one: Statement, other: Statement) -> bool:
    own, theirs = _value(one), _value(other)
    if compatible(own, theirs):
        return not _reverses(toolkit, own, theirs)
    figures = bool(own.mentions and theirs.mentions)
    if figures and not same_figures(own, theirs):
        return False
    nearness = _cosine(toolkit, own.text, theirs.text)
    if nearness >= _SAME_MEANING and not figures:
        return True
    titles = own.text.istitle() or theirs.text.istitle()
    phrases = min(len(own.words), len(theirs.words)) >= _PHRASE_WORDS and not titles
    if nearness < _RELATED or not (phrases or figures or own.language != theirs.language):
        return False
    lead = f"{question.text} " if phrases else ""
    return _entailment(toolkit, lead + own.text, lead + theirs.text) == SAME


def _are_rivals(toolkit: Toolkit, question: Question, one: Statement, other: Statement) -> bool:
    if not same_kind(_value(one), _value(other)):  # "How long?" can mean metres or minutes
        return False
    if toolkit.calibration.rivalry(rivalry_features(toolkit, one, other)) >= _RIVALS:
        return not about_different_things(toolkit, question, one, other)
    # However faint the readings, one statement with another value in it is a rival.
    own, theirs = plain(one.sentence), plain(other.sentence)
    levelled = theirs.replace(str(other.value), str(one.value))
    exact = min(one.exactness, other.exactness) >= _LIKELY
    swapped = exact and levelled != theirs and str(other.value) not in own
    near = swapped and _cosine(toolkit, own, levelled) >= _NEAR
    return near and _entailment(toolkit, own, levelled) == SAME


def rivalry_features(toolkit: Toolkit, one: Statement, other: Statement) -> Features:
    """Two answers are rivals if both truly answer, and their sentences are of one kind."""
    frames = [plain(claim.sentence).replace(str(claim.value), "…") for claim in (one, other)]
    held = (str(a.value) in plain(b.sentence) for a, b in ((one, other), (other, one)))
    return {
        "chance": log_odds(min(one.confidence, other.confidence)),
        "exactness": log_odds(min(one.exactness, other.exactness)),
        "cosine": _cosine(toolkit, *frames),
        "same kind": float(_same_kind(_value(one), _value(other))),
        "side by side": float(any(held)),
    }


def _are_near(toolkit: Toolkit, one: Statement, other: Statement) -> bool:
    return _cosine(toolkit, with_one_figure(one.text), with_one_figure(other.text)) >= _NEAR


def _of_verdicts(toolkit: Toolkit, one: Statement, other: Statement) -> Stance:
    """Any text gives one word or the other, so the deciding sentences must agree or clash too."""
    own, theirs = plain(one.sentence), plain(other.sentence)
    nearness = _cosine(toolkit, own, theirs)
    if one.value == other.value:
        return SAME if nearness >= _NEAR else UNRELATED
    # Negation moves a sentence's vector far, so nearness says little of opposites.
    clash = nearness >= BEARS_ON and _entailment(toolkit, own, theirs) == RIVAL
    return RIVAL if clash else UNRELATED


def _of_sentences(toolkit: Toolkit, one: Statement, other: Statement) -> Stance:
    own, theirs = (find_mentions(claim.text, claim.language) for claim in (one, other))
    comparable = not (own or theirs) or any(a.is_like(b) for a in own for b in theirs)
    if not (comparable and _are_near(toolkit, one, other)):
        return UNRELATED
    return sentence_relation(toolkit, one, other)


def sentence_relation(toolkit: Toolkit, one: Statement, other: Statement) -> Stance:
    """Given the same figures, one of two sentences on one fact entails the other."""
    levelled = _levelled(other, one)
    found = _entailment(toolkit, one.text, levelled)
    if levelled == other.text:
        return found
    return RIVAL if found == SAME else UNRELATED


def _of_procedures(toolkit: Toolkit, one: Statement, other: Statement) -> Stance:
    """A retelling has as many steps in its own words. A revision changes a few of the same."""
    if is_rewrite(one.text, other.text, ""):
        return RIVAL
    counts = {len(step_numbers(claim.text)) for claim in (one, other)}
    if len(counts) > 1 or _cosine(toolkit, one.text, other.text) < _RELATED:
        both_answer = 0 not in counts and min(one.confidence, other.confidence) >= HEARD
        return RIVAL if both_answer else UNRELATED
    own, theirs = (
        [Statement(text, claim.language) for text in split_sentences(claim.text, claim.language)]
        for claim in (one, other)
    )
    pairs = ((a, b) for a in own for b in theirs if any(_differing(a, b)))
    if any(_of_sentences(toolkit, *pair) == RIVAL for pair in pairs):
        return RIVAL
    return UNRELATED if 0 in counts else SAME


def _differing(claim: Statement, model: Statement) -> Iterator[tuple[int, int, str]]:
    """Yield the place of each value that the model lacks, and the model's own in its stead."""
    own, theirs = (find_mentions(each.text, each.language) for each in (claim, model))
    spare = [b for b in theirs if not any(b.equals(a) for a in own)]
    for mention in (a for a in own if not any(a.equals(b) for b in theirs)):
        if other := next((b for b in spare if b.is_like(mention)), None):
            spare.remove(other)
            yield mention.start, mention.end, model.text[other.start : other.end]


def _levelled(claim: Statement, model: Statement) -> str:
    text = claim.text
    for start, end, value in reversed(list(_differing(claim, model))):
        text = text[:start] + value + text[end:]
    return text


def _entailment(toolkit: Toolkit, one: str, other: str) -> Stance:
    inferences = toolkit.infer_many([(one, other), (other, one)])
    if min(each.contradicts for each in inferences) >= CONTRADICTED:
        return RIVAL
    opposed = max(each.contradicts for each in inferences) >= CONTRADICTED
    entailed = max(each.entails for each in inferences) >= ENTAILED
    return SAME if entailed and not opposed else UNRELATED


def _reverses(toolkit: Toolkit, one: Value, other: Value) -> bool:
    """Whether words around one figure turn it over, as "not", "under" or "BC" can."""
    longer, shorter = sorted((one.text, other.text), key=lambda text: (-len(text), text))
    names = longer.istitle() and shorter.istitle() and not one.mentions
    if names or one.is_day or one.language != other.language or fold(longer) == fold(shorter):
        return False
    levelled = _levelled(Statement(shorter, one.language), Statement(longer, one.language))
    respelt = one.mentions and not set(FIGURE.findall(shorter)) <= set(FIGURE.findall(longer))
    return not respelt and toolkit.infer(longer, levelled).contradicts >= _LIKELY


def _same_kind(one: Value, other: Value) -> bool:
    return bool(one.mentions) == bool(other.mentions) and same_kind(one, other)


def _cosine(toolkit: Toolkit, one: str, other: str) -> float:
    own, theirs = toolkit.embed([one, other])
    return float(own @ theirs)


def _value(claim: Statement) -> Value:
    return read_value(claim.value or "", claim.language)
