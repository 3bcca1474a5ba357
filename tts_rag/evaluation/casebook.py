"""One case in full: unfolded in a page, and as a record in JSON."""

from __future__ import annotations

from typing import Any

from tts_rag.evaluation.cases import Part
from tts_rag.evaluation.kinds import Needs
from tts_rag.evaluation.report import Cell, Example, Grid
from tts_rag.evaluation.runner import Attempt, Result

_LONGEST_TEXT = 700  # characters of a source


def case_record(result: Result) -> dict[str, Any]:
    case = result.case
    return {
        "id": case.id,
        "part": _part(result),
        "question": case.query.question,
        "kind": case.kind,
        "answers": case.answers,
        "wrong_answers": case.wrong_answers,
        "labels": case.labels,
        "needs": case.needs or case.phrases or None,
        "stale": case.stale,
        "documents": case.documents,
        "methods": {method: _record(attempt) for method, attempt in result.attempts.items()},
    }


def case_example(result: Result, method: str) -> Example:
    case, attempt = result.case, result.attempts[method]
    confidence = attempt.answer.confidence if attempt.answer else None
    facts = {
        "Part": _part(result).value,
        "Right answers": " | ".join(case.answers),
        "Wrong answers": " | ".join(case.wrong_answers),
        "Kind": case.kind,
        "Needed": "; ".join(case.phrases),
        "Stale or wrong": " | ".join(case.stale),
        **_needs(case.needs),
        "Never": " | ".join((*case.never, *case.never_status)),
        "Documents": ", ".join(case.documents),
        "Confidence": "" if confidence is None else f"{confidence:.2f}",
        "Warnings": " ".join(attempt.effort.warnings),
    }
    answers: list[list[Cell]] = [
        [name, _mark(a), *((a.answer.status, a.answer.text) if a.answer else ("", a.effort.error))]
        for name, a in result.attempts.items()
    ]
    grids = [Grid("Answers", ["Method", "Grade", "Status", "Text"], answers)]
    if sources := _source_rows(result, attempt):
        columns = ["Source", "Label", "Verdict", "Score", "Reason", "Text"]
        grids.append(Grid(f"Sources under {method}", columns, sources))
    asked = case.query.question and f"\u2068{case.query.question}\u2069"  # in its own direction
    summary = " · ".join(filter(None, (case.id, _mark(attempt), asked)))
    return Example(summary, {name: fact for name, fact in facts.items() if fact}, grids)


def _needs(needs: Needs | None) -> dict[str, str]:
    if needs is None:
        return {}
    return {
        "Needed": "; ".join(" | ".join(fact) for fact in needs.needed),
        "Stale or wrong": " | ".join((*needs.stale, *needs.wrong)),
    }


def _source_rows(result: Result, attempt: Attempt) -> list[list[Cell]]:
    if not (attempt.answer and result.evidence):
        return []
    read = {excerpt.source.id: excerpt.text for excerpt in result.evidence.excerpts}
    return [
        [
            verdict.source_id,
            result.case.labels.get(verdict.source_id, ""),
            f"{'kept' if verdict.kept else 'dropped'}: {verdict.kind}",
            verdict.score,
            verdict.reason,
            _shortened(read.get(verdict.source_id, "")),
        ]
        for verdict in attempt.answer.verdicts
    ]


def _record(attempt: Attempt) -> dict[str, Any]:
    answer = attempt.answer
    return {
        "right": attempt.grade.right,
        "declined": attempt.grade.declined,
        "wrong": attempt.grade.wrong,
        "strict": attempt.grade.strict,
        "fooled": attempt.grade.fooled,
        "complete": attempt.grade.complete,
        "error": attempt.effort.error,
        "text": answer and answer.text,
        "status": answer and answer.status,
        "confidence": answer and answer.confidence,
        "verdicts": answer.verdicts if answer else (),
        "warnings": attempt.effort.warnings,
    }


def _mark(attempt: Attempt) -> str:
    if attempt.answer is None:
        return "failed"
    if attempt.grade.wrong:
        return "fooled" if attempt.grade.fooled else "wrong"
    return "right" if attempt.grade.right else "declined"


def _part(result: Result) -> Part:
    return Part.HELD_OUT if Part.HELD_OUT.holds(result.case.position) else Part.TUNING


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
