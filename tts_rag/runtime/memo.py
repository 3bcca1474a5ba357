"""A cache by content in front of a model, which gets all that is missing as one batch."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from tts_rag.journal import stop_if_cancelled

_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")


class Memo(Generic[_Key, _Value]):
    """Keeps the `size` results that were used last. Threads may share it."""

    def __init__(self, compute: Callable[[Sequence[_Key]], Iterable[_Value]], size: int) -> None:
        self._compute, self._size = compute, size
        self._known: OrderedDict[_Key, _Value] = OrderedDict()
        self._lock = threading.Lock()

    def __call__(self, keys: Sequence[_Key]) -> list[_Value]:
        stop_if_cancelled()
        with self._lock:
            found = {key: self._known[key] for key in keys if key in self._known}
        if missing := [key for key in dict.fromkeys(keys) if key not in found]:
            found.update(zip(missing, self._compute(missing), strict=True))
        with self._lock:
            for key, value in found.items():
                self._known[key] = value
                self._known.move_to_end(key)
            while len(self._known) > self._size:
                self._known.popitem(last=False)
        return [found[key] for key in keys]

    def cache_clear(self) -> None:
        with self._lock:
            self._known.clear()
