"""An alignment run: from a file of triples to a sentence-transformers model folder."""

from __future__ import annotations

import dataclasses
import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson
from filelock import FileLock, Timeout
from safetensors import SafetensorError

from tts_rag.encoding.cache import VectorCache
from tts_rag.encoding.embedders import load_model
from tts_rag.encoding.encoder import Encoder, Vectors, canonical_name, load_encoder
from tts_rag.encoding.progress import Progress
from tts_rag.encoding.prompts import Prompts, prompts_for
from tts_rag.encoding.recipe import Recipe
from tts_rag.encoding.record import read_record, write_record
from tts_rag.encoding.triples import Triple, batches, read_triples, split_by_passage
from tts_rag.errors import InputError, StorageError
from tts_rag.loading import model_folder, resolve_device
from tts_rag.settings import Settings

if TYPE_CHECKING:
    from tts_rag.encoding.students import Student

_LOCK = ".align.lock"
_CHECKPOINT = "checkpoint.tensors"  # safetensors, under a name that no model loader looks for
_CACHE = "vectors.sqlite"
_TEXTS_AT_ONCE = 256


def align(
    triples: Path, out: Path, recipe: Recipe, settings: Settings, cache: Path | None = None
) -> dict[str, Any]:
    """Train, or continue the same run, and return its record.

    `cache` keeps light mode's vectors for other runs.
    """
    rows = read_triples(triples)
    training, held_out = split_by_passage(rows, recipe.validation_share, recipe.seed)
    if not batches(training, recipe.batch_size, ""):
        raise InputError(f"The rows of {triples} share one question. Give each passage its own.")
    record: dict[str, Any] = {
        "encoder": canonical_name(settings.encoder),
        "triples": hashlib.sha256(orjson.dumps([list(row) for row in rows])).hexdigest(),
        "recipe": dataclasses.asdict(recipe),
    }
    try:
        earlier = _same_run(out, record)
        if earlier and "result" in earlier:
            return earlier
        folder = model_folder(record["encoder"])
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / _LOCK, timeout=0), Progress() as progress:
            write_record(out, record)
            run = _Run(out, recipe, training, held_out, progress)
            record["result"] = run.finish(record["encoder"], folder, settings, cache)
            write_record(out, record)
        for name in (_CHECKPOINT, _CACHE, _LOCK):
            (out / name).unlink(missing_ok=True)
    except Timeout:
        raise StorageError(f"Another run is writing {out}. Wait for it to end.") from None
    except (OSError, sqlite3.Error, SafetensorError) as error:
        raise StorageError(f"Cannot write {out} ({error}). Check space and permissions.") from error
    return record


def _same_run(out: Path, record: dict[str, Any]) -> dict[str, Any] | None:
    earlier = read_record(out)
    if earlier is None:
        if out.exists() and any(not entry.name.startswith(".") for entry in out.iterdir()):
            raise StorageError(f"{out} is not empty, so it is left alone. Choose a new folder.")
    elif different := [name for name in record if earlier.get(name) != record[name]]:
        raise StorageError(
            f"{out} holds a run that differs in its {' and '.join(different)}. "
            "Choose a new folder, or delete this one."
        )
    return earlier


@dataclasses.dataclass(frozen=True)
class _Run:
    out: Path
    recipe: Recipe
    training: list[Triple]
    held_out: list[Triple]
    progress: Progress

    def finish(
        self, name: str, folder: Path, settings: Settings, cache: Path | None
    ) -> dict[str, Any]:
        from tts_rag.encoding.students import FullStudent, LightStudent
        from tts_rag.encoding.training import train
        from tts_rag.encoding.validation import MOST_ROWS, validate

        device = resolve_device(settings.device)
        model = load_model(name, folder, device)
        prompts = prompts_for(name, model.prompts)
        # The new folder's name no longer tells which prompts it needs.
        model.prompts = {**model.prompts, "query": prompts.query, "document": prompts.passage}
        checked = self.held_out[:MOST_ROWS]
        student: Student
        if self.recipe.light:
            encoder = load_encoder(name, device, precision="full")
            frozen = self._embed_once(encoder, self.training + checked, prompts, cache)
            student = LightStudent(model, frozen, [row.passage_en for row in self.training])
        else:
            student = FullStudent(model, freeze_embeddings=self.recipe.freeze_embeddings)

        self.progress.stage("Validating", None)
        before = validate(student, checked, prompts)
        if isinstance(student, LightStudent) and self.recipe.whiten:
            student.whiten(self.training, prompts)
        checkpoint = self.out / _CHECKPOINT
        steps = train(student, self.training, self.recipe, prompts, checkpoint, self.progress)
        self.progress.stage("Validating", None)
        after = validate(student, checked, prompts)
        student.save(self.out)
        return {
            "training_rows": len(self.training),
            "validation_rows": len(checked),
            "steps": steps,
            "device": device,
            "before": dataclasses.asdict(before),
            "after": dataclasses.asdict(after),
        }

    def _embed_once(
        self, encoder: Encoder, rows: Sequence[Triple], prompts: Prompts, cache: Path | None
    ) -> Callable[[Sequence[str], str], Vectors]:
        questions = sorted({text for row in rows for text in (row.query_en, row.query_target)})
        passages = sorted({text for row in rows for text in (row.passage_en, row.passage_target)})
        advance = self.progress.stage("Embedding", len(questions) + len(passages))
        known: dict[tuple[str, str], Vectors] = {}
        with closing(VectorCache(cache or self.out / _CACHE)) as stored:
            for texts, prompt in ((questions, prompts.query), (passages, prompts.passage)):
                for start in range(0, len(texts), _TEXTS_AT_ONCE):
                    part = texts[start : start + _TEXTS_AT_ONCE]
                    vectors, _ = stored.embed(encoder, part, prompt)
                    known.update(zip(((text, prompt) for text in part), vectors, strict=True))
                    advance(len(part))
        return lambda texts, prompt: np.array([known[text, prompt] for text in texts])
