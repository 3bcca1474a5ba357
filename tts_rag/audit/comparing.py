"""Statements of different pages: words and values first, and the models only on what is left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

from tts_rag.audit.neighbours import Pair, Progress, Vectors, counterparts, near_pairs
from tts_rag.audit.sentences import Assertion, Link, Sentence
from tts_rag.audit.subjects import Subjects
from tts_rag.audit.terms import Term
from tts_rag.backends.local.entailing import ENTAILED
from tts_rag.backends.local.relating import RIVAL, relation, sentence_relation
from tts_rag.models.toolkit import Toolkit
from tts_rag.parts import Question
from tts_rag.records import Stance
from tts_rag.text.values.mentions import COUNT
from tts_rag.text.words import content_words, stems

_SAME_FACT, _SAME_STATEMENT = 0.6, 0.9  # likeness with a figure, and to agree without one
_OVERLAP = 0.3  # of two statements in one language, for the models to be asked
_ANSWERS = -2.0  # the reranker's log-odds that one statement answers a search for the other
_OPENING = 2  # words, which are taken for the subject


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

    def clash(self, one: Sentence, other: Sentence) -> bool:
        """Whether statements of unrelated pages, which seem to differ, are on one fact."""
        both_ways = (one, other), (other, one)
        odds = (self._relevance(*pair) for pair in both_ways)
        # With no figures to go by, the NLI model calls most pairs on one topic a contradiction.
        if not (any(x >= _ANSWERS for x in odds) if one.figures else all(x >= 0 for x in odds)):
            return False
        if self.relate(Assertion(one), Assertion(other)) != RIVAL:
            return False
        if one.figures or not one.denies(other):
            return True
        self.inferences += 2
        undenied = self.toolkit.infer_many([(a.frame, b.frame) for a, b in both_ways])
        return min(inference.entails for inference in undenied) >= ENTAILED

    def _relevance(self, search: Sentence, found: Sentence) -> float:
        text = f"{found.label}\n{found.text}"
        return float(self.toolkit.relevance(regex.sub(r"\bX\b", "", search.frame), [text])[0])


def links_between_pages(
    sentences: Sequence[Sentence], vectors: Vectors, comparer: Comparer
) -> Iterator[Link]:
    subjects = Subjects(sentences)
    pairs: list[Pair] = []
    for has_figures in (True, False):
        pairs += near_pairs([r for r in sentences if bool(r.figures) == has_figures], vectors)
    comparer.comparisons += len(pairs)
    pairs = counterparts(
        [pair for pair in pairs if pair[2] >= _SAME_FACT and _are_comparable(*pair[:2])]
    )
    for done, (one, other, likeness) in enumerate(pairs):
        comparer.progress("Comparing", done, len(pairs))
        links = list(_apparent_links(one, other, likeness))
        if not links or not (links[0].agrees or _may_clash(one, other)):
            continue
        if not subjects.differ(one, other) and (links[0].agrees or comparer.clash(one, other)):
            yield from links


def _are_comparable(one: Sentence, other: Sentence) -> bool:
    alike = any(a.kind == b.kind for a in one.figures for b in other.figures)
    return (alike or not one.figures) and not one.is_other_row(other)


def _may_clash(one: Sentence, other: Sentence) -> bool:
    alike = one.language != other.language or one.overlap(other) >= _OVERLAP
    return alike and not (one.is_superseded and other.is_superseded)


def _apparent_links(one: Sentence, other: Sentence, likeness: float) -> Iterator[Link]:
    if rivals := _rival_figures(one, other):
        # In "over €500 needs two quotes", "over €900 needs three", one is the other's condition.
        own, theirs = min(rivals, key=_ratio)
        if len({term.kind for term, _ in rivals}) == 1 and _count_alike(one, own, other, theirs):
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


def _count_alike(one: Sentence, own: Term, other: Sentence, theirs: Term) -> bool:
    """A number has a unit, or else a word beside it: "port 443" is no rival of "three modes"."""
    if own.kind != COUNT or one.language != other.language:
        return True
    return not _beside(one, own).isdisjoint(_beside(other, theirs))


def _beside(sentence: Sentence, term: Term) -> set[str]:
    sides = sentence.text[: term.start], sentence.text[term.end :]
    before, after = (content_words(side, sentence.language) for side in sides)
    return stems(before[-1:] + after[:1])


def _seem_opposed(one: Sentence, other: Sentence) -> bool:
    """One denies, or both end differently. A swapped code, such as "P-200", is another subject."""
    if min(len(one.words), len(other.words)) <= _OPENING:
        return False
    open_alike = one.words[:_OPENING] == other.words[:_OPENING]
    return one.denies(other) or (open_alike and "".join(one.swapped_words(other)).isalpha())
