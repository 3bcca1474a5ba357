"""Small talk and requests for a title, told from questions by the nearest example's meaning."""

from __future__ import annotations

import functools
import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from typing import Any

import regex
from rapidfuzz import fuzz, process

from tts_rag.models.toolkit import Toolkit
from tts_rag.settings import Settings
from tts_rag.text.languages import detect_language

_SMALL_TALK = ("thanks", "farewell", "greeting", "assent")  # the first that is found gets the reply
_SAME_PHRASE, _SAME_REQUEST, _LIKE_REQUEST = 0.88, 0.7, 0.5  # cosines
_SAME_SPELLING = 85  # of 100
_LONGEST_SMALL_TALK = 80  # characters
_INSTRUCTION = 400  # characters, at either end of a prompt
_CLAUSE_END = regex.compile(r"[^\w\s'’\p{M}-]+")
_SENTENCE_END = regex.compile(r"(?<=[.!?:])\s+|(?<=[。！？：])|\n")


class Manners:
    def __init__(self, settings: Settings) -> None:
        self._embed = Toolkit(settings).embed

    def reply_to_small_talk(self, message: str) -> str | None:
        """None unless every clause is small talk: "Hi, where do I park?" is a question."""
        if len(message) > _LONGEST_SMALL_TALK:
            return None
        clauses = [clause for clause in map(_bare, _CLAUSE_END.split(message)) if clause]
        if not clauses or any(map(str.isdigit, message)):
            return None
        examples = {phrase: kind for phrase, (kind, _) in _phrases().items()}
        examples |= dict.fromkeys(map(_bare, _book()["lookalikes"]["small_talk"]), "question")
        kinds = self._kinds(clauses, examples, _SAME_PHRASE)
        if not kinds <= {*_SMALL_TALK}:
            return None
        kind = next(kind for kind in _SMALL_TALK if kind in kinds)
        languages = _book()["languages"]
        replies = languages.get(_language(message, clauses), languages["en"])["replies"]
        return str(replies.get(kind, replies["other"]))

    def asks_for_title(self, prompt: str, *, from_a_program: bool = False) -> bool:
        """Where the prompt's form shows that a program wrote it, less likeness will do."""
        least = _LIKE_REQUEST if from_a_program else _SAME_REQUEST
        ends = dict.fromkeys([prompt[:_INSTRUCTION], prompt[-_INSTRUCTION:]])
        sentences = [s.strip() for end in ends for s in _SENTENCE_END.split(end)[:8] if s.strip()]
        examples = dict.fromkeys(_book()["title_jobs"], "title")
        examples |= dict.fromkeys(_book()["lookalikes"]["title_jobs"], "question")
        return bool(sentences) and "title" in self._kinds(sentences, examples, least)

    def _kinds(self, texts: Sequence[str], examples: Mapping[str, str], least: float) -> set[str]:
        cosines = self._embed(texts) @ self._embed(list(examples)).T
        kinds = list(examples.values())
        return {kinds[row.argmax()] if row.max() >= least else "question" for row in cosines}


def _language(message: str, clauses: Sequence[str]) -> str:
    """A word or two is too little for the detector, so a known spelling comes first."""
    known = process.extractOne(
        max(clauses, key=len), list(_phrases()), scorer=fuzz.ratio, score_cutoff=_SAME_SPELLING
    )
    return _phrases()[known[0]][1] if known else detect_language(message, likely=["en"])


def _bare(text: str) -> str:
    return " ".join(text.lower().split())


@functools.cache
def _phrases() -> dict[str, tuple[str, str]]:
    """Each example of small talk, with its kind and language. The earlier language wins."""
    return {
        _bare(phrase): (kind, code)
        for code, language in reversed(_book()["languages"].items())
        for kind in _SMALL_TALK
        for phrase in language.get(kind, ())
    }


@functools.cache
def _book() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "manners.toml").read_text("utf-8"))
