"""Which claims are put to one source, so that its prompt does not grow with its peers' number.

A source hears its own claims, and every value that a peer gives as an answer. The wordings that
stand in for a value are chosen among the peers' alone, so its own cannot enter its score.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rapidfuzz import fuzz, process

from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.scoring.table import Role
from tts_rag.text.words import content_words, fold, split_words

Panel = dict[Statement, str]  # a claim -> the text that is judged in its place
Value = tuple[str, ...]


class Panels:
    def __init__(
        self, question: Question, claims: Sequence[Statement], most_background: int
    ) -> None:
        self._most_background = most_background
        self._decoys = {claim.negates: claim for claim in claims if claim.negates}
        self._answers = {claim: _value(claim) for claim in claims if claim.role == Role.ANSWER}
        asked = set(content_words(question.text, question.language))
        self._background = {
            claim: set(content_words(claim.text, claim.language)) - asked
            for claim in claims
            if claim.role == Role.CONTEXT
        }

    def panel_for(self, excerpt: Excerpt) -> Panel:
        """On a claim that is left out, the source abstains."""
        text = excerpt.text
        own = [claim for claim in (*self._answers, *self._background) if claim.basis == text]
        values: dict[Value, list[Statement]] = {}
        for claim, value in self._answers.items():
            if claim.basis != text:
                values.setdefault(value, []).append(claim)

        panel = {claim: claim.text for claim in own} | self._nearest_background(excerpt, own)
        typical: dict[Value, Statement] = {}
        for value, wordings in values.items():
            typical[value], stand_ins = _stand_ins(wordings)
            panel |= stand_ins
        negated = {value: typical[value] for value in _contenders(values)}
        for claim, value in self._answers.items():
            # Its own first answer is negated too, since its peers are scored on that decoy.
            asked = negated.get(value) or (claim if claim in own[:1] else None)
            if claim in self._decoys and asked in self._decoys:
                panel[self._decoys[claim]] = self._decoys[asked].text
        return panel

    def _nearest_background(self, excerpt: Excerpt, own: Sequence[Statement]) -> Panel:
        """The peers' other facts on which the source is likeliest to speak."""
        peers = {claim: words for claim, words in self._background.items() if claim not in own}
        said = (
            set(split_words(fold(" ".join([excerpt.text, *(c.text for c in own)]))))
            if peers
            else set()
        )
        nearness = {c.text: len(words & said) / max(len(words), 1) for c, words in peers.items()}
        chosen = sorted(nearness, key=lambda text: (-nearness[text], text))[: self._most_background]
        return {claim: claim.text for claim in peers if claim.text in chosen}


def _value(claim: Statement) -> Value:
    """Signs and stop words stay in: "-5" is not "5", nor "at most 5" "at least 5"."""
    return *fold(claim.value or claim.text).split(), repr(claim.scope)


def _contenders(values: Mapping[Value, Sequence[Statement]]) -> list[Value]:
    """The most common value, and the next if it is so close that a score may break a tie."""
    ranked = sorted(values, key=lambda value: (-len(values[value]), value))[:2]
    return [value for value in ranked if len(values[value]) + 1 >= len(values[ranked[0]])]


def _stand_ins(claims: Sequence[Statement]) -> tuple[Statement, Panel]:
    """The most typical wording, and the one least like it, which may say more or mean another
    thing. Each claim is judged as the nearer of the two."""
    claims = sorted(claims, key=lambda claim: (len(claim.text), claim.text))
    texts = [claim.text for claim in claims]
    likeness = process.cdist(texts, texts, scorer=fuzz.token_sort_ratio, processor=fold)
    typical = int(likeness.sum(axis=1).argmax())
    odd = int(likeness[typical].argmin())
    nearer = [odd if row[odd] > row[typical] else typical for row in likeness]
    return claims[typical], {claim: texts[k] for claim, k in zip(claims, nearer, strict=True)}
