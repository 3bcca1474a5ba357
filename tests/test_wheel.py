import os
import subprocess
import sys
from pathlib import Path

import orjson

from tts_rag import Index, Pipeline


def test_the_wheel_answers_outside_the_checkout_without_a_network(tmp_path):
    root, site, docs = Path(__file__).parents[1], tmp_path / "site", tmp_path / "docs"
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run(
        [*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, root], check=True
    )
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    docs.mkdir()
    (docs / "brücke.txt").write_text("Die Orla-Brücke wurde 1932 eröffnet.", "utf-8")

    Pipeline(Index.build([docs], out=None)).answer(
        "When did the bridge open?"
    )  # downloads the models, if need be
    script = (
        "import socket, tts_rag.cli; socket.getaddrinfo = None;"
        f"assert tts_rag.cli.__file__.startswith({str(site)!r}); tts_rag.cli.main()"
    )

    done = subprocess.run(
        [
            sys.executable,
            "-c",
            script,
            "ask",
            "When did the bridge open?",
            "--docs",
            docs,
            "--json",
        ],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
    )

    assert done.stderr == b""
    assert orjson.loads(done.stdout)["text"].startswith("1932")
    assert (site / "bin" / "tts-rag").exists()
