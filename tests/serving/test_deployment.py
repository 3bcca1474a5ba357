"""What can be checked of serve/ without a container engine."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import typer
import yaml

from tts_rag import Settings
from tts_rag.cli import app
from tts_rag.serving.access import Addresses, Keyring

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "serve"
SERVICES = yaml.safe_load((FOLDER / "compose.yaml").read_text())["services"]
RECIPE = (FOLDER / "Dockerfile").read_text()


def test_the_example_settings_load_also_with_their_comments_switched_on(tmp_path):
    text = re.sub(r"^# (\w+ = |\[\[)", r"\1", (FOLDER / "settings.toml").read_text(), flags=re.M)
    (tmp_path / "all.toml").write_text(text)

    assert not Keyring(Settings.load(FOLDER / "settings.toml"))  # no key that everybody knows
    assert Keyring(Settings.load(tmp_path / "all.toml"))


@pytest.mark.parametrize("service", ["index", "tts-rag"])
def test_a_service_s_command_parses_and_its_paths_are_mounted(service):
    name, *arguments = SERVICES[service]["command"]
    mounted = [re.search(r":(/[^:]+)", volume)[1] for volume in SERVICES[service]["volumes"]]

    typer.main.get_command(app).commands[name].make_context(name, [*arguments])

    for path in (Path(argument) for argument in arguments if argument.startswith("/")):
        assert any(path.is_relative_to(folder) for folder in mounted)


def test_port_name_and_grace_agree_with_the_settings():
    settings, service = Settings.load(FOLDER / "settings.toml"), SERVICES["tts-rag"]

    Addresses(settings, keyed=True).check({"host": f"tts-rag:{settings.serve_port}"})

    assert service["ports"] == [f"127.0.0.1:{settings.serve_port}:{settings.serve_port}"]
    assert set(re.findall(r"\b8\d{3}\b", RECIPE)) == {str(settings.serve_port)}
    assert int(service["stop_grace_period"].removesuffix("s")) > settings.serve_grace
    assert "ports" not in SERVICES["vllm"]
    for variable in re.findall(r"TTS_RAG_(\w+)", RECIPE + str(service)):
        assert variable.lower() in Settings.model_fields


def test_the_recipe_copies_what_the_package_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = re.findall(r"^COPY (?!--from)(.*) \S+$", RECIPE, re.M)
    allowed = re.findall(r"^!(.*)", (FOLDER / "Dockerfile.dockerignore").read_text(), re.M)

    needed = {"pyproject.toml", "hatch_build.py", "tts_rag", project["readme"]}
    assert set(" ".join(lines).split()) == set(allowed) == needed


def test_the_recipe_s_health_check_passes_on_a_running_server(endpoint):
    _, *arguments = json.loads(re.search(r'CMD (\["python".*)', RECIPE)[1])
    port = endpoint.url.rpartition(":")[2]

    subprocess.run([sys.executable, *(a.replace("8400", port) for a in arguments)], check=True)
