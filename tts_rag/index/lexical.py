"""BM25 over passages."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from tts_rag.encoding.encoder import Vectors
from tts_rag.index.terms import passage_terms, word_terms, words


@dataclass
class LexicalIndex:
    terms: dict[str, int]
    languages: list[str]
    arrays: dict[str, Any]

    @classmethod
    def build(cls, rows: Iterable[tuple[str, str | None, str]]) -> LexicalIndex:
        import bm25s

        terms: dict[str, int] = {}
        documents, languages = [], []
        for text, title, language in rows:
            found = passage_terms(words(f"{title or ''}\n{text}"), language)
            documents.append([terms.setdefault(term, len(terms)) for term in found])
            languages.append(language)
        arrays = {"data": np.zeros(0), "indices": np.zeros(0, int), "indptr": np.zeros(1, int)}
        if terms:
            built = bm25s.BM25().build_index_from_ids(list(terms.values()), documents, False)
            arrays = {name: built[name] for name in arrays}
        return cls(terms, languages, arrays)

    @classmethod
    def load(cls, generation: Path) -> LexicalIndex:
        terms, languages = orjson.loads((generation / "terms.json").read_bytes())
        return cls(terms, languages, dict(np.load(generation / "bm25.npz")))

    def save(self, generation: Path) -> None:
        (generation / "terms.json").write_bytes(orjson.dumps([self.terms, self.languages]))
        np.savez(generation / "bm25.npz", **self.arrays)

    def scores(self, query: str) -> Vectors:
        scores = np.zeros(len(self.languages), np.float32)
        forms = {
            t for w in words(query) for code in set(self.languages) for t in word_terms(w, code)
        }
        for term in sorted(forms & self.terms.keys()):
            span = slice(*self.arrays["indptr"][self.terms[term] :][:2])
            scores[self.arrays["indices"][span]] += self.arrays["data"][span]
        return scores
