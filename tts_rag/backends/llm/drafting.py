"""Claims drafted by an LLM. Each group of sources is read in a call of its own."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, ConfigDict, ValidationError

from tts_rag.backends.llm import prompts
from tts_rag.backends.llm.clauses import split_claims
from tts_rag.backends.llm.grounding import borne_out, find_quote
from tts_rag.backends.llm.prompting import Prompter, language_name, numbered_lines
from tts_rag.backends.llm.prose import declines, read_prose
from tts_rag.errors import LLMError
from tts_rag.journal import Journal
from tts_rag.llm.chat import Reply, Request
from tts_rag.llm.quoting import inert_line, restored
from tts_rag.llm.replies import ask, read_object, unreadable
from tts_rag.parts import Excerpt, Form, Question, Statement

_TOKENS_PER_CLAIM = 160


class _Claim(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    part: int = 1
    quote: str
    about: str | None = None
    claim: str
    value: str | bool | None = None


class LLMDrafter:
    def __init__(self, prompter: Prompter) -> None:
        self._prompter = prompter
        self._settings = prompter.settings
        self._writes_prose = prompter.settings.splitter == "spacy"

    def draft(
        self, question: Question, groups: Sequence[Sequence[Excerpt]], journal: Journal
    ) -> list[Sequence[Statement] | LLMError]:
        requests = [self._request(question, group, journal) for group in groups]
        replies = ask(self._prompter.llm, requests, journal)
        return [
            reply if isinstance(reply, LLMError) else self._read(reply, question, group, journal)
            for reply, group in zip(replies, groups, strict=True)
        ]

    def _most(self, question: Question) -> int:
        """Anything but one value takes more claims to tell."""
        return self._settings.claims_per_draft * (1 if question.form == Form.VALUE else 2)

    def _request(
        self, question: Question, group: Sequence[Excerpt], journal: Journal
    ) -> Request | LLMError:
        has_parts, has_values = len(question.forms) > 1, Form.VALUE in question.part_forms
        fields = ["part"] * has_parts + ["quote", "about", "claim"] + ["value"] * has_values
        parts = numbered_lines(map(inert_line, question.queries))
        most = self._most(question)
        return self._prompter.request(
            prompts.DRAFT_PROSE if self._writes_prose else prompts.DRAFT,
            journal,
            group,
            schema=None if self._writes_prose else prompts.draft_schema(fields, most),
            tokens=0 if self._writes_prose else _TOKENS_PER_CLAIM * most,
            question=inert_line(question.text),
            parts=prompts.DRAFT_PARTS.format(parts=parts) if has_parts else "",
            reading=prompts.ONE_SOURCE if len(group) == 1 else prompts.MANY_SOURCES,
            fields=", ".join(f'"{field}"' for field in fields),
            most=most,
            language=language_name(question.language),
            value=prompts.DRAFT_VALUE if has_values else "",
        )

    def _read(
        self, reply: Reply, question: Question, group: Sequence[Excerpt], journal: Journal
    ) -> Sequence[Statement] | LLMError:
        if self._writes_prose:
            prose = read_prose(reply, question)
            if isinstance(prose, LLMError):
                return prose
            claims = split_claims(question, prose, self._settings.spacy_model)
        elif (rows := _rows(reply)) is None:
            return unreadable(reply, "a list of claims")
        else:
            claims = list(_grounded(rows, question, group, journal))
        if reply.cut_off:
            journal.warn("A draft was cut off, and lost its last claim. Raise llm_max_tokens.")
        basis = group[0].text if len(group) == 1 else None
        distinct = dict.fromkeys(dataclasses.replace(claim, basis=basis) for claim in claims)
        return list(distinct)[: self._most(question)]


def _rows(reply: Reply) -> list[_Claim] | None:
    """None: the reply is no list of claims. One that was cut off may end in half a claim."""
    rows = read_object(reply).get("claims")
    if not isinstance(rows, list):
        return [] if declines(reply.text) else None
    claims = []
    for row in rows:
        with contextlib.suppress(ValidationError):
            claims.append(_Claim.model_validate(row))
    if reply.cut_off:
        return claims or None
    return claims if len(claims) == len(rows) else None


def _grounded(
    rows: Sequence[_Claim], question: Question, group: Sequence[Excerpt], journal: Journal
) -> Iterator[Statement]:
    for row in rows:
        if not (row.claim and (found := find_quote(row.quote, group))):
            ids = ", ".join(excerpt.source.id for excerpt in group)
            journal.warn(f"A claim was left out, since its quote is not in {ids}.")
            continue
        excerpt, at, quote = found
        part = min(max(row.part, 1), len(question.part_forms)) - 1
        yield Statement(
            " ".join(restored(row.claim).split()),
            question.language,
            value=_value(row.value) if question.part_forms[part] == Form.VALUE else None,
            quote=quote,
            rank=excerpt.matched[at][1].rank,
            about=borne_out(row.about or "", excerpt),
            part=part,
        )


def _value(value: str | bool | None) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    words = " ".join(restored(value or "").split()).rstrip(".。")
    return None if words.lower() in ("", "null") else words
