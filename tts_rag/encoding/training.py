"""The training loop. A run that is stopped continues as if it had not been."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor, nn

from tts_rag.encoding.loss import alignment_loss
from tts_rag.encoding.progress import Progress
from tts_rag.encoding.prompts import Prompts
from tts_rag.encoding.recipe import Recipe
from tts_rag.encoding.students import Student, column_prompts
from tts_rag.encoding.triples import Triple, batches
from tts_rag.errors import ModelError, StorageError

_SECONDS_BETWEEN_CHECKPOINTS = 120
_WARM_UP = 0.1  # share of the steps
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")


def train(
    student: Student,
    rows: Sequence[Triple],
    recipe: Recipe,
    prompts: Prompts,
    checkpoint: Path,
    progress: Progress,
) -> int:
    """Train in place, and return the number of steps."""
    parameters = {name: p for name, p in student.module.named_parameters() if p.requires_grad}
    optimiser = torch.optim.AdamW(parameters.values(), recipe.learning_rate, weight_decay=0)
    plan = [
        batch
        for epoch in range(recipe.epochs)
        for batch in batches(rows, recipe.batch_size, f"{recipe.seed}/{epoch}")
    ]
    done = _restore(checkpoint, parameters, optimiser) if checkpoint.exists() else 0
    asked_twice = recipe.objective.pool and any(row.query_target != row.query_en for row in rows)
    fields = list(enumerate(column_prompts(prompts)))[: 4 if asked_twice else 3]

    advance = progress.stage("Training", len(plan))
    advance(done)
    saved = time.monotonic()
    student.module.train()
    for step in range(done, len(plan)):
        torch.manual_seed(recipe.seed * 1_000_003 % 2**62 + step)  # dropout
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * _ramp(step, len(plan))
        columns = [student.embed([rows[n][f] for n in plan[step]], prompt) for f, prompt in fields]
        loss = alignment_loss(recipe.objective, *columns)
        if not torch.isfinite(loss):
            raise ModelError(f"Training diverged at step {step + 1}. Lower the learning rate.")
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(parameters.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        if time.monotonic() - saved >= _SECONDS_BETWEEN_CHECKPOINTS:
            _save(checkpoint, parameters, optimiser, step + 1)
            saved = time.monotonic()
        advance(1)
    student.module.eval()
    return len(plan)


def _ramp(step: int, steps: int) -> float:
    return min(1.0, (step + 1) / (_WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps))


def _save(
    path: Path, parameters: Mapping[str, Tensor], optimiser: torch.optim.Optimizer, done: int
) -> None:
    tensors = {"done": torch.tensor(done)}
    for name, parameter in parameters.items():
        tensors[f"value/{name}"] = parameter.detach().contiguous()
        for kind, moment in optimiser.state.get(parameter, {}).items():
            tensors[f"{kind}/{name}"] = moment.contiguous()
    partial = path.with_suffix(".partial")
    safetensors.torch.save_file(tensors, partial)
    partial.replace(path)


def _restore(path: Path, parameters: Mapping[str, Tensor], optimiser: torch.optim.Optimizer) -> int:
    try:
        tensors = safetensors.torch.load_file(path)
    except safetensors.SafetensorError as error:
        raise StorageError(f"{path} is damaged ({error}). Delete it to start again.") from None
    state = {}
    for number, (name, parameter) in enumerate(parameters.items()):
        parameter.data.copy_(tensors[f"value/{name}"])
        if f"step/{name}" in tensors:  # a parameter that the loss never reaches has none
            state[number] = {kind: tensors[f"{kind}/{name}"].clone() for kind in _MOMENTS}
    optimiser.load_state_dict({**optimiser.state_dict(), "state": state})
    return int(tensors["done"])
