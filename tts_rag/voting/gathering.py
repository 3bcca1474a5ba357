"""The model work for one question: draft, judge, relate, tabulate."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tts_rag.errors import LLMError, ModelError, TTSRagError
from tts_rag.journal import Journal
from tts_rag.parts import Drafter, Excerpt, Judge, Question, Relater, Relations, Statement
from tts_rag.records import Stance
from tts_rag.scoring.table import ABSTAIN, CONTRADICT, SUPPORT, Flags, Integers, linked
from tts_rag.voting.copies import Embed, lookalikes
from tts_rag.voting.evidence import Evidence
from tts_rag.voting.lost import require_unaffected
from tts_rag.voting.schedules import (
    Drafts,
    decoy_of,
    draft_leave_one_out,
    draft_per_source,
    reading_key,
)
from tts_rag.voting.tabulation import as_voter, drafted_by, tabulate
from tts_rag.voting.voters import voters_by_text

STANCE_CODES = {Stance.SUPPORT: SUPPORT, Stance.CONTRADICT: CONTRADICT, Stance.ABSTAIN: ABSTAIN}


@dataclass(frozen=True, slots=True)
class Gatherer:
    drafter: Drafter
    judge: Judge | None  # None: a source stands by its own claims, and so against their rivals
    relater: Relater
    embed: Embed
    floor: float = 0.0  # the chance that a reading needs, to answer at all
    leave_one_out: bool = False
    decoys: bool = True

    def gather(self, question: Question, found: Sequence[Excerpt], journal: Journal) -> Evidence:
        excerpts = sorted(found, key=lambda excerpt: excerpt.source.id)
        ids = [excerpt.source.id for excerpt in excerpts]
        alike = lookalikes(question, excerpts, self.embed)
        with journal.timing("draft"):
            drafts = self._draft(question, excerpts, alike, journal)
        claims = sorted({claim for draft in drafts.claims for claim in draft}, key=repr)
        claims += map(decoy_of, list(claims) if self.decoys else [])
        with journal.timing("judge"):
            stances, failures = self._judge(question, excerpts, claims, drafts, journal)
            own = drafted_by(claims, drafts, stances) & (stances == SUPPORT)
            relations = self.relater.relate(question, claims, own, stances, journal)
            if self.judge is None:
                stances = _implied(claims, own, relations)

        if failures and len(failures) >= sum(map(_is_heard, excerpts)):
            raise next(iter(failures.values()))
        heard = [_silenced(e) if row in failures else e for row, e in enumerate(excerpts)]
        done = tabulate(question, heard, claims, drafts, stances, relations, alike, self.floor)
        # Of an old edition's claims, one that a current page contests is told.
        contested = (done.table.drafted @ done.table.rivals).sum(axis=0) > 0
        earlier = sorted(np.argwhere(done.earlier), key=lambda at: (contested[at[1]], -at[1]))
        evidence = Evidence(
            question=question,
            excerpts=tuple(excerpts),
            ranking=tuple(excerpt.source.id for excerpt in found),
            claims=tuple(claims),
            originals={ids[row]: ids[of] for row, of in enumerate(done.originals) if of != row},
            failures={ids[row]: str(error) for row, error in failures.items()},
            table=done.table,
            not_in_force=tuple(compress(ids, done.silenced)),
            earlier={ids[row]: int(claim) for row, claim in earlier},
        )
        lost = [ids[row] for row, error in failures.items() if isinstance(error, LLMError)]
        require_unaffected(evidence, lost)
        for row, error in failures.items():
            why = journal.quoting(error)
            journal.warn(f"Source {ids[row]} was not judged and is left out. {why}.")
        return evidence

    def _draft(
        self, question: Question, excerpts: Sequence[Excerpt], alike: Flags, journal: Journal
    ) -> Drafts:
        rows = [row for row, excerpt in enumerate(excerpts) if _is_heard(excerpt)]
        heard = [excerpts[row] for row in rows]
        if self.leave_one_out:
            voters = voters_by_text(list(map(as_voter, heard)), alike[np.ix_(rows, rows)])
            drafts = draft_leave_one_out(self.drafter, question, heard, voters, journal)
        else:
            drafts = draft_per_source(self.drafter, question, heard, journal)
        by_row = dict(zip(rows, drafts.claims, strict=True))
        return Drafts(
            [by_row.get(row, ()) for row in range(len(excerpts))],
            {rows[position]: error for position, error in drafts.failures.items()},
            drafts.leave_one_out,
        )

    def _judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        drafts: Drafts,
        journal: Journal,
    ) -> tuple[Integers, dict[int, TTSRagError]]:
        stances = np.full((len(excerpts), len(claims)), ABSTAIN, dtype=np.int64)
        failures = dict(drafts.failures)
        if self.judge is None:
            stances[drafted_by(claims, drafts, stances)] = SUPPORT
            return stances, failures
        keys = {
            row: reading_key(excerpt)
            for row, excerpt in enumerate(excerpts)
            if claims and _is_heard(excerpt) and row not in failures
        }
        distinct = {key: excerpts[row] for row, key in reversed(keys.items())}
        heard = list(distinct.values())
        results = self.judge.judge(question, heard, claims, journal) if heard else []
        by_key = dict(zip(distinct, results, strict=True))
        for row, key in keys.items():
            result = by_key[key]
            if isinstance(result, TTSRagError):
                failures[row] = result
            elif len(result) != len(claims) or not STANCE_CODES.keys() >= set(result):
                failures[row] = ModelError("The judge must return one stance for each claim.")
            else:
                stances[row] = [STANCE_CODES[stance] for stance in result]
        return stances, failures


def _implied(claims: Sequence[Statement], own: Flags, relations: Relations) -> Integers:
    denied = linked(own, relations.rivals) * CONTRADICT
    stances = np.where(linked(own, relations.equal), SUPPORT, denied)
    columns = {claim: column for column, claim in enumerate(claims)}
    subjects = [columns[claim.negates or claim] for claim in claims]
    return np.asarray(stances[:, subjects] * [-1 if c.negates else 1 for c in claims], np.int64)


def _silenced(excerpt: Excerpt) -> Excerpt:
    return dataclasses.replace(excerpt, source=dataclasses.replace(excerpt.source, trust=0))


def _is_heard(excerpt: Excerpt) -> bool:
    return bool(excerpt.passages) and excerpt.source.trust > 0
