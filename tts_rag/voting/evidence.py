"""All that the models found for one question. Any rule can be applied to it without them."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from tts_rag.parts import Excerpt, Question, Statement
from tts_rag.scoring.table import Table

_TABLE_TYPES = {"drafted": float, "scored": bool, "trust": float, "rivals": bool}


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    question: Question
    excerpts: tuple[Excerpt, ...]  # the table's rows, by id, so that source order changes nothing
    ranking: tuple[str, ...]  # the ids in the order they came
    claims: tuple[Statement, ...]  # the table's columns
    originals: dict[str, str]  # a copy's id -> the id of what it copies
    failures: dict[str, str]  # id -> why the source could not be judged
    table: Table
    not_in_force: tuple[str, ...] = ()  # ids whose answer is outdated, or too general
    earlier: dict[str, int] = field(default_factory=dict)  # an outdated edition's id -> its claim
    further: tuple[Evidence, ...] = ()  # for the message's other questions
    notes: dict[str, str] = field(default_factory=dict)  # id -> what its verdict adds; not saved

    def to_dict(self) -> dict[str, Any]:
        record = {
            name: TypeAdapter(kind).dump_python(getattr(self, name), mode="json", fallback=str)
            for name, kind in _RECORD_TYPES.items()
        }
        fields = (each.name for each in dataclasses.fields(Table))
        table = {name: np.asarray(getattr(self.table, name)).tolist() for name in fields}
        return {**record, "table": table, "further": [each.to_dict() for each in self.further]}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Evidence:
        saved = saved if "further" in saved else _upgraded(saved)
        record = {
            name: TypeAdapter(kind).validate_python(saved[name])
            for name, kind in _RECORD_TYPES.items()
            if name in saved
        }
        arrays: dict[str, Any] = {
            name: np.array(rows, dtype=_TABLE_TYPES.get(name, np.int64))
            for name, rows in saved["table"].items()
            if rows is not None
        }
        sources, claims = len(record["excerpts"]), len(record["claims"])
        for name in ("stances", "drafted", "scored"):  # an empty list has lost its shape
            arrays[name] = arrays[name].reshape(sources, claims)
        arrays["rivals"] = arrays["rivals"].reshape(claims, claims)
        arrays["divisible"] = bool(arrays.get("divisible", False))
        further = tuple(map(cls.from_dict, saved["further"]))
        return cls(**record, table=Table(**arrays), further=further)


def _upgraded(saved: dict[str, Any]) -> dict[str, Any]:
    """The first format held a scope and a rank under `bearing`, and only extracts had quotes."""

    def claim(old: dict[str, Any]) -> dict[str, Any]:
        negates = old.get("negates") and claim(old["negates"])
        new = {"extracted": bool(old.get("quote")), "negates": negates}
        return old | (old.get("bearing") or {}) | new

    excerpts = [old | {"matches": old.get("bearings", ())} for old in saved["excerpts"]]
    return saved | {
        "excerpts": excerpts,
        "claims": list(map(claim, saved["claims"])),
        "further": [],
    }


_RECORD_TYPES: dict[str, Any] = {
    "question": Question,
    "excerpts": tuple[Excerpt, ...],
    "ranking": tuple[str, ...],
    "claims": tuple[Statement, ...],
    "originals": dict[str, str],
    "failures": dict[str, str],
    "not_in_force": tuple[str, ...],
    "earlier": dict[str, int],
}
