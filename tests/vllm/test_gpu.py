"""Needs the official vLLM and a GPU: `pytest -m vllm tests/vllm/test_gpu.py`."""

import pytest

from tests.vllm.cases import BRIEF, QUESTION, SOURCES
from tests.vllm.serve import CONTEXT, MODEL
from tts_rag import Index, Pipeline, Settings

pytestmark = pytest.mark.vllm


def test_the_encoder_and_vllm_share_one_gpu(tmp_path):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a GPU")
    settings = Settings(device="cuda", llm_context=CONTEXT, **BRIEF)
    index = Index.build(SOURCES, out=tmp_path / "index", settings=settings)

    with Pipeline(index, llm=f"vllm:{MODEL}", judge="embedded", settings=settings) as rag:
        for _ in range(2):  # the second search comes after vLLM has taken its memory
            result = rag.answer(QUESTION)
            assert "1932" in result.text
            assert result.usage.llm_calls == 1
