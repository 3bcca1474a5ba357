import numpy as np
import pytest

from tts_rag import Index, Settings, Source
from tts_rag.encoding.encoder import load_encoder
from tts_rag.index.loose import rank_passages

PAGE = [
    "Simmer the lentil soup for an hour, and season it at the end.",
    "The court dismissed the appeal on Tuesday.",
    "Jupiter has dozens of moons, most of them tiny.",
    "She scored twice in the second half of the final.",
    "Restart the server after every security update.",
    "Interest rates rose sharply last year.",
    "The library lends laptops to students for a week.",
    "Heavy snow closed the mountain pass until March.",
    "Our choir rehearses in the church hall on Mondays.",
    "Bees visit thousands of flowers in a single day.",
    "The Orla bridge was opened to traffic in 1932.",
    "Physicians recommend a daily stroll after supper.",
]


@pytest.fixture
def embedded(monkeypatch):
    encoder, texts = load_encoder(), []
    embed = encoder.embed

    def recording(batch, prompt=""):
        texts.extend(text for text in batch if text in PAGE)
        return embed(batch, prompt)

    monkeypatch.setattr(encoder, "embed", recording)
    return texts


def test_loose_passages_score_as_in_a_search():
    question = "¿Cuándo se abrió el puente?"
    with Index.build([Source(text, text) for text in PAGE]) as index:
        found = {hit.text: hit.score for hit in index.search(question, k=len(PAGE))}
    scores = rank_passages(question, PAGE, Settings())
    assert np.allclose(scores, [found[text] for text in PAGE], atol=0.01)


def test_passages_that_words_rule_out_are_not_embedded(embedded):
    scores = rank_passages("When was the Orla bridge opened?", PAGE, Settings())
    assert "1932" in PAGE[scores.argmax()] and len(embedded) == 6


@pytest.mark.parametrize(
    ("question", "word"),
    [("Wann wurde die Orla-Brücke eröffnet?", "1932"), ("Is walking healthy?", "stroll")],
)
def test_where_words_say_little_every_passage_is_embedded(embedded, question, word):
    scores = rank_passages(question, PAGE, Settings())
    assert word in PAGE[scores.argmax()] and embedded == PAGE
