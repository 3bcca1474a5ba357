"""An encoder without a model, for tests of storage: a text is the sum of its words."""

import re
import zlib
from dataclasses import dataclass, field

import numpy as np

from tts_rag.encoding.encoder import unit
from tts_rag.encoding.prompts import Prompts
from tts_rag.index import build, manifest, preparing
from tts_rag.ingest import passages

_WORDS = unit(np.random.default_rng(0).normal(size=(8192, 32)))


@dataclass
class Work:
    read: list = field(default_factory=list)  # file names
    split: list = field(default_factory=list)  # source ids
    embedded: list = field(default_factory=list)  # texts

    def clear(self):
        for done in vars(self).values():
            done.clear()


class WordEncoder:
    name = revision = "words"
    variant = ""
    width, room, contrast, prompts = _WORDS.shape[1], 60, 1.0, Prompts()

    def __init__(self, work):
        self.vocabulary, self._work = self, work

    def embed(self, texts, prompt=""):
        self._work.embedded += texts
        return np.array([self.embed_query(text) for text in texts])

    def embed_query(self, text):
        return unit(_WORDS[self.subwords([text])[0]].sum(axis=0))

    def count(self, texts):
        return [len(text.split()) for text in texts]

    def subwords(self, texts):
        words = (re.findall(r"\w+", text.lower()) for text in texts)
        return [sorted({zlib.crc32(w.encode()) % len(_WORDS) for w in row}) for row in words]

    def vectors(self, subwords):
        return _WORDS[subwords]


def install(patch):
    work = Work()
    encoder = WordEncoder(work)
    read_file, split_documents = preparing.read_file, passages.split_documents

    def read(file, options):
        work.read.append(file.name)
        return read_file(file, options)

    def split(documents, encoder):
        work.split += [document.source.id for document in documents]
        return split_documents(documents, encoder)

    for module in (build, manifest):
        patch.setattr(module, "load_encoder", lambda *_, **__: encoder)
    patch.setattr(preparing, "read_file", read)
    patch.setattr(passages, "split_documents", split)
    return work


def texts(index):
    return {hit.source_id: hit.text for hit in index.search("returns", 10_000)}
