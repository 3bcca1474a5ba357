"""Drafting and judging scope by scope, so that one handbook can hold a rule for each country."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tts_rag.errors import ModelError, TTSRagError
from tts_rag.filing.scope import EVERYWHERE, Scope
from tts_rag.journal import Journal
from tts_rag.parts import Drafter, Excerpt, Judge, Question, Statement
from tts_rag.records import Stance


@dataclass(frozen=True, slots=True)
class ScopedDrafter:
    drafter: Drafter

    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> list[Sequence[Statement] | TTSRagError]:
        divided = [_by_scope(group) for group in groups]
        parts = [part for by_scope in divided for part in by_scope.values()]
        drafts = iter(self.drafter.draft(question, parts, journal))
        return [_joined(dict(zip(by_scope, drafts, strict=False))) for by_scope in divided]


@dataclass(frozen=True, slots=True)
class ScopedJudge:
    judge_of_parts: Judge

    def judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        journal: Journal,
    ) -> list[Sequence[Stance] | TTSRagError]:
        divided = [_by_scope([excerpt]) for excerpt in excerpts]
        parts = [part for by_scope in divided for [part] in by_scope.values()]
        judged = list(self.judge_of_parts.judge(question, parts, claims, journal))
        if len(judged) != len(parts):
            raise ModelError("The judge must return one row of stances for each excerpt.")
        rows = iter(judged)
        return [
            _merged(dict(zip(by_scope, islice(rows, len(by_scope)), strict=True)), claims)
            for by_scope in divided
        ]


def _by_scope(group: Sequence[Excerpt]) -> dict[Scope, list[Excerpt]]:
    divided: dict[Scope, list[Excerpt]] = {}
    for excerpt in group:
        if not excerpt.matches:
            divided.setdefault(EVERYWHERE, []).append(excerpt)
        for scope in dict.fromkeys(match.scope for match in excerpt.matches):
            own = [at for at, match in enumerate(excerpt.matches) if match.scope == scope]
            part = dataclasses.replace(
                excerpt,
                passages=tuple(excerpt.passages[at] for at in own),
                matches=tuple(excerpt.matches[at] for at in own),
            )
            divided.setdefault(scope, []).append(part)
    return divided


def _joined(
    drafts: dict[Scope, Sequence[Statement] | TTSRagError],
) -> Sequence[Statement] | TTSRagError:
    claims = []
    for scope, draft in drafts.items():
        if isinstance(draft, TTSRagError):
            return draft
        claims += [dataclasses.replace(claim, scope=scope) for claim in draft]
    return claims


def _merged(
    rows: dict[Scope, Sequence[Stance] | TTSRagError], claims: Sequence[Statement]
) -> Sequence[Stance] | TTSRagError:
    """A source speaks on a claim through its parts that could fall under the claim's scope."""
    heard = {}
    for scope, row in rows.items():
        if isinstance(row, TTSRagError) or len(row) != len(claims):
            return row
        heard[scope] = row

    def stance(at: int, claim: Statement) -> Stance:
        taken = [row[at] for scope, row in heard.items() if not scope.differs(claim.scope)]
        backing = Stance.CONTRADICT if claim.negates else Stance.SUPPORT
        spoken = (stance for stance in taken if stance != Stance.ABSTAIN)
        return backing if backing in taken else next(spoken, Stance.ABSTAIN)

    return [stance(at, claim) for at, claim in enumerate(claims)]
