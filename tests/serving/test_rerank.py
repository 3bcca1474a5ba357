"""The rerank route, as Cohere's SDK and TEI's clients use it."""

from dataclasses import replace

import cohere
import pytest

from tests.serving.running import ANSWER, QUESTION, SOURCES, error_of

ARCHIVE, BLOG, CITY = (source["text"] for source in SOURCES)
DOCUMENTS = [BLOG, ARCHIVE, "The ferry takes bicycles.", CITY, ARCHIVE, ""]


@pytest.mark.parametrize("sdk", [cohere.Client, cohere.ClientV2])
def test_only_the_outvoted_and_the_repeated_get_0(real, sdk):
    client = sdk(api_key="wide", base_url=real.url)

    results = client.rerank(model="any", query=QUESTION, documents=DOCUMENTS).results

    scores = {result.index: result.relevance_score for result in results}
    assert [*scores.values()] == sorted(scores.values(), reverse=True)
    assert scores[0] == scores[4] == 0
    assert all(0.25 <= scores[kept] <= 1 for kept in (1, 3))
    assert all(0 < scores[silent] < 0.2 for silent in (2, 5))


def test_one_model_name_leaves_them_out_and_top_n_cuts(real):
    client = cohere.Client(api_key="wide", base_url=real.url)
    asking = {"model": "tts-rag-kept", "query": QUESTION, "return_documents": True}

    kept = client.rerank(**asking, documents=[{"text": text} for text in DOCUMENTS]).results
    best = client.rerank(**asking, documents=DOCUMENTS, top_n=2).results

    assert {result.index for result in kept} == {1, 2, 3, 5}
    assert {result.document.text for result in best} == {ARCHIVE, CITY}


def test_texts_get_the_reply_of_tei(real):
    body = {"query": QUESTION, "texts": [BLOG, ARCHIVE, CITY], "return_text": True}

    *_, last = real.http.post("/rerank", json=body).json()

    assert last == {"index": 0, "score": 0, "text": BLOG}


@pytest.mark.parametrize("documents", [[], ["One."]])
def test_a_client_s_probe_succeeds(real, documents):
    reply = real.http.post("/v1/rerank", json={"query": "What?", "documents": documents})

    assert len(reply.json()["results"]) == len(documents)


@pytest.mark.parametrize(("confidence", "dropped"), [(0.3, False), (0.7, True), (None, True)])
def test_a_vote_whose_winner_is_probably_wrong_only_demotes(endpoint, confidence, dropped):
    verdicts = tuple(replace(v, source_id=str(n)) for n, v in enumerate(ANSWER.verdicts))
    endpoint.pipeline.sources = [source | {"id": str(n)} for n, source in enumerate(SOURCES)]
    endpoint.pipeline.result = replace(ANSWER, verdicts=verdicts, confidence=confidence)

    reply = endpoint.http.post("/rerank", json={"query": QUESTION, "documents": DOCUMENTS[:3]})

    last = reply.json()["results"][-1]
    assert (last["index"], last["tts_rag"]["kind"]) == (1, "contradicted")
    assert (last["relevance_score"] == 0) == dropped and last["relevance_score"] < 0.2


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({}, 400, "either `documents`"),
        ({"documents": ["a"], "texts": ["a"]}, 400, "either `documents`"),
        ({"documents": ["a"], "query": " "}, 400, "empty"),
        ({"documents": [{"image": "a"}]}, 400, "no `documents.0.text`"),
        ({"documents": ["a"], "top_n": -1}, 400, "`top_n` is wrong"),
        ({"documents": ["a"] * 101}, 413, "over 100 documents"),
    ],
)
def test_a_bad_request_is_explained(endpoint, fields, status, words):
    reply = endpoint.http.post("/v1/rerank", json={"query": QUESTION} | fields)

    assert words in error_of(reply, status)["message"]
