"""One shard's share of an index segment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.errors import UserError
from techpulse_curation.store import Mask, Storage

Nodes = NDArray[np.int64]
"""Documents, by their number in the index: those of the earlier crawls in order, and then the new crawl's."""

# Reading over a gap this small is cheaper than another request.
_GAP_BYTES = 16 * 2**10


class Layer(Protocol):
    """A kind of index file. Each part has one file of each layer that the recipe needs."""

    @property
    def suffix(self) -> str:
        """Ends its files' names. It includes the layer's settings, so a file made with others is never found."""

    def build(self, documents: pa.Table) -> bytes:
        """From the documents as their medium reads them for the index."""

    def select(self, content: bytes, keep: Mask) -> bytes:
        """What `build` would give for only these documents."""


@dataclass(frozen=True)
class Part:
    store: Storage
    crawl: str
    first_node: int
    rows: int
    size: int
    """Of its contents, in bytes."""
    paths: Mapping[str, str]
    """By the layer's suffix."""

    @property
    def nodes(self) -> Nodes:
        return np.arange(self.first_node, self.first_node + self.rows)

    def read(self, suffix: str) -> bytes:
        try:
            return self.store.files.read(self.paths[suffix])
        except FileNotFoundError as error:
            raise self._gone() from error

    def read_ranges(self, suffix: str, starts: NDArray[np.int64], stops: NDArray[np.int64]) -> list[memoryview]:
        """The bytes of each range. The ranges ascend."""
        opens_run = np.append(True, starts[1:] - stops[:-1] > _GAP_BYTES)
        run_starts, run_stops = starts[opens_run], stops[np.append(opens_run[1:], True)]
        try:
            runs = self.store.files.read_ranges(
                self.paths[suffix], list(zip(run_starts.tolist(), run_stops.tolist(), strict=True))
            )
        except FileNotFoundError as error:
            raise self._gone() from error
        numbers = np.cumsum(opens_run) - 1
        places = np.column_stack([numbers, starts - run_starts[numbers], stops - run_starts[numbers]])
        return [memoryview(runs[number])[start:stop] for number, start, stop in places.tolist()]

    def _gone(self) -> UserError:
        return UserError(f"another run removed the duplicate index of crawl {self.crawl} meanwhile; run again")
