import json
import os
import subprocess
import sys
from pathlib import Path

RECIPES = Path(__file__).parents[2] / "indexes"


def test_the_local_recipe_builds_with_its_settings(docs, tmp_path):
    (docs / "parking - Copy.md").write_text("Parking is never free.")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = [RECIPES / "build-local.sh", docs, tmp_path / "index", "--json"]
    done = subprocess.run(command, env={**os.environ, "PATH": path}, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["sources"] == 2
