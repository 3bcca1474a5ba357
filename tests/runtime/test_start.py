import subprocess
import sys


def loaded_by(script, libraries):
    report = f"import sys; print(sorted(set({libraries!r}) & set(sys.modules)))"
    run = subprocess.check_output([sys.executable, "-c", f"{script}\n{report}"], text=True)
    return run.splitlines()[-1]


def test_printing_the_help_loads_no_heavy_library():
    script = (
        "import contextlib, sys, tts_rag.cli; sys.argv = ['tts-rag', '--help']\n"
        "with contextlib.suppress(SystemExit): tts_rag.cli.main()"
    )
    assert loaded_by(script, ["torch", "faiss", "spacy"]) == "[]"


def test_an_answer_on_a_cpu_does_not_wait_for_transformers():
    script = (
        "from tts_rag import Pipeline, Settings, Source\n"
        "sources = [Source('a', 'The bridge opened in 1932.')]\n"
        "pipeline = Pipeline(settings=Settings(device='cpu'))\n"
        "assert '1932' in pipeline.answer('When did the bridge open?', sources=sources).text"
    )
    assert loaded_by(script, ["transformers", "sentence_transformers"]) == "[]"
