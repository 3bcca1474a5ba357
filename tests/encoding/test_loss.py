import math

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cosine, jensenshannon
from scipy.special import softmax

from tests.encoding.tiny import make_encoder
from tts_rag.encoding.loss import AlignmentLoss, alignment_loss
from tts_rag.encoding.recipe import Objective
from tts_rag.errors import InputError


def info_nce(anchor, positive, negatives, temperature):
    terms = [math.exp((1 - cosine(anchor, x)) / temperature) for x in [positive, *negatives]]
    return -math.log(terms[0] / sum(terms))


def by_the_formula(objective, question, english, target, asked):
    total = 0
    for i in range(len(question)):
        others = [j for j in range(len(question)) if j != i]
        divergence = jensenshannon(softmax(english[i]), softmax(target[i])) ** 2
        total += objective.jsd * math.sqrt(divergence + 1e-8)
        total += objective.nce * info_nce(
            target[i], question[i], question[others], objective.temperature
        )
        unrelated = [*english[others], *target[others]]
        total += objective.pool * np.mean(
            [
                info_nce(anchor[i], passage[i], unrelated, objective.temperature)
                for anchor in (question, asked)
                for passage in (english, target)
            ]
        )
    return total / len(question)


@pytest.mark.parametrize(
    "objective",
    [Objective(), Objective(1, 0), Objective(0, 1, 0, 0.2), Objective(0.5, 2, 3, 0.1)],
)
def test_loss_equals_the_formula(objective):
    columns = np.random.default_rng(0).normal(size=(4, 6, 12))
    loss = alignment_loss(objective, *torch.tensor(columns))
    assert loss.item() == pytest.approx(by_the_formula(objective, *columns), rel=1e-4)


@pytest.mark.parametrize("scale", [0.01, 1, 300])
def test_gradients_are_finite_when_both_passages_are_equal(scale):
    torch.manual_seed(0)
    question, english = (scale * torch.randn(4, 384) for _ in range(2))
    columns = [column.clone().requires_grad_() for column in (question, english, english)]
    alignment_loss(Objective(pool=1), *columns).backward()
    assert all(column.grad.isfinite().all() for column in columns)


def test_it_is_a_sentence_transformers_loss(tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(make_encoder(tmp_path), device="cpu").eval()
    columns = [["enaa", "enbb"], ["enaa enab", "enbb enbc"], ["xxaa xxab", "xxbb xxbc"]]
    loss = AlignmentLoss(model)([model.preprocess(texts) for texts in columns], None)
    vectors = [model.encode(texts).astype(float) for texts in columns]
    assert loss.item() == pytest.approx(by_the_formula(Objective(), *vectors, vectors[0]), rel=1e-3)
    with pytest.raises(InputError, match="2 columns"):
        AlignmentLoss(model)([model.preprocess(texts) for texts in columns[:2]], None)
