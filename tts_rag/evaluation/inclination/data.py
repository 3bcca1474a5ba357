"""Parallel passages and questions, from XQuAD's files, Belebele's or your own."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from tts_rag.errors import InputError
from tts_rag.ingest.decoding import read_text
from tts_rag.ingest.jsonl import read_rows

_XQUAD = re.compile(r"xquad\.([\w-]+)\.json")
_BELEBELE = re.compile(r"([a-z]{3}_[A-Z][a-z]{3})\.jsonl")
_ENGLISH = re.compile(r"(en|eng)([-_].*)?", re.IGNORECASE)
_FEWEST_PASSAGES = 5  # No-twins puts a fifth of them in the target language
_OWN_FORM = 'Give each row "id", "language", "passage" and a list of "questions".'


class Question(NamedTuple):
    passage: int
    texts: dict[str, str]  # by language


@dataclass(frozen=True, slots=True)
class Parallel:
    english: str
    targets: list[str]
    passages: list[dict[str, str]]  # each by language
    questions: list[Question]
    left_out: int  # passages and questions that some language lacks


class _Entry(NamedTuple):
    place: str
    language: str
    key: str
    passage: str
    questions: dict[str, str]  # by a key that is the same in every language


def read_parallel(path: Path, languages: Sequence[str] = (), limit: int | None = None) -> Parallel:
    """Read a folder or file. Without `languages`, every one in it is a target."""
    passages: dict[str, dict[str, str]] = defaultdict(dict)
    questions: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for entry in _entries(path, languages):
        if passages[entry.key].setdefault(entry.language, entry.passage) != entry.passage:
            raise InputError(
                f"{entry.place}: {entry.key!r} already has another text in {entry.language}. "
                "Give each passage its own id."
            )
        for key, text in entry.questions.items():
            questions[entry.key, key][entry.language] = text

    found = sorted({language for versions in passages.values() for language in versions})
    english = next((language for language in found if _ENGLISH.fullmatch(language)), None)
    targets = [language for language in dict.fromkeys(languages or found) if language != english]
    if english is None or not targets:
        raise InputError(f"{path} needs English and another language. Add the missing one.")
    if missing := [language for language in targets if language not in found]:
        raise InputError(f"{path} has nothing in {', '.join(missing)}. Check --languages.")

    needed = {english, *targets}
    whole = [key for key, versions in passages.items() if needed <= versions.keys()]
    numbers = {key: number for number, key in enumerate(whole[:limit])}
    asked = [
        Question(numbers[key], texts)
        for (key, _), texts in questions.items()
        if key in numbers and needed <= texts.keys()
    ]
    if len(numbers) < _FEWEST_PASSAGES or not asked:
        raise InputError(
            f"{path} has {len(numbers)} passages and {len(asked)} questions in all of "
            f"{', '.join(sorted(needed))}. "
            f"Give {_FEWEST_PASSAGES} passages and a question, or more."
        )
    lacking = sum(not needed <= texts.keys() for texts in [*passages.values(), *questions.values()])
    return Parallel(english, targets, [passages[key] for key in numbers], asked, lacking)


def _entries(path: Path, languages: Sequence[str]) -> Iterator[_Entry]:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check --data.")
    files = sorted(path.glob("[!.]*.json*")) if path.is_dir() else [path]
    files = [f for f in files if f == path or f.suffix == ".jsonl" or _XQUAD.fullmatch(f.name)]
    if not files:
        raise InputError(
            f"{path} holds no parallel data. Give files named as XQuAD's (xquad.de.json) "
            "or Belebele's (deu_Latn.jsonl), or JSONL of your own."
        )
    for file in files:
        named = _XQUAD.fullmatch(file.name) or _BELEBELE.fullmatch(file.name)
        if named is None:
            yield from _own(file)
        elif not languages or named[1] in languages or _ENGLISH.fullmatch(named[1]):
            yield from (_xquad if named.re is _XQUAD else _belebele)(file, named[1])


def _xquad(file: Path, language: str) -> Iterator[_Entry]:
    text = read_text(file)
    try:
        for article in orjson.loads(text)["data"]:
            for paragraph in article["paragraphs"]:
                asked = {qa["id"]: qa["question"].strip() for qa in paragraph["qas"]}
                # Question ids are all that the translations share.
                yield _Entry(str(file), language, min(asked), paragraph["context"].strip(), asked)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is not in SQuAD's format ({error!r}). Fetch it again.") from None


def _belebele(file: Path, language: str) -> Iterator[_Entry]:
    for place, row in _rows(file):
        link, passage, question = (row.get(name) for name in ("link", "flores_passage", "question"))
        if not all(map(_is_text, (link, passage, question))) or "question_number" not in row:
            raise InputError(
                f"{place}: Belebele's rows have link, question_number, flores_passage and "
                "question. Give a file of your own another name."
            )
        asked = {str(row["question_number"]): str(question)}
        yield _Entry(place, language, str(link), str(passage), asked)


def _own(file: Path) -> Iterator[_Entry]:
    for place, row in _rows(file):
        asked = row.get("questions") or []
        sound = {
            "id": isinstance(row.get("id"), str | int),
            "language": _is_text(row.get("language")) and re.fullmatch(r"[\w-]+", row["language"]),
            "passage": _is_text(row.get("passage")),
            "questions": isinstance(asked, list) and all(map(_is_text, asked)),
        }
        if bad := [name for name in sound if not sound[name]]:
            raise InputError(f"{place}: {', '.join(bad)}: missing or malformed. {_OWN_FORM}")
        numbered = {str(number): text for number, text in enumerate(asked)}
        yield _Entry(place, row["language"], str(row["id"]), row["passage"], numbered)


def _rows(file: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for line, row in read_rows(file):
        if isinstance(row, InputError):
            raise row
        yield f"{file}, line {line}", {key.strip().lower(): value for key, value in row.items()}


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip())
