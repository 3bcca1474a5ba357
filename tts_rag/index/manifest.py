"""What a generation was built with, and the files that it must hold."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

import orjson

from tts_rag.encoding.encoder import Encoder, canonical_name, load_encoder
from tts_rag.errors import StorageError
from tts_rag.index.folder import REBUILD
from tts_rag.settings import Settings

FORMAT = 1
_FILE = "manifest.json"


@dataclass(frozen=True, slots=True)
class Manifest:
    encoder: str
    revision: str
    chunking: str
    passage_tokens: int
    terms: str
    sources: int
    passages: int
    files: dict[str, int] = field(default_factory=dict)  # size in bytes, by name
    format: int = FORMAT

    @classmethod
    def read(cls, generation: Path) -> Manifest:
        path = generation / _FILE
        try:
            stored = orjson.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise StorageError(
                    f"The index {generation.parents[1]} has format {stored['format']}, and this "
                    f"release reads up to {FORMAT}. Upgrade tts-rag."
                )
            manifest = cls(**{item.name: stored[item.name] for item in dataclasses.fields(cls)})
            for name, size in manifest.files.items():
                path = generation / name
                if path.stat().st_size != size:
                    raise ValueError(name)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise StorageError(f"{path} is missing or damaged. {REBUILD}") from None
        return manifest

    def write(self, generation: Path) -> None:
        """Call this last: it lists the files that are there."""
        sizes = {file.name: file.stat().st_size for file in sorted(generation.iterdir())}
        complete = dataclasses.replace(self, files=sizes)
        (generation / _FILE).write_bytes(orjson.dumps(complete, option=orjson.OPT_INDENT_2))

    def load_encoder(self, settings: Settings, folder: Path) -> Encoder:
        """Load the encoder that made the vectors. Any other would give nonsense, silently."""
        asked = canonical_name(settings.encoder or self.encoder)
        own_folder = Path(self.encoder).is_absolute()
        # A model folder may have moved: then its weights show whether it is the same.
        if asked == self.encoder or (own_folder and Path(asked).is_absolute()):
            encoder = load_encoder(asked, settings.device, None if own_folder else self.revision)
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
