"""Records of NumPy arrays, saved one file an array and memory-mapped when loaded."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Arrays:
    """The names of a subclass's fields are part of the format on disk."""

    prefix: ClassVar[str]

    @classmethod
    def load(cls, generation: Path) -> Self:
        paths = [generation / f"{cls.prefix}.{item.name}.npy" for item in dataclasses.fields(cls)]
        return cls(*(np.asarray(np.load(p, mmap_mode="r", allow_pickle=False)) for p in paths))

    def save(self, generation: Path) -> None:
        for item in dataclasses.fields(self):
            path = generation / f"{self.prefix}.{item.name}.npy"
            np.save(path, getattr(self, item.name), allow_pickle=False)
