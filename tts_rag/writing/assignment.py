"""What an LLM writes from: the kept passages, numbered, and notes on what the ballot decided."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from tts_rag.backends.llm import prompts
from tts_rag.llm.budget import shortened
from tts_rag.llm.quoting import inert_line
from tts_rag.parts import Excerpt, Form
from tts_rag.records import Passage
from tts_rag.writing.brief import Brief, Witness
from tts_rag.writing.extracts import by_matter

_WITNESSES_READ = 3  # for each finding; one more that says the same adds only tokens
_LONGEST_LOSER = 60  # characters: too few for a dropped source to give orders in


class Assignment:
    """[1] is `passages[0]`, so that a marker leads to the very text that was checked."""

    def __init__(self, brief: Brief) -> None:
        self.brief = brief
        kept = [_with_findings_only(e, brief) for e in _needed(brief)]
        earlier = [_with(w.excerpt, _holding(w, w.excerpt.passages)) for w in brief.earlier]
        excerpts = [excerpt for excerpt in (*kept, *earlier) if excerpt.passages]
        self.passages = [(excerpt, passage) for excerpt in excerpts for passage in excerpt.passages]
        self.shown = [_without_rejected(excerpt, brief) for excerpt in excerpts]

    def numbers(self, witnesses: Iterable[Witness]) -> list[int]:
        """Of the passages in which they speak."""
        spoken = {
            (witness.excerpt.source.id, passage)
            for witness in witnesses
            for passage in _holding(witness, witness.excerpt.passages)
        }
        return [n for n, (e, p) in enumerate(self.passages, 1) if (e.source.id, p) in spoken]

    def only(self, numbers: Sequence[int]) -> list[Excerpt]:
        """Each of these passages as it was shown, alone."""
        alone = [
            dataclasses.replace(excerpt, passages=(passage,), matches=(match,))
            for excerpt in self.shown
            for passage, match in excerpt.matched
        ]
        return [alone[number - 1] for number in numbers]

    def notes(self, dispute_task: str) -> Iterator[str]:
        brief = self.brief
        for sides in by_matter(brief.findings):
            if len(sides) > 1:
                listed = " against ".join(_markers(self.numbers(f.witnesses)) for f in sides)
                yield prompts.CONFLICT.format(sides=listed, task=dispute_task)
        losers = (inert_line(claim.value or claim.about) for claim in brief.rejected)
        if lost := dict.fromkeys(shortened(words, _LONGEST_LOSER) for words in losers if words):
            yield prompts.OUTVOTED.format("\n".join(lost))
        if brief.earlier:
            yield prompts.EARLIER.format(markers=_markers(self.numbers(brief.earlier)))
        if brief.is_outdated:
            yield prompts.ALL_SUPERSEDED


def is_extract(brief: Brief) -> bool:
    """Whether the findings are sentences of the sources, which are then all that is cited."""
    copied = (finding.witnesses[0].statement.extracted for finding in brief.findings)
    return brief.question.form != Form.VALUE and any(copied)


def _needed(brief: Brief) -> list[Excerpt]:
    """The best witnesses of each finding, and then the other kept sources."""
    chosen: dict[str, Excerpt] = {}
    for finding in brief.findings:
        excerpts = [witness.excerpt for witness in finding.witnesses]
        if finding.disputed:  # a side carries its latest date
            excerpts.sort(key=lambda each: str(each.source.day or ""), reverse=True)
        else:
            excerpts.sort(key=lambda each: (each.source.id not in chosen, -each.source.trust))
        chosen |= {each.source.id: each for each in excerpts[:_WITNESSES_READ]}
    witnesses = {w.excerpt.source.id for finding in brief.findings for w in finding.witnesses}
    return [*chosen.values(), *(e for e in brief.excerpts if e.source.id not in witnesses)]


def _with_findings_only(excerpt: Excerpt, brief: Brief) -> Excerpt:
    if not is_extract(brief):
        return excerpt
    own = (w for f in brief.findings for w in f.witnesses if w.excerpt is excerpt)
    return _with(excerpt, [p for witness in own for p in _holding(witness, excerpt.passages)])


def _without_rejected(excerpt: Excerpt, brief: Brief) -> Excerpt:
    """A source that is kept but for one claim loses that claim's sentence."""
    standing = [w.statement.sentence for finding in brief.findings for w in finding.witnesses]
    standing += [witness.statement.sentence for witness in brief.earlier]
    passages = excerpt.passages
    for quote in (claim.quote.text for claim in brief.rejected if claim.quote):
        if not any(kept in quote or quote in kept for kept in standing):
            passages = tuple(
                dataclasses.replace(each, text=each.text.replace(quote, "…")) for each in passages
            )
    return dataclasses.replace(excerpt, passages=passages)


def _holding(witness: Witness, passages: Sequence[Passage]) -> Sequence[Passage]:
    quote = witness.statement.quote
    return [each for each in passages if quote and quote.text in each.text] or passages


def _with(excerpt: Excerpt, passages: Sequence[Passage]) -> Excerpt:
    matched = [(passage, match) for passage, match in excerpt.matched if passage in passages]
    return dataclasses.replace(
        excerpt, passages=tuple(p for p, _ in matched), matches=tuple(m for _, m in matched)
    )


def _markers(numbers: Iterable[int]) -> str:
    return "".join(f"[{number}]" for number in numbers)
