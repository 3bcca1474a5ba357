import math
import random
import unicodedata

import bm25s
import numpy as np
import pytest
from rank_bm25 import BM25Okapi

from tts_rag.index import postings
from tts_rag.index.lexical import LexicalIndex, hash_terms
from tts_rag.index.terms import passage_terms, query_terms


def build(corpus):
    return LexicalIndex.join(LexicalIndex.pieces(map(hash_terms, corpus)))


def scores(index, terms, passages):
    return index.scores(list(terms), np.arange(passages)).sum(axis=0)


def zipf_corpus(passages, words=12):
    draw = np.random.default_rng(0)
    return np.exp(draw.random((passages, words)) * np.log(5000)).astype(int)


def bm25(query, texts, language="en"):
    index = build(passage_terms(text, language) for text in texts)
    return scores(index, set().union(*query_terms(query, [language])), len(texts))


@pytest.mark.parametrize(
    ("language", "query", "holder", "other"),
    [
        ("zh", "首都", "北京是中国的首都", "上海是中国的大城市"),
        ("ja", "首都", "東京は日本の首都です", "大阪は日本の都市です"),
        ("th", "เมืองหลวง", "กรุงเทพเป็นเมืองหลวงของประเทศไทย", "ฉันชอบกินข้าวผัด"),
        ("ko", "서울", "서울은 한국의 수도이다", "부산은 항구 도시이다"),
        ("hi", "किताब", "यह किताब नई है", "वह कातिब पुराना है"),
        ("fr", "café", unicodedata.normalize("NFD", "Un café noir"), "Un thé noir"),
        ("fr", unicodedata.normalize("NFD", "café"), "Un café noir", "Un thé noir"),
        ("fr", "eau", "Il boit de l’eau", "Il boit du thé"),
        ("ar", "1932", "افتتح عام ١٩٣٢", "افتتح عام ١٩٥٧"),
        ("de", "1,200", "Es sind 1.200 Meter", "Es sind 200 Meter"),
        ("en", "bridges", "The bridge's span", "The ferry's deck"),
    ],
)
def test_only_the_passage_with_the_word_scores(language, query, holder, other):
    without, held = bm25(query, [other, holder], language)
    assert without == 0 < held


def test_a_term_in_one_of_two_in_both_and_in_none():
    texts = ["red bridge", "blue bridge"]
    assert (bm25("red", texts) > 0).tolist() == [True, False]
    assert (bm25("bridge", texts) > 0).all()
    assert not bm25("ferry", texts).any()
    assert not bm25("ferry", ["…", "!"]).any()


def test_scores_equal_rank_bm25_given_lucene_term_weights():
    class Reference(BM25Okapi):
        def _calc_idf(self, frequencies):
            for term, count in frequencies.items():
                self.idf[term] = math.log(1 + (self.corpus_size - count + 0.5) / (count + 0.5))

    draw = random.Random(0)
    vocabulary = [f"w{n}" for n in range(40)]
    corpus = [draw.choices(vocabulary, k=draw.randint(1, 30)) for _ in range(60)]
    index, reference = build(corpus), Reference(corpus, k1=1.5, b=0.75)
    for _ in range(20):
        query = draw.sample([*vocabulary, "absent"], 4)
        expected = reference.get_scores(query) / 2.5  # Lucene leaves out the factor k1 + 1
        assert scores(index, query, 60) == pytest.approx(expected, rel=1e-5)


def test_an_index_sorted_on_disk_scores_as_bm25s_does(tmp_path, monkeypatch):
    monkeypatch.setattr(postings, "_RUN_BYTES", 5000)
    corpus = [[f"w{n}" for n in row[: 1 + row[0] % 12]] for row in zipf_corpus(2000)]
    LexicalIndex.write(tmp_path, LexicalIndex.pieces(map(hash_terms, corpus), tmp_path))
    index, reference = LexicalIndex.load(tmp_path), bm25s.BM25(method="lucene")
    reference.index(corpus, show_progress=False)
    for query in map(sorted, map(set, corpus[:30])):
        expected = reference.get_scores(query)
        assert scores(index, query, 2000) == pytest.approx(expected, rel=1e-5)
    assert len(list(tmp_path.iterdir())) == 4


def test_the_best_of_300000_passages_are_exact_without_scoring_them_all(tmp_path):
    corpus = zipf_corpus(300_000, words=8)
    hashes = np.frombuffer(hash_terms(map(str, range(5000))), "<u8")
    LexicalIndex.write(tmp_path, LexicalIndex.pieces(map(bytes, hashes[corpus]), tmp_path))
    index, everything = LexicalIndex.load(tmp_path), np.arange(len(corpus))
    queries = [*corpus[:8], [1, 2, 3], [4999], [1, 4000, 4001], [7777]]
    for query in (sorted(set(map(str, query))) for query in queries):
        totals = scores(index, query, len(corpus))
        for allowed in (None, everything % 3 == 0, everything < 40):
            eligible = totals if allowed is None else totals * allowed
            wanted = np.sort(eligible[eligible > 0])[::-1][:16]
            assert eligible[index.best(query, 16, len(corpus), allowed)] == pytest.approx(wanted)
