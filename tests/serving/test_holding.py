"""Neither a connection, nor a body, nor a long source holds the server."""

import contextlib

import pytest

from tests.serving.running import QUESTION, error_of, running, wait_until
from tts_rag import Pipeline, Source
from tts_rag.encoding.encoder import Encoder
from tts_rag.ingest.passages import split_passages
from tts_rag.journal import Cancelled, Journal
from tts_rag.models.toolkit import Toolkit
from tts_rag.retrieve import long_sources
from tts_rag.runtime.network import Network
from tts_rag.serving import connections, intake
from tts_rag.settings import Settings

HEAD = b"POST /v1/select HTTP/1.1\r\nHost: localhost\r\n"
UNFINISHED = HEAD + b"Content-Length: 100000\r\n\r\n" + b" " * 90_000
FILLER = [f"Im Lager {n} wurden am Montag {n * 7} Kisten mit Äpfeln gezählt." for n in range(60)]


def bytes_held(served):
    return served.server.config.app.state.intake._held


def is_closed(client):
    with contextlib.suppress(ConnectionError):
        return client.recv(1) == b""
    return True


@pytest.mark.parametrize("sent", [b"", HEAD], ids=["silent", "half a head"])
def test_a_connection_that_sends_no_whole_head_is_closed(endpoint, monkeypatch, sent):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 0.05)

    with endpoint.connect(sent) as client:
        assert is_closed(client)


def test_at_the_limit_the_longest_idle_connection_makes_room(monkeypatch):
    monkeypatch.setattr(connections, "HEAD_SECONDS", 600)
    with running(serve_max_connections=2) as served, served.connect() as first, served.connect():
        assert served.http.get("/health").is_success
        assert is_closed(first)


def test_an_unfinished_large_body_holds_a_place_in_the_queue_until_its_client_leaves():
    with running(serve_workers=1, serve_queue=0) as served:
        with served.connect(UNFINISHED):
            wait_until(lambda: bytes_held(served))
            error_of(served.chat(), 429)

        wait_until(lambda: served.chat().is_success)


def test_unfinished_bodies_share_a_budget_of_memory_that_small_ones_do_not_need(monkeypatch):
    monkeypatch.setattr(intake, "_FULL_BODIES_HELD", 1)
    with running(serve_max_body=100_000) as served, served.connect(UNFINISHED):
        wait_until(lambda: bytes_held(served) == 90_000)

        error_of(served.chat(sources=["a" * 70_000]), 429)
        assert served.chat().is_success


def test_a_cancelled_question_starts_no_further_batch_of_a_model(monkeypatch):
    journal, toolkit, batches, run = Journal(), Toolkit(Settings()), [], Network._run
    toolkit.relevance(QUESTION, [QUESTION])

    def cancelling(*arguments):
        batches.append(run(*arguments))
        journal.cancel()
        return batches[-1]

    monkeypatch.setattr(Network, "_run", cancelling)
    monkeypatch.setattr("tts_rag.runtime.network._BATCH_TOKENS", 1)
    with pytest.raises(Cancelled), journal.timing("retrieve"):
        toolkit.relevance(QUESTION, [f"{id(journal)}: {text}" for text in FILLER[:3]])
    assert len(batches) == 1


def test_a_long_source_is_narrowed_across_languages_before_it_is_embedded(monkeypatch):
    sentences = [*FILLER[:40], "Die Brücke über die Orla wurde 1932 eröffnet.", *FILLER[40:]]
    text = "".join(f"# Teil {n}\n{sentence}\n" for n, sentence in enumerate(sentences))
    embedded, embed = [], Encoder.embed
    monkeypatch.setattr(long_sources, "_EMBEDDED", 4)
    monkeypatch.setattr(long_sources, "_BATCH", 25)
    monkeypatch.setattr(Encoder, "embed", lambda *given: embedded.extend(given[1]) or embed(*given))
    sources = [Source("a", text), Source("b", "The ferry takes bicycles.")]
    journal = Journal()

    answer = Pipeline().answer(QUESTION, sources=sources, journal=journal)

    assert answer.text.startswith("1932") and journal.passages["b"]
    assert len({text for text in embedded if "Kisten" in text}) == 2


def test_splitting_in_blocks_keeps_every_word_heading_and_line(monkeypatch):
    monkeypatch.setattr(long_sources, "_BLOCK", 600)
    lines = ["# Lager", "## Nord", *FILLER[:30], "## Süd", *FILLER[30:]]
    source = Source("a", "\n".join(lines))

    passages = long_sources.split_in_blocks(source)

    assert "\n".join(passage.text for passage in passages) == source.text
    assert {p.headings for p in passages} == {p.headings for p in split_passages(source)}
    line = lines.index(passages[-1].text.splitlines()[0]) + 1
    assert passages[-1].location == f"line {line}, Süd"
