"""Tokenizers that share a vocabulary: a multilingual one takes a second to load, and 300 MB."""

from __future__ import annotations

import ctypes
from pathlib import Path

from tokenizers import Tokenizer

from tts_rag.loading import loaded_once


def stored_tokenizer(folder: Path) -> Tokenizer:
    """Each is the caller's own to configure, and starts without truncation or padding."""
    shared = _load(folder)
    own = Tokenizer(shared.model)
    own.normalizer, own.pre_tokenizer = shared.normalizer, shared.pre_tokenizer
    own.post_processor = shared.post_processor
    own.add_special_tokens(list(shared.get_added_tokens_decoder().values()))
    return own


@loaded_once
def _load(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    # Freeing it node by node would hold up the process's end for a third of a second.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(tokenizer))
    return tokenizer
