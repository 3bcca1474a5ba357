"""What a release promises to programs, a name a line, with its arguments if it takes any.

To record a release in released.txt, run this file with its checkout on PYTHONPATH.
"""

import dataclasses
import enum
import importlib
import inspect

import typer

from tts_rag import Pipeline, Settings
from tts_rag.cli import app
from tts_rag.serving.app import create_app
from tts_rag.serving.routes import keyed, public

PACKAGES = ("tts_rag", "tts_rag.integrations.langchain")
# What the manual imports, and the records that the public names hand out.
NAMES = {
    "tts_rag.index.build": "BuildReport",
    "tts_rag.ingest.decoding": "read_text",
    "tts_rag.ingest.documents": "File Skipped",
    "tts_rag.ingest.draft": "Draft whole_document",
    "tts_rag.journal": "Journal",
    "tts_rag.pipeline": "Options",
    "tts_rag.records": "Kind Passage Stance Status Usage",
    "tts_rag.runtime.kernels": "available",
    "tts_rag.scoring.table": "Role",
}
PROTOCOLS = ("__call__", "__enter__", "__exit__", "__aenter__", "__aexit__", "__iter__", "__len__")


def surface():
    """Map each name to its arguments: those before a `*` have a place, and `=` is optional."""
    listed = {package: importlib.import_module(package).__all__ for package in PACKAGES}
    found = {}
    for module, names in (listed | {m: names.split() for m, names in NAMES.items()}).items():
        for name in names:
            if thing := getattr(importlib.import_module(module), name, None):
                found |= _python(f"{module}.{name}", thing)
    settings = Settings.model_json_schema()
    found |= dict.fromkeys(_fields("setting ", settings, settings["$defs"]), "")
    return found | dict(_commands("tts-rag", typer.main.get_command(app))) | dict(_routes())


def _python(name, thing):
    if not inspect.isclass(thing):
        return {name: _arguments(thing)}
    if issubclass(thing, enum.Enum):
        return {f"{name}.{member.name} = {member.value}": "" for member in thing}
    if issubclass(thing, Exception):
        return {f"{name} is a {base.__name__}": "" for base in thing.__mro__[1:-2]}
    own = [base for base in thing.__mro__ if base.__module__.startswith("tts_rag")]
    found = {name: _arguments(thing) if dataclasses.is_dataclass(thing) else ""}
    for base in reversed(own if thing is not Settings else []):
        fields = [field for field in inspect.get_annotations(base) if field[0] != "_"]
        found |= {f"{name}.{field}": "" for field in fields}
    for member in {member for base in own for member in vars(base)}:
        value = getattr(thing, member, None)
        if member == "__init__" and not dataclasses.is_dataclass(thing):
            found[name] = _arguments(value)
        elif (member[0] != "_" or member in PROTOCOLS) and not member.startswith("model_"):
            found[f"{name}.{member}"] = _arguments(value) if inspect.isroutine(value) else ""
    return found


def _arguments(function):
    words = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            words.append(f"{each.kind.name.lower()}=")
        elif each.name != "self":
            words.append(each.name + "=" * (each.default is not each.empty))
    return " ".join(words)


def _commands(name, command):
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    words = [f"argument{n}" + "=" * (not each.required) for n, each in enumerate(arguments, 1)]
    words.append("*")
    for each in (each for each in command.params if each not in arguments):
        words += [flag + "=" * (not each.required) for flag in (*each.opts, *each.secondary_opts)]
    yield name, " ".join(words)
    for word, inner in getattr(command, "commands", {}).items():
        yield from _commands(f"{name} {word}", inner)


def _routes():
    for route in (*keyed.routes, *public.routes):
        yield from ((f"{method} {route.path}", "") for method in route.methods)
    described = create_app(Pipeline(), None, Settings()).openapi()
    for path, methods in described["paths"].items():
        if body := methods.get("post", {}).get("requestBody"):
            schema = body["content"]["application/json"]["schema"]
            fields = _fields(f"POST {path} ", schema, described["components"]["schemas"])
            yield from ((field, "") for field in fields)


def _fields(prefix, schema, models):
    """Yield the path of each field of a JSON schema, and each value that it lists."""
    schema = models[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema
    yield from (f"{prefix.rstrip('.')} = {value}" for value in schema.get("enum", ()))
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from _fields(prefix, inner, models)
    for name, inner in schema.get("properties", {}).items():
        yield prefix + name
        yield from _fields(f"{prefix}{name}.", inner, models)


if __name__ == "__main__":
    for name, arguments in sorted(surface().items()):
        print(f"{name}: {arguments}" if arguments else name)
