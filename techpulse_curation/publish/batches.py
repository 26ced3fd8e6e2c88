"""Reads training batches from a release's token files. It needs only NumPy."""

import os
from bisect import bisect_right
from itertools import accumulate
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.places import expanded
from techpulse_curation.publish.megatron import MegatronIndex

Batch = NDArray[np.int64]


class TokenBatches:
    """Endless `(x, y)` pairs of shape `(batch_size, context)`, from random places. `y` is `x` one token later.

    The split's files are mapped into memory, and read as one stream.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        split: str = "train",
        *,
        batch_size: int = 16,
        context: int = 1024,
        seed: int = 0,
    ) -> None:
        if min(batch_size, context) < 1:
            raise ValueError("batch_size and context must be at least 1")
        self._files = [_mapped(path) for path in sorted(expanded(folder).glob(f"{split}-*.bin"))]
        if not self._files:
            raise FileNotFoundError(f"{folder} has no {split}-*.bin; was the release made with blended.tokenizer?")
        *self._starts, self.tokens = accumulate(map(len, self._files), initial=0)
        if self.tokens <= context:
            raise ValueError(f"{split} has {self.tokens:,} tokens, too few for a context of {context:,}")
        self._batch_size, self._context = batch_size, context
        self._random = np.random.default_rng(seed)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Batch, Batch]:
        starts = self._random.integers(self.tokens - self._context, size=self._batch_size)
        windows = np.array([self._window(start, self._context + 1) for start in starts.tolist()])
        return windows[:, :-1].astype(np.int64), windows[:, 1:].astype(np.int64)

    def _window(self, start: int, length: int) -> NDArray[Any]:
        number = bisect_right(self._starts, start) - 1
        start -= self._starts[number]
        window = self._files[number][start : start + length]
        while len(window) < length:
            number += 1
            window = np.concatenate([window, self._files[number][: length - len(window)]])
        return window


def _mapped(path: Path) -> NDArray[Any]:
    index = MegatronIndex.parse(path.with_suffix(".idx").read_bytes())
    if path.stat().st_size != index.bin_size:
        raise ValueError(f"{path} does not have the size that its index states; copy it again")
    # As a plain array, because np.memmap runs Python code for every slice.
    return np.asarray(np.memmap(path, index.dtype, mode="r"))
