"""Choosing what to read: the passages of each source that bear on the question."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Callable, Sequence

import regex

from tts_rag.evidence.focus.shelf import language_of, passage_of
from tts_rag.filing.trust import with_trust
from tts_rag.parts import Excerpt
from tts_rag.records import Hit, Passage, Source
from tts_rag.settings import Settings
from tts_rag.voting.copies import is_rewrite

_SUBHEADING = regex.compile(r"^#{1,6} \S", regex.M)
_READ_WHOLE = 1500  # characters
_DEEPEST_SEARCH = 5000  # passages
_MOST_EXACT_COPIES = 5
_MOST_OF_ONE_VOTER = 12


def retrieve(
    search: Callable[[str, int], list[Hit]], question: str, settings: Settings
) -> list[Excerpt]:
    """Search until `top_k` independent voters are found. Copies take no place from them."""
    depth = settings.top_k * 8
    while True:
        hits = search(question, depth)
        by_source: dict[str, list[Hit]] = {}
        for hit in hits:
            by_source.setdefault(hit.source_id, []).append(hit)
        chosen, voters = _choose([found[0] for found in by_source.values()], question, settings)
        if voters == settings.top_k or len(hits) < depth or depth >= _DEEPEST_SEARCH:
            break
        depth = min(depth * 4, _DEEPEST_SEARCH)
    best = (by_source[hit.source_id][: settings.passages_per_source] for hit in chosen)
    return [excerpt_of(found[0].source, list(map(passage_of, found)), settings) for found in best]


def from_sources(sources: Sequence[Source], question: str, settings: Settings) -> list[Excerpt]:
    """Read a short source whole, and a long one's best passages."""
    return [
        excerpt_of(source, _best_passages(source, question, settings), settings)
        for source in sources
    ]


def _choose(hits: Sequence[Hit], question: str, settings: Settings) -> tuple[list[Hit], int]:
    """Take each source's best hit, in order. Return those chosen and their number of voters."""
    voters: list[list[Hit]] = []
    chosen: list[Hit] = []
    texts: Counter[str] = Counter()
    for hit in hits:
        if with_trust(hit.source, settings.trust).trust == 0:
            if len(voters) < settings.top_k and len(chosen) < _MOST_OF_ONE_VOTER:
                chosen.append(hit)  # for its verdict only: it takes no voter's place
            continue
        voter = next((voter for voter in voters if _belongs(hit, voter, question)), None)
        if voter is None and len(voters) < settings.top_k:
            voters.append(voter := [])
        if voter is None or texts[hit.text] >= _MOST_EXACT_COPIES:
            continue
        # A flood of rewrites must not shut out the page that they were forged from.
        if len(voter) < _MOST_OF_ONE_VOTER or _departs_from(hit, voter):
            voter.append(hit)
            chosen.append(hit)
            texts[hit.text] += 1
    return chosen, len(voters)


def _belongs(hit: Hit, voter: Sequence[Hit], question: str) -> bool:
    same_origin = hit.source.origin == voter[0].source.origin
    return same_origin or is_rewrite(hit.text, voter[0].text, question)


def _departs_from(hit: Hit, voter: Sequence[Hit]) -> bool:
    """Whether the hit drops a word that every page of the voter so far has in common."""
    common = set.intersection(*(set(member.text.split()) for member in voter))
    return len(voter) < 2 * _MOST_OF_ONE_VOTER and not common <= set(hit.text.split())


def _best_passages(source: Source, question: str, settings: Settings) -> list[Passage]:
    short = len(source.text) <= _READ_WHOLE
    if short and not _SUBHEADING.search(source.text):
        return [Passage(source.text)] if source.text.strip() else []
    from tts_rag.index.loose import rank_passages
    from tts_rag.ingest.passages import split_passages

    passages = split_passages(source)
    if short:  # each section may have a scope of its own
        return passages
    scores = rank_passages(question, [passage.text for passage in passages], settings)
    best = (-scores).argsort(kind="stable")[: settings.passages_per_source]
    return [passages[position] for position in sorted(best)]


def excerpt_of(source: Source, passages: Sequence[Passage], settings: Settings) -> Excerpt:
    text = "\n".join(passage.text for passage in passages)
    details = dataclasses.replace(with_trust(source, settings.trust), text="")
    return Excerpt(details, tuple(passages), language_of(source, text))
