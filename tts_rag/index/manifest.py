"""What a generation was built with, and the files that it must hold."""

from __future__ import annotations

import dataclasses
import math
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from tts_rag.encoding.encoder import Encoder, canonical_name, load_encoder
from tts_rag.errors import StorageError
from tts_rag.index.devices import own_device
from tts_rag.index.folder import REBUILD
from tts_rag.settings import Settings

FORMAT = 2
MANIFEST = "manifest.json"


@dataclass(frozen=True, slots=True)
class Manifest:
    encoder: str
    revision: str
    chunking: str
    passage_tokens: int
    terms: str
    sources: int
    passages: int
    index_type: str = "flat"
    index_type_asked: str = "auto"
    checksums: dict[str, int] = field(default_factory=dict, compare=False)  # CRC-32, by name
    files: dict[str, int] = field(default_factory=dict, compare=False)  # size in bytes, by name
    format: int = FORMAT

    @classmethod
    def read(cls, generation: Path, *, checked_up_to: float = math.inf) -> Manifest:
        """Check each file's size, and the content of those of at most `checked_up_to` bytes."""
        path = generation / MANIFEST
        try:
            stored = orjson.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise StorageError(
                    f"The index {generation.parents[1]} has format {stored['format']}, and this "
                    f"release reads up to {FORMAT}. Upgrade tts-rag."
                )
            manifest = cls(**stored)
            if not {"catalog.sqlite", "dense.faiss"} <= manifest.files.keys():
                raise ValueError(manifest.files)
            for name, size in manifest.files.items():
                path = generation / name
                checked = name in manifest.checksums and size <= checked_up_to
                if path.stat().st_size != size or (
                    checked and _checksum(path) != manifest.checksums[name]
                ):
                    raise ValueError(name)
        except PermissionError:
            raise StorageError(f"Cannot read {path}. Check its permissions.") from None
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise StorageError(f"{path} is missing or damaged. {REBUILD}") from None
        return manifest

    def write(self, generation: Path) -> None:
        """Call this last: it lists the files that are there."""
        sizes = {file.name: file.stat().st_size for file in sorted(generation.iterdir())}
        checksums = {name: _checksum(generation / name) for name in sizes}
        complete = dataclasses.replace(self, files=sizes, checksums=checksums)
        (generation / MANIFEST).write_bytes(orjson.dumps(complete, option=orjson.OPT_INDENT_2))

    def load_encoder(self, settings: Settings, folder: Path) -> Encoder:
        """Load the encoder that made the vectors. Any other would give nonsense, silently."""
        asked = canonical_name(settings.encoder or self.encoder)
        own_folder = Path(self.encoder).is_absolute()
        # A model folder may have moved: then its weights show whether it is the same.
        if asked == self.encoder or (own_folder and Path(asked).is_absolute()):
            revision = None if own_folder else self.revision
            encoder = load_encoder(asked, own_device(settings), revision, settings.precision)
            if encoder.revision == self.revision:
                return encoder
        if asked == self.encoder:
            raise StorageError(
                f"The weights in {asked} have changed since {folder} was built. {REBUILD}"
            )
        raise StorageError(
            f"The index {folder} was built with the encoder {self.encoder!r}, not {asked!r}. "
            "Leave the encoder unset, or build into a new folder."
        )


def _checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return value
