"""The words that some encoders expect in front of questions and passages."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass

_E5 = re.compile(r"(^|[-_/\\])e5([-_]|$)", re.IGNORECASE)
_TASK = "Given a question, retrieve passages that answer the question"


@dataclass(frozen=True, slots=True)
class Prompts:
    query: str = ""
    passage: str = ""


def prompts_for(name: str, configured: Mapping[str, str | None]) -> Prompts:
    """Use the model's own prompts. The E5 family needs some but configures none."""
    passage = configured.get("document") or configured.get("passage") or ""
    own = Prompts(configured.get("query") or "", passage)
    model = re.split(r"[/\\]", name.rstrip("/\\"))[-1]
    if own != Prompts() or not _E5.search(model):
        return own
    if "instruct" in model.lower():
        return Prompts(query=f"Instruct: {_TASK}\nQuery: ")
    return Prompts("query: ", "passage: ")
