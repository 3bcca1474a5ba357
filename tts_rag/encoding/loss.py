"""The cross-language alignment loss (Hong et al., arXiv 2604.05684), and one term of our own.

    L = jsd · sqrt(JSD(softmax(z_en), softmax(z_target)) + ε)
      + nce · InfoNCE(anchor z_target, positive q_en, the batch's other questions)
      + pool · InfoNCE(anchor q, positive z_en or z_target, other passages in both languages)

Every array is (batch, width). The softmax runs over the width, and InfoNCE uses cosines.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tts_rag.encoding.recipe import Objective
from tts_rag.errors import InputError

_EPSILON = 1e-8  # the square root has no finite slope at 0


class AlignmentLoss(nn.Module):
    """A sentence-transformers loss. It takes no labels.

    | Columns, in order                                                  |
    |--------------------------------------------------------------------|
    | English question, English passage, target passage                  |
    | English question, English passage, target passage, target question |

    Other rows of a batch are negatives, so use `BatchSamplers.NO_DUPLICATES`.

        loss = AlignmentLoss(model, temperature=0.05)
        SentenceTransformerTrainer(model, train_dataset=triples, loss=loss).train()
    """

    def __init__(
        self,
        model: nn.Module,
        *,
        jsd: float = 1.0,
        nce: float = 1.0,
        pool: float = 0.0,
        temperature: float = 0.05,
    ) -> None:
        super().__init__()
        self.model = model
        self.objective = Objective(jsd, nce, pool, temperature)

    def forward(
        self, sentence_features: Iterable[dict[str, Tensor]], labels: Tensor | None = None
    ) -> Tensor:
        columns = [self.model(features)["sentence_embedding"] for features in sentence_features]
        if len(columns) not in (3, 4):
            raise InputError(
                f"AlignmentLoss got {len(columns)} columns. Give the English question, the "
                "English passage, the target passage and, optionally, the target question."
            )
        return alignment_loss(self.objective, *columns)

    def get_config_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self.objective)


def alignment_loss(
    objective: Objective,
    question: Tensor,
    english: Tensor,
    target: Tensor,
    target_question: Tensor | None = None,
) -> Tensor:
    with torch.autocast(question.device.type, enabled=False):  # a small JSD needs the precision
        question, english, target = question.float(), english.float(), target.float()
        loss = objective.jsd * _jensen_shannon_distance(english, target)
        logits = _cosines(target, question) / objective.temperature
        loss = loss + objective.nce * -logits.log_softmax(-1).diagonal().mean()
        if objective.pool:
            asked = [question] if target_question is None else [question, target_question.float()]
            terms = [_pooled_nce(rows, english, target, objective.temperature) for rows in asked]
            loss = loss + objective.pool * torch.stack(terms).mean()
        return loss


def _jensen_shannon_distance(first: Tensor, second: Tensor) -> Tensor:
    log_p, log_q = first.log_softmax(-1), second.log_softmax(-1)
    log_mean = torch.logaddexp(log_p, log_q) - math.log(2)
    halves = log_p.exp() * (log_p - log_mean) + log_q.exp() * (log_q - log_mean)
    divergence = halves.sum(-1).clamp(min=0) / 2  # rounding can leave it just under 0
    return (divergence + _EPSILON).sqrt().mean()


def _pooled_nce(question: Tensor, english: Tensor, target: Tensor, temperature: float) -> Tensor:
    """Each version of the passage must beat the unrelated passages of both languages."""
    logits = torch.stack([_cosines(question, english), _cosines(question, target)]) / temperature
    own = torch.eye(len(question), dtype=torch.bool, device=question.device)
    unrelated = logits.masked_fill(own, -1e4).logsumexp(dim=(0, 2))
    return functional.softplus(unrelated - logits.diagonal(dim1=1, dim2=2)).mean()


def _cosines(rows: Tensor, columns: Tensor) -> Tensor:
    return functional.normalize(rows, dim=-1) @ functional.normalize(columns, dim=-1).T
