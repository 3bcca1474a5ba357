"""Filling the `top_k` places, each with one independent voter. Copies take no place."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from tts_rag.records import Source
from tts_rag.text.copies import is_copy

_MOST_EXACT_COPIES = 5
_MOST_OF_ONE_VOTER = 12


@dataclass(frozen=True, slots=True)
class Places:
    question: str
    top_k: int
    publisher: Callable[[Source], str]  # the same for pages that share a vote anyway

    def fill(self, found: Iterable[tuple[Source, str]]) -> list[list[str]]:
        """Take sources by their first text, in order. Return the ids of each voter's sources."""
        firsts: dict[str, tuple[Source, str]] = {}
        for source, text in found:
            firsts.setdefault(source.id, (source, text))
        voters: list[list[tuple[Source, str]]] = []
        copies: Counter[str] = Counter()
        for source, text in firsts.values():
            voter = next((v for v in voters if self._belongs(source, text, *v[0])), None)
            if voter is None and len(voters) < self.top_k:
                voters.append(voter := [])
            if voter is None or copies[text] >= _MOST_EXACT_COPIES:
                continue
            # A flood of rewrites must not shut out the page that they were forged from.
            if len(voter) < _MOST_OF_ONE_VOTER or _departs(text, [own for _, own in voter]):
                voter.append((source, text))
                copies[text] += 1
        return [[source.id for source, _ in voter] for voter in voters]

    def _belongs(self, source: Source, text: str, first: Source, first_text: str) -> bool:
        same_publisher = self.publisher(source) == self.publisher(first)
        return same_publisher or is_copy(text, first_text, self.question)


def _departs(text: str, others: Sequence[str]) -> bool:
    """Whether the text drops a word that all the others have in common."""
    common = set.intersection(*(set(other.split()) for other in others))
    return len(others) < 2 * _MOST_OF_ONE_VOTER and not common <= set(text.split())
