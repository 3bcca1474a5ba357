"""A question's form, from a linear probe on the multilingual encoder's vector.

Run as a module to train the shipped weights; `make weights` does.
"""

from __future__ import annotations

import argparse
import functools
import random
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from tts_rag.parts import Form
from tts_rag.voting.copies import Embed

WEIGHTS = Path(__file__).parents[2] / "weights" / "forms.safetensors"
EXAMPLES = Path(__file__).with_name("examples.toml")
_FORMS = sorted(Form)
_SURE = 0.7  # in doubt, a question asks for a value
_SURE_OF_DOCUMENTS = 0.35  # people ask these more openly, and a summary holds the value too
# A vector says more of a question's topic than of these few words. Training weighs them too.
_CUES = [
    regex.compile(cue, regex.I)
    for cue in (
        r"\bhow (?:(?:do|can|should|would) (?:i|we|you|one)|to)\b|\bwie \w+ (?:ich|wir|man)\b"
        r"|cómo|^comment|如何|怎么|どうすれば|どのように",
        r"\bsteps\b|procedure|instructions|schritte|ablauf|pasos|étapes|手順|方法|やり方|流れ|步骤",
        r"summar|sum up|overview|outline|run-?down|recap|\bgist\b|\bbrief me|\bdescribe|\bexplain"
        r"|(?:to|should \w+) know|tell me (?:all |more )?about|(?:deal|story|situation) (?:with|on)"
        r"|what are (?:the|our) rules|welche regeln|(?:key|main) (?:points|facts)"
        r"|\bfass\w+ .*zusammen|zusammenfass|überblick|übersicht"
        r"|wissen\b|beachten|erkläre|wichtigste|\br[eé]sum|saber sobre|savoir sur"
        r"|要約|概要|要点|まとめ|知っておく|について(?:教え|説明)|总结|介绍",
        r"\b(?:conditions|requirements|guidelines|options|basics|details|highlights|benefits)\b"
        r"|aware of|in mind|\bsay\W*$|\bwork\W*$|regelungen|bedingungen|vorgaben|geregelt"
        r"|funktioniert|achten|erzähl|was (?:steht|gilt)"
        r"|ルール|決まり|仕組み|内容|注意|どうなって|どんな|どのような",
        r"compar|differ|changed?\b.* (?:between|from) |\bvs\b|versus|vergleich|untersch"
        r"|diferencia|différence|比較|比べ|違[いう]|比较|区别",
        r"\bhow (?:much|many|long|often|old|far|big|soon)|\bwie (?:viel|lang|oft|hoch)|cuánt"
        r"|combien|いくら|何[日回人年時円]|多少|\b(?:when|who|where|wann|wer|wo)\b|いつ|誰|どこ",
    )
]
_CLOSING_QUESTION = regex.compile(r"(?<=\w{3}\. |。)[^.。?？]{16,}[?？]$")
_CUE_SIZE = 2.0
_FILLINGS = 8
_REAL_QUESTIONS = 1500


def form_of(question: str, embed: Embed, of_documents: bool = False) -> Form:
    weights = _weights()
    if ask := _CLOSING_QUESTION.search(question):  # what comes before it only sets the scene
        question = ask[0]
    odds = np.exp(weights["directions"] @ _features([question], embed)[0] + weights["biases"])
    return _choose(odds / odds.sum(), _SURE_OF_DOCUMENTS if of_documents else _SURE)


def _features(questions: Sequence[str], embed: Embed) -> NDArray[np.float32]:
    cues = [[bool(cue.search(question)) for cue in _CUES] for question in questions]
    return np.hstack([embed(questions), _CUE_SIZE * np.array(cues, np.float32)])


def _choose(chances: NDArray[np.float32], sure: float = _SURE) -> Form:
    by_form = dict(zip(_FORMS, chances, strict=True))
    if 1 - by_form.pop(Form.VALUE) < sure:
        return Form.VALUE
    return max(by_form, key=by_form.__getitem__)


@functools.cache
def _weights() -> dict[str, NDArray[np.float32]]:
    return load_file(WEIGHTS)


def _examples(chance: random.Random) -> Iterator[tuple[str, Form, str]]:
    """Yield a question, its form, and the pattern that it fills."""
    for words in tomllib.loads(EXAMPLES.read_text("utf-8")).values():
        for form in Form:
            for pattern in words[form] * _FILLINGS:
                a, b = chance.sample(words["things"], 2)
                yield pattern.format(a=a, b=b, do=chance.choice(words["actions"])), form, pattern


def train(xquad: Path, mlqa: Path) -> None:
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GroupKFold, cross_val_predict

    from training.examples import read_items
    from tts_rag.encoding.encoder import load_encoder
    from tts_rag.settings import DEFAULT_ENCODER

    chance = random.Random(0)
    items = chance.sample(read_items(xquad, mlqa), _REAL_QUESTIONS)
    real = [chance.choice(item.versions).question for item in items]
    real = [text for text in real if not any(cue.search(text) for cue in _CUES[:-1])]  # unlabelled
    rows = [*_examples(chance), *((question, Form.VALUE, question) for question in real)]
    questions, forms, patterns = map(np.array, zip(*rows, strict=True))
    vectors = _features(questions.tolist(), load_encoder(DEFAULT_ENCODER, "cpu").embed)
    probe = LogisticRegression(C=3, max_iter=2000)
    chances = cross_val_predict(
        probe, vectors, forms, groups=patterns, cv=GroupKFold(10), method="predict_proba"
    )
    right = np.array(list(map(_choose, chances))) == forms
    print("On unseen patterns:", *(f"{form} {right[forms == form].mean():.1%}" for form in Form))
    probe.fit(vectors, forms)
    weights = {"directions": probe.coef_, "biases": probe.intercept_}
    save_file({k: np.ascontiguousarray(v, np.float32) for k, v in weights.items()}, WEIGHTS)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("xquad", type=Path, help="folder of xquad.<language>.json files")
    parser.add_argument("mlqa", type=Path, help="MLQA triples with answers, as JSONL")
    train(**vars(parser.parse_args()))
