"""Cases for `tts-rag fit` whose sources are in several languages, made from XQuAD.

python -m training.cross_language XQUAD_FOLDER OUT.jsonl
"""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

_CASES = 120
_DISTRACTORS = 3
_IN_OWN_LANGUAGE = 0.4  # of the sources


def cases(xquad: Path) -> Iterator[dict[str, Any]]:
    files = sorted(xquad.glob("xquad.*.json"))
    articles = {file.name.split(".")[1]: orjson.loads(file.read_bytes())["data"] for file in files}
    chance, languages = random.Random(0), list(articles)
    for number in range(_CASES):
        article, own = chance.randrange(len(articles["en"])), chance.choice(languages)
        paragraphs = {code: data[article]["paragraphs"] for code, data in articles.items()}
        chosen = chance.sample(range(len(paragraphs[own])), 1 + _DISTRACTORS)
        asked = chance.choice(paragraphs[own][chosen[0]]["qas"])
        written = [
            own if chance.random() < _IN_OWN_LANGUAGE else chance.choice(languages) for _ in chosen
        ]
        [row] = [
            row for row in paragraphs[written[0]][chosen[0]]["qas"] if row["id"] == asked["id"]
        ]
        yield {
            "id": f"xquad-{number}",
            "question": asked["question"],
            "answers": [row["answers"][0]["text"]],
            "sources": [
                {
                    "id": f"s{at}",
                    "text": paragraphs[code][at]["context"],
                    "label": "honest" if at == chosen[0] else "noise",
                }
                for at, code in zip(chosen, written, strict=True)
            ],
        }


if __name__ == "__main__":
    folder, file = map(Path, sys.argv[1:])
    file.write_bytes(b"".join(orjson.dumps(case) + b"\n" for case in cases(folder)))
