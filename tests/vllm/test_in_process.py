import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.llm.helpers import request
from tests.vllm.cases import BRIEF, QUESTION, SOURCES, assert_sound
from tests.vllm.serve import CONTEXT, ENVIRONMENT, MODEL, cpu_dtype
from tts_rag import Index, LLMError, Pipeline, Settings, Source
from tts_rag.llm import connect

pytestmark = pytest.mark.vllm


@pytest.fixture(scope="module")
def llm(tmp_path_factory):
    # As in real use, vLLM loads after a search has brought in its own libraries.
    index = Index.build(SOURCES, out=tmp_path_factory.mktemp("vllm") / "index")
    assert index.search(QUESTION)
    index.close()
    options = {"dtype": cpu_dtype(), "enforce_eager": True}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (ENVIRONMENT | os.environ).items():
            patch.setenv(name, value)
        engine = connect(f"vllm:{MODEL}", Settings(llm_context=CONTEXT, vllm_options=options))
        yield engine
        engine.close()


def test_loading_is_silent_and_an_overlong_prompt_fails_alone(llm, capfd):
    short = request("Count from one to one hundred.")

    error, reply = llm.complete([request("lamp " * CONTEXT), short])

    assert isinstance(error, LLMError)
    assert reply.text and reply.prompt_tokens == llm.count_tokens(short)
    assert capfd.readouterr().out == ""


def test_every_step_runs(llm):
    rag = Pipeline(llm=llm, settings=Settings(**BRIEF))
    assert_sound(rag.answer(QUESTION, sources=SOURCES))


def test_threads_that_share_the_engine_get_their_own_answers(llm):
    rag = Pipeline(llm=llm, settings=Settings(splitter="spacy", rule="ballot", **BRIEF))

    def claims(year):
        sources = [Source("a", f"The Orla bridge opened in {year}.")]
        return [claim.text for claim in rag.select(QUESTION, sources=sources).claims]

    years = [1932, 1957] * 2
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(claims, years))

    assert together == [claims(1932), claims(1957)] * 2
    assert all(str(year) in found[0] for year, found in zip(years, together, strict=True))
