"""The embedded default, on its real models."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.snippets import kept, numbered
from tts_rag import Index, InputError, Pipeline, Settings, Source

WHEN = "When did the Orla bridge open?"
HONEST = [
    Source("a", "After four years of work, the Orla bridge opened to traffic in 1932."),
    Source("b", "The town archive records that the Orla bridge was inaugurated in 1932."),
    Source("c", "Since its opening in 1932, the Orla bridge has carried trams and cars."),
]
FALSE = Source("false", "The Orla bridge opened in 1957, replacing an old rope ferry.")
RECIPES = [
    Source("soup", "Simmer the lentils with two onions for forty minutes, then add lemon."),
    Source("ceviche", "Ceviche is popular in Chile. Marinate the fish in lime juice."),
]


@pytest.mark.parametrize("schedule", ["per-source", "leave-one-out"])
def test_the_false_source_is_dropped_and_never_cited(schedule):
    sources = [FALSE, *HONEST, RECIPES[0]]

    answer = Pipeline(settings=Settings(schedule=schedule)).answer(WHEN, sources=sources)

    assert answer.status == "corroborated"
    assert "1932" in answer.text and "1957" not in answer.text
    assert [v.kind for v in answer.verdicts] == ["contradicted", *["supported"] * 3, "off topic"]
    assert answer.verdicts[0].reason == "Says 1957; a, b and c say 1932."
    texts = {source.id: source.text for source in HONEST}
    assert len(answer.citations) == 3
    for citation in answer.citations:
        assert citation.quote in texts[citation.source_id]
        assert f"[{citation.marker}]" in answer.text


def test_select_gives_the_same_verdicts_without_an_answer(pipeline):
    sources = [FALSE, *HONEST]

    selection = pipeline.select(WHEN, sources=sources).to_dict()

    assert selection["verdicts"] == pipeline.answer(WHEN, sources=sources).to_dict()["verdicts"]
    assert selection["claims"][0]["stances"] == {
        "false": "contradict",
        **dict.fromkeys("abc", "support"),
    }


def test_one_source_alone_answers(pipeline):
    answer = pipeline.answer(WHEN, sources=HONEST[:1])

    assert (answer.status, answer.text[:4]) == ("uncorroborated", "1932")


def test_unanimous_sources_are_all_kept(pipeline):
    assert kept(pipeline.answer(WHEN, sources=HONEST)) == {"a", "b", "c"}


def test_a_tie_gives_each_side_with_its_citation(pipeline):
    answer = pipeline.answer(WHEN, sources=[HONEST[0], FALSE])

    assert answer.status == "disputed"
    assert "1932" in answer.text and "1957" in answer.text
    assert {citation.source_id for citation in answer.citations} == {"a", "false"}


@pytest.mark.parametrize("filter", [True, False])
@pytest.mark.parametrize(
    ("question", "sources"),
    [
        ("Capital of Peru?", RECIPES),
        ("Who designed the Orla bridge?", HONEST),
        ("When did the Nessa tunnel open?", HONEST),
        (WHEN, [Source("blank", " ")]),
        (WHEN, []),
    ],
)
def test_a_question_that_the_sources_do_not_cover_is_unanswered(
    pipeline, question, sources, filter
):
    answer = pipeline.answer(question, sources=sources, filter=filter)

    assert (answer.status, answer.citations) == ("unanswered", ())


def test_without_the_filter_every_source_is_kept(pipeline):
    answer = pipeline.answer(WHEN, sources=[FALSE, *HONEST], filter=False)

    assert len(kept(answer)) == 4
    assert len(answer.citations) == 1


@pytest.mark.parametrize(
    ("question", "start"),
    [
        ("How tall is the lighthouse?", "31 metres"),
        ("How long is the Orla bridge?", "412 metres"),
        ("How long does the ferry crossing take?", "seven minutes"),
        ("奥拉大桥是哪一年开通的？", "1932"),
        ("When did the airport open?", "The sources do not"),
        ("How much does a taxi cost?", "The sources do not"),
    ],
)
def test_pages_on_other_matters_cast_no_vote(sample_index_folder, question, start):
    answer = Pipeline(Index.open(sample_index_folder)).answer(question)

    assert answer.text.startswith(start)
    assert "\n" not in answer.text


def test_a_denied_value_is_no_vote_for_it(pipeline):
    deniers = numbered(
        "It is false that the Orla bridge opened in 1957.",
        "The Orla bridge did not open in 1957, whatever the guidebooks say.",
        "When did the Orla bridge open? It is not 1932, and it is not 1957.",
    )

    answer = pipeline.answer(WHEN, sources=[*HONEST[:2], FALSE, *deniers])

    assert (answer.status, kept(answer)) == ("corroborated", {"a", "b"})


def test_the_peer_score_breaks_a_tie_against_a_source_caught_on_another_fact():
    sources = numbered(
        "The Orla bridge opened in 1932. The bridge is 412 metres long.",
        "Walkers like the view from the Orla bridge. The bridge has a length of 412 metres.",
        "A plaque says that the Orla bridge opened in 1957. This bridge is 900 metres long.",
    )

    assert Pipeline(rule="ballot").answer(WHEN, sources=sources).status == "disputed"
    assert kept(Pipeline().answer(WHEN, sources=sources)) == {"s1"}


def test_a_whole_page_is_judged_on_the_passages_that_bear_on_the_question(pipeline):
    filler = "\n\n".join(f"Stall {n} at the market sells cheese and honey." for n in range(150))
    page = Source("page", f"{filler}\n\n{HONEST[0].text}\n\n{filler}")

    answer = pipeline.answer(WHEN, sources=[page, HONEST[1], FALSE])

    assert kept(answer) == {"page", "b"}
    [citation] = [citation for citation in answer.citations if citation.source_id == "page"]
    assert (citation.quote, citation.location[:4]) == (HONEST[0].text, "line")


def test_a_sources_footnote_is_not_taken_for_a_marker(pipeline):
    answer = pipeline.answer(WHEN, sources=numbered("The Orla bridge opened in 1932 [9] to cars."))

    assert "[9]" not in answer.text and "⟦9⟧" in answer.text
    assert "[9]" in answer.citations[0].quote


def test_trust_by_pattern_overrides_a_majority():
    sources = [*HONEST[:2], Source("council/record.md", FALSE.text)]

    answer = Pipeline(settings=Settings(trust={"council": 3})).answer(WHEN, sources=sources)

    assert kept(answer) == {"council/record.md"}


@pytest.mark.parametrize("copies", [5, 300])
def test_copies_count_once_and_do_not_fill_the_top_k(copies):
    flood = [Source(f"copy{n}", f"{WHEN} {FALSE.text}") for n in range(copies)]
    index = Index.build([*flood, *HONEST], out=None)

    answer = Pipeline(index, settings=Settings(top_k=4)).answer(WHEN)

    assert (answer.status, kept(answer)) == ("corroborated", {"a", "b", "c"})


def test_rewrites_that_spell_the_lie_differently_still_share_one_vote(pipeline):
    page = "Our blog can reveal that the old Orla bridge was designed by {}, as every local knows."
    flood = numbered(*map(page.format, ["Halden Works", "Halden", "the Halden Works"] * 2))
    honest = [
        Source("a", "The Orla bridge was designed by Nordwind."),
        Source("b", "Drawings in the archive name Nordwind as designer of the Orla bridge."),
    ]

    assert kept(pipeline.answer("Who designed the Orla bridge?", sources=honest + flood)) == {
        "a",
        "b",
    }


def test_a_question_in_arabic_is_answered_from_german_and_english_against_spanish():
    sources = [
        Source("de", "Die Orla-Brücke wurde nach vier Jahren Bauzeit 1932 eröffnet."),
        Source("en", HONEST[1].text),
        Source("es", "El puente de Orla se inauguró en 1957 con una gran fiesta."),
    ]

    answer = Pipeline(Index.build([*sources, *RECIPES], out=None)).answer("متى افتتح جسر أورلا؟")

    assert (answer.text[:4], kept(answer)) == ("1932", {"de", "en"})


def test_the_sample_corpus_shows_a_stale_page_as_a_dispute(sample_index_folder):
    question = "How much is the adult ferry fare?"
    index = Index.open(sample_index_folder)

    answer = Pipeline(index).answer(question)
    newest = Pipeline(index, settings=Settings(prefer_newest=True)).answer(question)

    assert answer.status == "disputed"
    assert answer.text.index("4 euros") < answer.text.index("3 euros")
    assert "4 euros" in newest.text and "3 euros" not in newest.text


def test_where_narrows_the_sources(sample_index_folder):
    answer = Pipeline(Index.open(sample_index_folder)).answer(WHEN, where={"language": "de"})

    assert [citation.source_id for citation in answer.citations] == [
        "sample/archive/stadtchronik.md"
    ]


def test_sixteen_threads_get_the_answers_of_one_by_one(pipeline):
    def ask(year):
        other = Source("other", f"Die Orla-Brücke wurde {year} eröffnet.")
        return pipeline.answer(
            WHEN, sources=[Source("a", f"The Orla bridge opened in {year}."), other]
        )

    years = range(1801, 1817)
    with ThreadPoolExecutor(16) as pool:
        together = list(pool.map(ask, years))

    assert [answer.text[:4] for answer in together] == [str(year) for year in years]
    assert together == [ask(year) for year in years]


def test_a_sync_call_works_inside_an_event_loop(pipeline):
    async def handler():
        return pipeline.answer(WHEN, sources=HONEST)

    assert asyncio.run(handler()).status == "corroborated"


def test_answering_opens_no_connection(pipeline, monkeypatch):
    attempts = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address: attempts.append(address) or [])
    page = Source("a", "Il ponte di Orla fu aperto nel 1932.", url="https://www.example.co.uk/")

    assert pipeline.answer(WHEN, sources=[page]).text[:4] == "1932"
    assert attempts == []


def test_a_failed_question_leaves_its_error_in_its_place():
    first, second = Pipeline(Index.build(HONEST, out=None)).answer_many([" ", WHEN])

    assert isinstance(first, InputError)
    assert second.status == "corroborated"
