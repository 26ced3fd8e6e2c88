"""Finds samples that say what an earlier one said."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.dedup.minhash.cpu import jaccard, shingle_set, sketch
from techpulse_curation.dedup.minhash.scheme import HASHES
from techpulse_curation.store.buffers import utf8_buffers

THRESHOLD = 0.8
_BAND = 7  # A pair right at the threshold shares one of the 18 bands 98 times in 100.


class Match(NamedTuple):
    reason: str
    survivor: str
    similarity: float


class Survivors:
    """The samples that have stayed so far. Each bucket remembers its first, so the work is linear."""

    def __init__(self) -> None:
        self._by_words: dict[bytes, str] = {}
        self._by_band: dict[bytes, tuple[str, bytes]] = {}

    def admit(self, sample_id: str, text: str) -> Match | None:
        """Remembers the sample, unless it matches one that stayed."""
        words, _, (signature,) = sketch(*utf8_buffers(pa.array([text])))
        spelling = words.tobytes()
        if survivor := self._by_words.get(spelling):
            return Match("exact_duplicate", survivor, 1.0)
        shingles = shingle_set(words)
        bands = _bands(signature) if len(shingles) else []
        for survivor, theirs in dict.fromkeys(self._by_band[band] for band in bands if band in self._by_band):
            similarity = jaccard(shingles, shingle_set(np.frombuffer(theirs, np.uint32).copy()))
            if similarity >= THRESHOLD:
                return Match("near_duplicate", survivor, similarity)
        self._by_words[spelling] = sample_id
        entry = (sample_id, spelling)
        for band in bands:
            self._by_band.setdefault(band, entry)
        return None


def _bands(signature: NDArray[np.uint16]) -> list[bytes]:
    return [signature[start : start + _BAND].tobytes() for start in range(0, HASHES - _BAND + 1, _BAND)]
