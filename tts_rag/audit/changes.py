"""What changed between the editions of one page. Here the subject is known, so less must match."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tts_rag.audit.comparing import Comparer
from tts_rag.audit.neighbours import NEAR, Pair, Vectors, counterparts
from tts_rag.audit.sentences import Assertion, Link, Sentence
from tts_rag.audit.terms import NAME, Term
from tts_rag.backends.local.relating import RIVAL, SAME
from tts_rag.text.markup import plain
from tts_rag.text.words import fold
from tts_rag.voting.wordings import folded_words

_REWORDED = 0.8  # likeness from which a sentence is the same one, edited

Page = Sequence[Sentence]


def links_between_editions(
    sentences: Sequence[Sentence], vectors: Vectors, comparer: Comparer
) -> Iterator[Link]:
    editions = list(_editions(sentences))
    renamed: dict[tuple[str, ...], Link] = {}  # one new name is one change, wherever it is
    for done, (old, new) in enumerate(editions):
        comparer.progress("Comparing editions", done, len(editions))
        pairs = _aligned(old, new, vectors)
        comparer.comparisons += len(pairs)
        for pair in pairs:
            if link := _change(pair, new, comparer):
                yield link
                if any(name.text == link.one.value for name in link.one.sentence.names):
                    names = (
                        str(assertion.value).removesuffix("s")
                        for assertion in (link.one, link.other)
                    )
                    first = renamed.setdefault(tuple(names), link)
                    yield Link(first.other, link.other, agrees=True)
                    yield Link(first.one, link.one, agrees=True)


def _editions(sentences: Sequence[Sentence]) -> Iterator[tuple[Page, Page]]:
    """Each edition with one that is in force. All pairs would cost the square of their number."""
    families: dict[str, dict[str, list[Sentence]]] = defaultdict(lambda: defaultdict(list))
    for sentence in sentences:
        families[sentence.family][sentence.source.id].append(sentence)
    for family in families.values():
        in_force = [name for name, page in family.items() if not page[0].is_superseded]
        for name, page in family.items():
            heirs = page[0].edition.current if page[0].edition else ()
            later = next((each for each in (*heirs, *in_force) if each in family), name)
            if later != name:
                yield page, family[later]


def _aligned(old: Page, new: Page, vectors: Vectors) -> list[Pair]:
    """Pair the statements that are not in both, by their meaning and their words."""
    kept = {folded_words(each.text) for each in old} & {folded_words(each.text) for each in new}
    old, new = (
        [each for each in page if folded_words(each.text) not in kept] for page in (old, new)
    )
    if not (old and new):
        return []
    later = np.array([vectors[each] for each in new])
    pairs = []
    for one in old:
        cosines = later @ vectors[one]
        for row in np.argsort(-cosines)[:4].tolist():
            pairs.append((one, new[row], (2 * float(cosines[row]) + one.overlap(new[row])) / 3))
    return counterparts([p for p in pairs if p[2] >= NEAR and not p[0].is_other_row(p[1])])


def _change(pair: Pair, later: Page, comparer: Comparer) -> Link | None:
    old, new, likeness = pair
    gone, come = _own_terms(old, new), _own_terms(new, old)
    swaps = [(own, theirs) for own in gone for theirs in come if own.kind == theirs.kind]
    # "Four or eight years" more likely replaces "four years" than "two years".
    for own, theirs in sorted(swaps, key=lambda swap: not _share_a_figure(*swap)):
        assertions = Assertion(old, own.text), Assertion(new, theirs.text)
        if _fill_one_blank(old, own, new, theirs) and (
            own.kind != NAME or comparer.relate(*assertions) == RIVAL
        ):
            return Link(*assertions, False, likeness)
    wholes = Assertion(old), Assertion(new)
    is_turned = old.swapped_words(new) or (likeness >= _REWORDED and old.denies(new))
    if is_turned and comparer.relate(*wholes) == RIVAL:
        return Link(*wholes, False, likeness)
    if likeness < _REWORDED:
        return None
    section = (each for each in later if each.passage.headings == new.passage.headings)
    stated = [figure for sentence in section for figure in sentence.figures]
    struck = [term for term in gone if term.is_amount and not term.is_among(stated)]
    if struck and comparer.relate(*wholes) == SAME:  # the rule stays, without its limit
        return Link(Assertion(old, struck[0].text), Assertion(new), False, likeness * _REWORDED)
    return None


def _own_terms(one: Sentence, other: Sentence) -> list[Term]:
    figures = [figure for figure in one.figures if not figure.is_among(other.figures)]
    around = " ".join(plain(other.passage.text).split())
    names = [n for n in one.names if n.text not in around and fold(n.text) not in fold(other.text)]
    return figures + names


def _share_a_figure(one: Term, other: Term) -> bool:
    return any(own.equals(theirs) for own in one.mentions for theirs in other.mentions)


def _fill_one_blank(one: Sentence, own: Term, other: Sentence, theirs: Term) -> bool:
    """Whether the same word comes before both, or after both."""
    before = {folded_words(r.text[: t.start])[-1:] for r, t in ((one, own), (other, theirs))}
    after = {folded_words(r.text[t.end :])[:1] for r, t in ((one, own), (other, theirs))}
    return len(before) == 1 or len(after) == 1
