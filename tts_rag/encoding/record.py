"""The note that `tts-rag align` leaves in its output folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import orjson

from tts_rag.errors import StorageError

FILE = "alignment.json"


def read_record(folder: Path) -> dict[str, Any] | None:
    """Return the run's settings and, once it has finished, its `result`."""
    if not (folder / FILE).is_file():
        return None
    try:
        return dict(orjson.loads((folder / FILE).read_bytes()))
    except (ValueError, TypeError):
        raise StorageError(f"{folder / FILE} is damaged. Align into a new folder.") from None


def write_record(folder: Path, record: dict[str, Any]) -> None:
    partial = folder / f".{FILE}"
    partial.write_bytes(orjson.dumps(record, option=orjson.OPT_INDENT_2) + b"\n")
    partial.replace(folder / FILE)


def linear_layer(folder: Path) -> Path:
    """The weights that light training added: those of the model's last module."""
    modules = orjson.loads((folder / "modules.json").read_bytes())
    return folder / str(modules[-1]["path"]) / "model.safetensors"
