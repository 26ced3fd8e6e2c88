"""The same sketches as `cpu.sketch`, bit for bit, from the kernels in kernels.cu."""

from functools import cache
from pathlib import Path
from typing import Any

import cupy
import numpy as np
from numpy.typing import NDArray

from techpulse_curation.dedup.minhash import scheme
from techpulse_curation.dedup.minhash.scheme import HASHES, SHINGLE_WORDS, Sketches

_TILE = 1024
_BLOCK_THREADS = 256

SOURCE = Path(__file__).with_name("kernels.cu")
OPTIONS = (
    f"-DHASHES={HASHES}",
    f"-DSHINGLE_WORDS={SHINGLE_WORDS}",
    f"-DSEED={scheme.SEED}ull",
    f"-DMULTIPLIER={scheme.MULTIPLIER}ull",
    f"-DSTANDS_ALONE={scheme.STANDS_ALONE}u",
    f"-DTILE={_TILE}",
)


def sketch(data: NDArray[np.uint8], offsets: NDArray[np.int64]) -> Sketches:
    """Text `i` is `data[offsets[i]:offsets[i + 1]]`, in valid UTF-8."""
    words, word_offsets = _hash_words(cupy.asarray(data[offsets[0] : offsets[-1]]), cupy.asarray(offsets - offsets[0]))
    minima = cupy.full((len(offsets) - 1, HASHES), 0xFFFFFFFF, dtype=np.uint32)
    tiles = _tiles(word_offsets)
    _launch("sign", len(tiles[0]), HASHES, words, *map(cupy.asarray, (*tiles, *scheme.hash_functions())), minima)
    return Sketches(cupy.asnumpy(words), word_offsets, cupy.asnumpy(minima.astype(np.uint16)))


def _hash_words(data: Any, offsets: Any) -> tuple[Any, NDArray[np.int64]]:
    boundaries = cupy.zeros(len(data) + 1, dtype=bool)
    boundaries[offsets] = True
    text = (data, boundaries, _word_characters())

    opens_word = cupy.zeros(len(data), dtype=bool)
    _launch("mark_words", _blocks_for(len(data)), _BLOCK_THREADS, *text, np.int64(len(data)), opens_word)
    starts = cupy.flatnonzero(opens_word)
    words = cupy.empty(len(starts), dtype=np.uint32)
    _launch("hash_words", _blocks_for(len(words)), _BLOCK_THREADS, *text, starts, np.int64(len(words)), words)
    return words, cupy.asnumpy(cupy.searchsorted(starts, offsets))


def _tiles(word_offsets: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Each tile's text, first word, and number of shingles."""
    shingles = np.maximum(np.diff(word_offsets) - SHINGLE_WORDS + 1, 0)
    texts = np.repeat(np.arange(len(shingles)), -(-shingles // _TILE))
    skipped = _TILE * (np.arange(len(texts)) - np.searchsorted(texts, texts))
    return texts, word_offsets[texts] + skipped, np.minimum(shingles[texts] - skipped, _TILE)


def _blocks_for(threads: int) -> int:
    return -(-threads // _BLOCK_THREADS)


def _launch(kernel: str, blocks: int, threads: int, *arguments: Any) -> None:
    if blocks:  # CUDA refuses an empty grid.
        _module().get_function(kernel)((blocks,), (threads,), arguments)


@cache
def _module() -> Any:
    return cupy.RawModule(code=SOURCE.read_text(encoding="utf-8"), options=OPTIONS)


@cache
def _word_characters() -> Any:
    return cupy.asarray(scheme.word_characters())
