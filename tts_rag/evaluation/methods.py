"""The rules that a suite compares: the built-in ones and a user's own."""

from __future__ import annotations

import copy
import importlib
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tts_rag.errors import InputError
from tts_rag.scoring.rules import named_rule
from tts_rag.scoring.table import Decision, Rule, Table

NO_FILTER, BALLOT, PAPER, DEFAULT = "no filter", "ballot", "paper", "default"
PLAIN_RAG = "plain RAG"


def compared_rules(own: Sequence[str] = (), prefer_newest: bool = False) -> dict[str, Rule]:
    """The last rule is the one under test: the user's, or else the default."""
    rules = {name: named_rule(name, prefer_newest) for name in (BALLOT, PAPER, DEFAULT)}
    return rules | {name: _guarded(name, _load(name)) for name in own}


def _load(name: str) -> Any:
    place, _, function = name.rpartition(":")
    if not place or not function:
        raise InputError(
            f"Cannot read the rule {name!r}. Write module:function or file.py:function."
        )
    folder = Path(place).parent if place.endswith(".py") else Path()
    sys.path.append(str(folder.resolve()))  # a console script does not look there by itself
    try:
        names = (
            runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
        )
    except Exception as error:  # the user's code may raise anything
        raise InputError(
            f"Cannot load {place} ({_named(error)}). Correct it, or --rule."
        ) from error
    if not callable(names.get(function)):
        raise InputError(f"{place} has no function {function!r}. Check the name in --rule.")
    return names[function]


def _guarded(name: str, rule: Rule) -> Rule:
    def apply(table: Table) -> Decision:
        try:
            decision = rule(copy.deepcopy(table))  # the other rules read the same arrays
        except Exception as error:
            raise InputError(f"The rule {name} raised {_named(error)}. Correct it.") from error
        if not (
            isinstance(decision, Decision)
            and np.shape(decision.kept) == np.shape(decision.scores) == table.voters.shape
        ):
            raise InputError(
                f"The rule {name} must return a Decision with an entry for each source."
            )
        return Decision(np.asarray(decision.kept, bool), np.asarray(decision.scores, float))

    return apply


def _named(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"
