"""Confidence, nearest passages, dates and superseded sources, as clients get them."""

from dataclasses import replace

from tests.serving.running import ANSWER
from tts_rag import Citation, Verdict
from tts_rag.records import Kind

QUOTE = r"It **opened** in [1932](/history)\."
CITED = Citation(1, "old", QUOTE, date="2019", url="https://old.example/")
DATED = replace(
    ANSWER,
    text="1932 [1]",
    citations=(CITED,),
    verdicts=(Verdict("old", False, None, Kind.SUPERSEDED, "It has a later edition."),),
    confidence=0.75,
    related=(replace(CITED, marker=2),),
)


def test_the_content_has_plain_quotes_and_the_result_verbatim_ones(endpoint):
    endpoint.pipeline.result = DATED
    endpoint.pipeline.sources = [{"id": "old", "text": f"## History\n{QUOTE}"}]

    reply = endpoint.chat(explain=True).json()

    result = reply["tts_rag"]
    assert reply["choices"][0]["message"]["content"] == (
        "1932 [1]\n\nSources:\n- [1] old, 2019: “It opened in 1932.”"
        "\n\nSet aside:\n- old: It has a later edition."
    )
    assert (result["confidence"], result["verdicts"][0]["kind"]) == (0.75, "superseded")
    for cited in (*result["citations"], *result["related"]):
        assert (cited["quote"], cited["date"], cited["url"]) == (QUOTE, "2019", CITED.url)
    assert result["plain_quotes"] == ["It opened in 1932."]
    assert result["sources"][0]["passages"][0]["plain"] == "History\nIt opened in 1932."


def test_the_schema_describes_every_field_of_the_result(endpoint):
    schema, result = endpoint.http.get("/openapi.json").json(), DATED.to_dict()

    shapes = schema["components"]["schemas"]
    reply = schema["paths"]["/v1/chat/completions"]["post"]["responses"]["200"]
    assert reply["content"]["application/json"]["schema"]["$ref"].endswith("/Reply")
    assert shapes["Answer"]["properties"].keys() == result.keys()
    assert shapes["Citation"]["properties"].keys() == result["citations"][0].keys()
    assert "superseded" in shapes["Kind"]["enum"]
