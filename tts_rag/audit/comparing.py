"""Statements of different pages: words and values first, and the models only on what is left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from tts_rag.audit.neighbours import Pair, Progress, Vectors, counterparts, near_pairs
from tts_rag.audit.sentences import Assertion, Link, Sentence
from tts_rag.audit.subjects import Subjects
from tts_rag.audit.terms import Term
from tts_rag.backends.local.relating import RIVAL, relation, sentence_relation
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Question
from tts_rag.records import Stance
from tts_rag.text.words import content_words

_SAME_FACT, _SAME_STATEMENT = 0.6, 0.9  # likeness to agree, with the same figure and with none
_ANSWERS = -2.0  # the reranker's log-odds that one statement answers a search for the other
_FEWEST_WORDS, _MOST_SWAPPED = 2, 2


@dataclass(slots=True)
class Comparer:
    """The answers' own `relation`, and a count of the work."""

    toolkit: Toolkit
    progress: Progress = lambda *_: None
    comparisons: int = 0
    inferences: int = 0

    def relate(self, one: Assertion, other: Assertion) -> Stance:
        """Their values are compared if both have one, and else the whole statements."""
        claims = [assertion.sentence.claim(assertion.value) for assertion in (one, other)]
        if one.value and other.value:
            return relation(self.toolkit, Question("", one.sentence.language), *claims)
        self.inferences += 2
        return sentence_relation(self.toolkit, *claims)

    def answers(self, one: Sentence, other: Sentence) -> bool:
        searches = (
            (regex.sub(r"\bX\b", "", a.frame), f"{b.label}\n{b.text}")
            for a, b in ((one, other), (other, one))
        )
        return any(
            self.toolkit.relevance(search, [text])[0] >= _ANSWERS for search, text in searches
        )


def links_between_pages(
    sentences: Sequence[Sentence], vectors: Vectors, comparer: Comparer
) -> Iterator[Link]:
    subjects = Subjects(sentences)
    pairs: list[Pair] = []
    for has_figures in (True, False):
        pairs += near_pairs([r for r in sentences if bool(r.figures) == has_figures], vectors)
    comparer.comparisons += len(pairs)
    pairs = counterparts([pair for pair in pairs if _are_comparable(*pair[:2])])
    for done, (one, other, likeness) in enumerate(pairs):
        comparer.progress("Comparing", done, len(pairs))
        links = list(_apparent_links(one, other, likeness))
        if not links or subjects.differ(one, other):
            continue
        if links[0].agrees:
            yield from links if likeness >= _SAME_FACT else ()
        elif (
            not (one.is_superseded and other.is_superseded)
            and comparer.answers(one, other)
            and comparer.relate(Assertion(one), Assertion(other)) == RIVAL
        ):
            yield from links


def _are_comparable(one: Sentence, other: Sentence) -> bool:
    alike = any(a.kind == b.kind for a in one.figures for b in other.figures)
    return (alike or not one.figures) and not one.is_other_row(other)


def _apparent_links(one: Sentence, other: Sentence, likeness: float) -> Iterator[Link]:
    if rivals := _rival_figures(one, other):
        # In "over €500 needs two quotes", "over €900 needs three", one is the other's condition.
        if len({own.kind for own, _ in rivals}) == 1:
            own, theirs = min(rivals, key=_ratio)
            yield Link(Assertion(one, own.text), Assertion(other, theirs.text), False, likeness)
    elif one.figures:
        for own, theirs in ((a, b) for a in one.figures for b in other.figures if a.equals(b)):
            yield Link(Assertion(one, own.text), Assertion(other, theirs.text), True, likeness)
    elif _seem_opposed(one, other):
        yield Link(Assertion(one), Assertion(other), False, likeness)
    elif likeness >= _SAME_STATEMENT and not one.denies(other):
        yield Link(Assertion(one), Assertion(other), True, likeness)


def _rival_figures(one: Sentence, other: Sentence) -> list[tuple[Term, Term]]:
    """A lone "4 days" is no rival of "3 to 5 days"."""
    own = [figure for figure in one.figures if not figure.is_among(other.figures)]
    theirs = [figure for figure in other.figures if not figure.is_among(one.figures)]
    return [
        (a, b)
        for a in own
        for b in theirs
        if (a.kind, len(a.mentions)) == (b.kind, len(b.mentions))
    ]


def _ratio(rivals: tuple[Term, Term]) -> float:
    """In "1 gateway takes 900 loggers", the rival of 250 is 900."""
    low, high = sorted(abs(max(term.mentions[-1].numbers, default=1)) + 1 for term in rivals)
    return high / low


def _seem_opposed(one: Sentence, other: Sentence) -> bool:
    """One denies, or both end differently: "Drills are held monthly", "... annually"."""
    own, theirs = (content_words(each.text, each.language) for each in (one, other))
    if min(len(own), len(theirs)) <= _FEWEST_WORDS:
        return False
    rests = [word for word in own if word not in theirs], [w for w in theirs if w not in own]
    swapped = all(0 < len(rest) <= _MOST_SWAPPED for rest in rests)
    return one.denies(other) or (swapped and own[:_FEWEST_WORDS] == theirs[:_FEWEST_WORDS])
