"""The manual's links and examples.

Each page's Python and shell examples run from top to bottom, in one namespace and one folder,
which holds the sample corpus and its index. The scripted LLM stands in for a server.
A comment on the line above a fence changes that:

    <!-- not run: REASON -->    it is only checked for syntax and for flags that exist
    <!-- run by: TEST FILE -->  that test runs it
    <!-- file: NAME -->         it is written to NAME before the page runs

A command that is meant to fail says so in its comment: `# exit status 1`.
"""

import re
import shlex
import shutil
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
import typer

from tests.fake_llm import FakeLLM
from tts_rag.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LLM_URL = "http://127.0.0.1:8000/v1"
BUILT = "indexes/built/sample"
SHELLS = ("sh", "bash", "shell", "console")
PRINTED = {
    "README.md": ["1932"],
    "usage.md": ["['archive', 'chronik']", "1932"],
    "llm.md": ["The Orla bridge opened in 1932 [1]"],
    "integrations.md": ["nodes: archive city", "documents: archive city"],
    "langchain.md": ["['archive', 'city']", "The Orla bridge opened in 1932 [1]"],
}
_FENCE = re.compile(
    r"^(?: *<!-- (not run|run by|file): *(\S[^\n]*?) *-->\n)?( *)```(\w*)\n(.*?)^\3```$",
    re.M | re.S,
)

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@dataclass
class Block:
    mark: str
    remark: str
    language: str
    code: str


def blocks(page):
    found = _FENCE.findall(page.read_text("utf-8"))
    return [Block(mark, why, kind, textwrap.dedent(code)) for mark, why, _, kind, code in found]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", page.read_text("utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def lines(script):
    return script.replace("\\\n", " ").splitlines()


@every_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]+`", "", _FENCE.sub("", page.read_text("utf-8")))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@every_page
def test_examples_that_are_not_run_here_are_well_formed(page):
    for block in (block for block in blocks(page) if block.mark):
        if block.mark == "run by":
            assert page.name in (ROOT / block.remark).read_text("utf-8")
        if block.language == "python":
            compile(block.code, page.name, "exec")
        for line in lines(block.code) if block.language in SHELLS else []:
            if called := re.search(r"(?:^|[ /])tts-rag +([a-z][^#|]*)", line):
                command, words = typer.main.get_command(app), called[1].split()
                while hasattr(command, "commands"):
                    command = command.commands[words.pop(0)]
                known = {flag for p in command.params for flag in (*p.opts, *p.secondary_opts)}
                assert {word for word in words if word.startswith("--")} <= known | {"--help"}


@every_page
def test_the_examples_run(page, tmp_path, monkeypatch, capsys, sample_index_folder):
    shutil.copytree(ROOT / "indexes", tmp_path / "indexes", ignore=shutil.ignore_patterns("built"))
    if not any(re.search(f'out[ =]"?{BUILT}', b.code) for b in blocks(page) if not b.mark):
        shutil.copytree(sample_index_folder, tmp_path / BUILT)
    monkeypatch.chdir(tmp_path)
    for block in (block for block in blocks(page) if block.mark == "file"):
        Path(block.remark).parent.mkdir(parents=True, exist_ok=True)
        Path(block.remark).write_text(block.code, "utf-8")

    names, printed = {"__name__": "example"}, ""
    with FakeLLM() as server:
        for block in (block for block in blocks(page) if not block.mark):
            code = block.code.replace(LLM_URL, server.url)
            if block.language in ("python", "py"):
                exec(compile(code, page.name, "exec"), names)
                printed += capsys.readouterr().out
            elif block.language in SHELLS:
                printed += "".join(run_command(line, capsys) for line in lines(code))

    assert [text for text in PRINTED.get(page.name, []) if text not in printed] == []


def run_command(line, capsys):
    """Run one `tts-rag` command in this process, so that the models are loaded once."""
    words = shlex.split(line, comments=True)
    if not words:
        return ""
    with pytest.MonkeyPatch.context() as patch:
        while re.match(r"\w+=", words[0]):
            patch.setenv(*words.pop(0).split("=", 1))
        assert Path(words[0]).name == "tts-rag", f"Mark this example as not run: {line}"
        words, target = (words[:-2], words[-1]) if words[-2:-1] == [">"] else (words, None)
        patch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as stopped:
            main()
    output, errors = capsys.readouterr()
    expected = re.search(r"#.*exit status (\d)", line)
    assert (stopped.value.code or 0) == (int(expected[1]) if expected else 0), f"{line}\n{errors}"
    if target:
        Path(target).write_text(output, "utf-8")
    return output
