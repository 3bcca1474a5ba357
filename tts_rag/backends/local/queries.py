"""What to search for when a question asks for a summary or a comparison."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile

import regex

from tts_rag.text.lexicon import lexicon
from tts_rag.text.words import SPACELESS, content_words, fold, split_words, word_spans

Span = tuple[int, int]

_MOST_SIDES = 6
_CUT = "\0"  # where framing stood; no side reaches across it
_ENDS = " .,:?!¿¡。、，？！"
_WORD = regex.compile(r"\w+(?:[-'’./]\w+)*")


def topic_of(question: str, language: str) -> str:
    """ "Give me an overview of returns" is about "returns"."""
    topic = _tidy(lexicon(language).summary_framing.sub(_CUT, question))
    return topic if content_words(topic, language) or topic.isupper() else question


def sides_of(question: str, language: str) -> list[str]:
    """One query for each side, so that neither crowds out the other. Sides share what is around."""
    words = lexicon(language)
    text = words.comparison_framing.sub(_CUT, question)
    joints = [*words.conjunctions.finditer(text)][-1:] or [*words.comparison_links.finditer(text)]
    for joint in reversed(joints):
        left = _phrase(text, _spans(text, 0, joint.start())[::-1], language)
        right = _phrase(text, _spans(text, joint.end(), len(text)), language)
        if left and right:
            sides = _sides(text, joint.span(), left, right, language)
            return list(dict.fromkeys(map(_tidy, sides)))[:_MOST_SIDES]
    return [question]


def _sides(text: str, joint: Span, left: list[Span], right: list[Span], language: str) -> list[str]:
    """`left` and `right` are the words on either side of the joint, nearest first."""
    for kind in (str.isdigit, _is_name):  # "the Tern and Osprey warranties", "prices 2021 and 2025"
        if kind(text[slice(*left[0])]) and kind(text[slice(*right[0])]):
            left, right = (_leading(text, words, kind) for words in (left, right))
            break
    sides = [(left[-1][0], left[0][1]), (right[0][0], right[-1][1])]
    after = text[sides[-1][1] :]
    link = split_words(fold(after))[:1]
    if (
        link
        and link[0] in split_words(fold(text[: sides[0][0]]))
        and not content_words(link[0], language)
    ):
        return [text[: joint[0]], text[joint[1] :]]  # "the fare for adults and the fee for bikes"
    while earlier := _phrase(text, _spans(text, 0, sides[0][0])[::-1], language):
        if not regex.match(r"[,、]", text[earlier[0][1] :]) or _is_name(
            text[slice(*earlier[0])]
        ) != _is_name(text[slice(*left[0])]):
            break
        sides.insert(0, (earlier[-1][0], earlier[0][1]))
    return [text[: sides[0][0]] + text[start:end] + after for start, end in sides]


def _leading(text: str, words: list[Span], kind: Callable[[str], bool]) -> list[Span]:
    return list(takewhile(lambda span: kind(text[slice(*span)]), words))


def _phrase(text: str, spans: Sequence[Span], language: str) -> list[Span]:
    """The first run of words that no stop word or punctuation interrupts."""
    run: list[Span] = []
    for span in spans:
        word = text[slice(*span)]
        meaningful = bool(content_words(word, language)) or (len(word) > 1 and word.isupper())
        if run and (not meaningful or text[min(run[-1], span)[1] : max(run[-1], span)[0]].strip()):
            break
        if meaningful:
            run.append(span)
    return run


def _spans(text: str, start: int, end: int) -> list[Span]:
    if SPACELESS.search(text):
        return [(start + left, start + right) for left, right in word_spans(text[start:end])]
    return [word.span() for word in _WORD.finditer(text, start, end)]


def _is_name(word: str) -> bool:
    return word[0].isupper() or word[0].isdigit()


def _tidy(text: str) -> str:
    return " ".join(text.replace(_CUT, " ").split()).strip(_ENDS)
