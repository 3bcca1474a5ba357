"""A source's stances, read from its text, on claims that it did not draft as its own."""

from __future__ import annotations

from collections.abc import Sequence

from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.prompting import Prompter, numbered_lines, sentence_of
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.chat import Reply
from tts_rag.llm.quoting import inert_line
from tts_rag.llm.replies import ask, read_object, unreadable
from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.records import Stance

_CLAIMS_PER_CALL = 40
_TOKENS_PER_STANCE = 12
_OPPOSITE = {Stance.SUPPORT: Stance.CONTRADICT, Stance.CONTRADICT: Stance.SUPPORT}


class LLMJudge:
    def __init__(self, prompter: Prompter) -> None:
        self._prompter = prompter

    def judge(
        self,
        question: Question,
        excerpts: Sequence[Excerpt],
        claims: Sequence[Statement],
        journal: Journal,
    ) -> list[list[Stance] | LLMError]:
        # Sorted, so that the order of the sources cannot change a prompt.
        lines = sorted({sentence_of(claim.negates or claim) for claim in claims})
        chunks = [
            lines[at : at + _CLAIMS_PER_CALL] for at in range(0, len(lines), _CLAIMS_PER_CALL)
        ]
        bases = {claim.basis for claim in claims if not claim.negates}
        # Where each source was drafted alone, one that gave no claim costs no further call.
        asked = [chunks if bases & {None, excerpt.text} else [] for excerpt in excerpts]
        requests = [
            self._prompter.request(
                prompts.JUDGE,
                journal,
                [excerpt],
                schema=prompts.judge_schema(len(chunk)),
                tokens=_TOKENS_PER_STANCE * (len(chunk) + 1),
                question=inert_line(question.text),
                claims=numbered_lines(chunk),
            )
            for excerpt, own in zip(excerpts, asked, strict=True)
            for chunk in own
        ]
        replies = iter(ask(self._prompter.llm, requests, journal))
        return [_row(claims, [_read(next(replies), chunk) for chunk in own]) for own in asked]


def _read(reply: Reply | LLMError, lines: Sequence[str]) -> dict[str, Stance] | LLMError:
    if isinstance(reply, LLMError):
        return reply
    labels = read_object(reply)
    try:
        stances = {
            line: Stance(str(labels.pop(str(number))).strip().lower())
            for number, line in enumerate(lines, 1)
        }
    except (KeyError, ValueError):
        return unreadable(reply, "a stance on each claim")
    # A number too many means that the model counted the claims differently.
    return unreadable(reply, "one stance a claim") if any(map(str.isdigit, labels)) else stances


def _row(
    claims: Sequence[Statement], chunks: Sequence[dict[str, Stance] | LLMError]
) -> list[Stance] | LLMError:
    stances: dict[str, Stance] = {}
    for chunk in chunks:
        if isinstance(chunk, LLMError):
            return chunk
        stances |= chunk
    taken = (stances.get(sentence_of(claim.negates or claim), Stance.ABSTAIN) for claim in claims)
    return [
        _OPPOSITE.get(stance, stance) if claim.negates else stance
        for claim, stance in zip(claims, taken, strict=True)
    ]
