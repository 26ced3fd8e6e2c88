"""Keeps what was computed from a store's versions, which never change, for the next question."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from cachetools import LRUCache

Kept = TypeVar("Kept")

MOST_BYTES = 280 * 10**6
"""The ledgers of a crawl of 500,000 pages fit with room to spare."""
_SMALL = 200_000


class Memory:
    """It holds no document's text, so a takedown leaves nothing to clear from it."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._kept = LRUCache[Hashable, tuple[Any, int]](most_bytes, getsizeof=lambda entry: entry[1])
        self._makers = WeakValueDictionary[Hashable, Any]()
        self._lock = threading.Lock()

    def recall(self, key: Hashable, make: Callable[[], Kept], size: Callable[[Kept], int] | None = None) -> Kept:
        """Whoever asks for something that is being made waits for it."""
        with self._lock:
            maker = self._makers.setdefault(key, threading.RLock())
        with maker:
            with self._lock:
                entry: tuple[Kept, int] | None = self._kept.get(key)
            if entry is None:
                entry = (value := make()), _SMALL + (size(value) if size else 0)
                with self._lock:
                    if entry[1] <= self._kept.maxsize:
                        self._kept[key] = entry
            return entry[0]
