"""The embedded default and a real index behind the endpoint."""

import gc
import shutil
import weakref

import pytest
from langchain_openai import ChatOpenAI

from tests.serving.running import QUESTION, SOURCES, error_of, running, user
from tts_rag import Citation, Index, Pipeline, Source
from tts_rag.records import Passage
from tts_rag.serving.documents import at_its_own_line


def test_the_sdk_and_langchain_get_a_filtered_cited_answer(real):
    reply = real.sdk.chat.completions.create(model="tts-rag", messages=[user(QUESTION)])
    content = reply.choices[0].message.content

    answer, _, appendix = content.partition("\n\nSources:\n- [1] ")
    assert answer == reply.tts_rag["text"] and "1932" in answer and "1957" not in answer
    assert "Says 1957" in appendix.partition("Set aside:")[2]
    with real.sdk.chat.completions.stream(model="tts-rag", messages=[user(QUESTION)]) as stream:
        assert stream.get_final_completion().choices[0].message.content == content
    assert real.sdk.responses.create(model="tts-rag", input=QUESTION).output_text == content
    model = ChatOpenAI(model="tts-rag", base_url=f"{real.url}/v1", api_key="wide")
    assert model.invoke(QUESTION).text == content


def test_a_follow_up_is_searched_with_its_subject(real):
    earlier = [user("Who built the Orla bridge?"), {"role": "assistant", "content": "The town."}]

    result = real.chat(key="wide", messages=[*earlier, user("When?")], explain=True).json()

    assert "Orla bridge" in result["tts_rag"]["question"]
    assert "sample/archive/bridge-record.md" in [s["id"] for s in result["tts_rag"]["sources"]]


@pytest.mark.parametrize(
    ("question", "fields", "found"),
    [
        (QUESTION, {"where": {"path": "*"}}, True),
        (QUESTION, {"filter": False, "stream": True}, True),
        ("Summarise bridge-record.md", {}, True),
        (QUESTION, {"where": {"path": "sample/archive"}}, False),
        (QUESTION, {"where": {"not": {"path": "sample/web"}}}, False),
    ],
)
def test_nothing_outside_a_key_s_filter_appears(real, question, fields, found):
    reply = real.chat(question, key="narrow", explain=True, **fields)

    assert reply.is_success and ("sample/web/" in reply.text) == found
    assert "sample/archive" not in reply.text and "granite" not in reply.text
    assert "in 1932" not in reply.text


@pytest.mark.parametrize(
    "where",
    [
        {"path": "a" * 60_000},
        {"path": ["a"] * 2_000},
        {"metadata": {str(n): 1 for n in range(2_000)}},
        {"date": "0000"},
        {"date": {"from": None, "to": [1]}},
        "deep",
    ],
    ids=lambda where: str(where)[:20],
)
def test_a_filter_too_much_for_the_index_is_400(real, where):
    if where == "deep":
        where = {}
        for _ in range(400):
            where = {"not": where}

    error_of(real.chat(key="narrow", where=where), 400)


def test_select_filters_the_sources_that_a_request_brings(real):
    reply = real.http.post("/v1/select", json={"question": QUESTION, "sources": SOURCES})

    assert [v["source_id"] for v in reply.json()["verdicts"] if not v["kept"]] == ["blog"]


def test_a_rebuilt_index_is_served_at_once_and_a_lost_one_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("tts_rag.serving.reloading._SECONDS_BETWEEN_FAILURES", 0)
    folder, opened = tmp_path / "index", []

    def build(year):
        index = Index.build(Source("a", f"The Orla bridge opened in {year}."), out=folder)
        opened.append(weakref.ref(index))
        return index

    with running(Pipeline(), build(1932)) as served:
        assert "in 1932" in served.chat().text
        shutil.rmtree(folder)
        assert "in 1932" in served.chat().text
        build(1941)  # its generation has the same number as the first
        assert "in 1941" in served.chat().text
        build(1957)
        assert "in 1957" in served.chat().text

        assert served.metric('tts_rag_index_reloads_total{result="loaded"}') == 2
        gc.collect()
        assert opened[0]() is None


def test_a_document_is_given_only_within_the_key_s_filter(real):
    def fetched(source_id, key):
        headers = {"authorization": f"Bearer {key}"}
        return real.http.post("/v1/document", json={"id": source_id}, headers=headers)

    record = "sample/archive/bridge-record.md"

    assert "412 metres" in fetched(record, "wide").json()["passages"][0]["plain"]
    assert error_of(fetched(record, "narrow"), 404) == error_of(fetched("nothing", "narrow"), 404)


@pytest.mark.parametrize(
    ("location", "own"),
    [("line 3, Fees", "line 6, Fees"), ("paragraph 3", "paragraph 5"), ("page 3", "page 3")],
)
def test_a_citation_names_its_quote_s_own_line(location, own):
    passages = [Passage("It is free.", "line 1"), Passage("# Fees\n\nOne.\nIt is free.", location)]

    assert at_its_own_line(Citation(1, "a", "It is free.", location), passages).location == own
