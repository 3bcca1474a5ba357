from pathlib import Path

import pytest

from tts_rag import InputError, Settings


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_flags_beat_variables_and_variables_beat_the_file(tmp_path, monkeypatch, encoding):
    file = tmp_path / "settings.toml"
    file.write_text('top_k = 3\nrule = "paper"\nllm_timeout = 5\n[trust]\n"é" = 2', encoding)
    monkeypatch.setenv("TTS_RAG_TOP_K", "4")
    monkeypatch.setenv("TTS_RAG_RULE", "ballot")

    settings = Settings.load(file, rule="default", top_k=None)

    assert (settings.rule, settings.top_k, settings.llm_timeout) == ("default", 4, 5)
    assert settings.trust == {"é": 2}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("topk = 3", "no setting topk. Did you mean top_k"),
        ("top_k = 0", "top_k is wrong"),
        ("llm_timeout = 0", "llm_timeout is wrong"),
        ("llm_temperature = inf", "llm_temperature is wrong"),
        ("top_k = ", "is not TOML"),
        ("[trust]\nweb = -1", "trust.web is wrong"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, content, message):
    file = tmp_path / "settings.toml"
    file.write_text(content)

    with pytest.raises(InputError, match=message):
        Settings.load(file)


def test_a_mistyped_variable_is_refused(monkeypatch):
    monkeypatch.setenv("TTS_RAG_SERVICE_HOST", "set by the platform")
    assert Settings.load().top_k == 8

    monkeypatch.setenv("TTS_RAG_TOPK", "3")
    with pytest.raises(InputError, match="Did you mean TTS_RAG_TOP_K"):
        Settings.load()


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[1] / "docs" / "settings.md").read_text("utf-8")

    assert [name for name in Settings.model_fields if f"`{name}`" not in manual] == []
