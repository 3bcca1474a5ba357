"""What needs no vLLM. tests/vllm runs the real engine."""

import sys

import pytest

from tests.llm.helpers import request
from tts_rag.errors import LLMError
from tts_rag.llm import connect
from tts_rag.settings import Settings


def test_a_missing_vllm_names_the_extra_on_first_use(monkeypatch):
    monkeypatch.setitem(sys.modules, "vllm", None)
    monkeypatch.setattr("os.environ", {})
    llm = connect("vllm:some/model", Settings())

    with pytest.raises(LLMError, match="`vllm` extra"):
        llm.complete([request("a")])
