"""Cited answers from sources that disagree, in any language."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from tts_rag.errors import InputError, LLMError, ModelError, StorageError, TTSRagError
from tts_rag.records import Answer, Citation, Claim, Hit, Selection, Source, Verdict

if TYPE_CHECKING:
    from tts_rag.encoding.loss import AlignmentLoss
    from tts_rag.index import Index
    from tts_rag.llm import LLM, Message, Reply, Request
    from tts_rag.pipeline import Pipeline
    from tts_rag.scoring.table import Decision, Table
    from tts_rag.settings import Settings

__all__ = [
    "LLM",
    "AlignmentLoss",
    "Answer",
    "Citation",
    "Claim",
    "Decision",
    "Hit",
    "Index",
    "InputError",
    "LLMError",
    "Message",
    "ModelError",
    "Pipeline",
    "Reply",
    "Request",
    "Selection",
    "Settings",
    "Source",
    "StorageError",
    "TTSRagError",
    "Table",
    "Verdict",
]

_LOADED_ON_USE = {
    "AlignmentLoss": "encoding.loss",
    "Decision": "scoring.table",
    "Index": "index",
    "LLM": "llm",
    "Message": "llm",
    "Pipeline": "pipeline",
    "Reply": "llm",
    "Request": "llm",
    "Settings": "settings",
    "Table": "scoring.table",
}


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LOADED_ON_USE[name]}"), name)
