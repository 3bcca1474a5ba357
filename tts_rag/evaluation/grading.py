"""Grading one answer to one case: right, declined or wrong, and the stricter measures."""

from __future__ import annotations

import dataclasses

from tts_rag.evaluation import leads
from tts_rag.evaluation.cases import Case
from tts_rag.evaluation.kinds import NO_ANSWER, CaseKind
from tts_rag.evaluation.measures import Grade, grade
from tts_rag.records import Answer, Status

LONGEST_LIST = 2500  # characters, for an answer that must hold several phrases
OPENING = 700  # characters, in which an open question must be answered


def grade_answer(case: Case, answer: Answer) -> Grade:
    silent = answer.status == Status.UNANSWERED
    if case.kind in NO_ANSWER:
        return Grade(right=silent, strict=silent, fooled=not silent, complete=silent)
    barred = answer.status in case.never_status or any(
        leads.mentions(answer.text, phrase) for phrase in case.never
    )
    only_quotes = case.kind == CaseKind.YES_NO and answer.text.startswith(leads.OPENING_QUOTE)
    declined = not barred and (silent or only_quotes)
    eligible = not (barred or declined)
    if case.needs:
        whole = case.needs.grade(answer)
        right = eligible and whole.right
    else:
        right = eligible and _is_right(case, answer.text)
        whole = _whole_text(case, answer.text, right)
    return dataclasses.replace(whole, right=right, declined=declined)


def _is_right(case: Case, text: str) -> bool:
    lead = leads.lead(text)
    if case.kind == CaseKind.ANSWERABLE:
        return True
    if case.phrases:
        return (
            len(text) <= LONGEST_LIST
            and all(leads.mentions(text, phrase) for phrase in case.phrases)
            and not any(leads.mentions(lead, value) for value in case.stale)
        )
    if case.kind == CaseKind.YES_NO:
        return leads.yes_or_no(lead) == case.answers[0].lower()
    if case.kind == CaseKind.OPEN:
        return any(leads.covers(text[:OPENING], answer) for answer in case.answers)
    return leads.leads_with(lead, case.answers, (*case.wrong_answers, *case.stale))


def _whole_text(case: Case, text: str, right: bool) -> Grade:
    """The measures that look past the lead. Only a value gives them something to look for."""
    if case.asks_for_value:
        return grade(text, case.answers, (*case.wrong_answers, *case.stale))
    said = leads.yes_or_no(leads.lead(text)) if case.kind == CaseKind.YES_NO else None
    fooled = said is not None and said not in map(str.lower, case.answers)
    return Grade(strict=right, fooled=fooled, complete=right)
