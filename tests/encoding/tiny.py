"""An untrained encoder that is made on the spot, and a toy language for it to learn."""

import json
import random
from pathlib import Path

ENGLISH = [f"en{letter}{other}" for letter in "abcd" for other in "abcdef"]
FOREIGN = [word.replace("en", "xx", 1) for word in ENGLISH]


def make_encoder(folder: Path, seed: int = 0, width: int = 32) -> str:
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

    words = ["[PAD]", "[UNK]", "query", "passage", ":", *ENGLISH, *FOREIGN]
    tokenizer = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", unk_token="[UNK]", model_max_length=64
    ).save_pretrained(folder)
    torch.manual_seed(seed)
    config = BertConfig(
        vocab_size=len(words),
        hidden_size=width,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=64,
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


def write_triples(path: Path, count: int = 300) -> Path:
    draw = random.Random(0)
    rows = []
    for _ in range(count):
        english = " ".join(draw.sample(ENGLISH, 5))
        question = " ".join(english.split()[:4])
        rows.append(
            {
                "query_en": question,
                "passage_en": english,
                "passage_target": english.replace("en", "xx"),
                "query_target": question.replace("en", "xx"),
            }
        )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path
