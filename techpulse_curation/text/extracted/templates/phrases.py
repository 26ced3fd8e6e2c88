"""The words and phrases of some texts, as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.store.buffers import Texts, utf8_buffers
from techpulse_curation.text.extracted.templates.kernel import find_phrases
from techpulse_curation.text.markup.lines import Lines, read_lines


@dataclass(frozen=True)
class Phrases:
    """Word `i` is `data[starts[i]:ends[i]]`, and begins a phrase of `spans[i]` words with `fingerprints[i]`."""

    data: NDArray[np.uint8]
    offsets: NDArray[np.int64]
    lines: Lines
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    fingerprints: NDArray[np.uint64]
    spans: NDArray[np.uint8]
    first_words: NDArray[np.int64]
    """Text `t` has the words from `first_words[t]` up to `first_words[t + 1]`."""

    @classmethod
    def of(cls, texts: Texts, hosts: NDArray[np.uint64]) -> Self:
        """The same words have another fingerprint on each host."""
        data, offsets = utf8_buffers(texts)
        lines = read_lines(data, offsets)
        most = (int(offsets[-1] - offsets[0]) + len(hosts)) // 2 + 1
        starts, ends = np.empty(most, np.int32), np.empty(most, np.int32)
        fingerprints, spans = np.empty(most, np.uint64), np.zeros(most, np.uint8)
        first_words = np.zeros(len(offsets), np.int64)
        find_phrases(data, lines, hosts.copy(), starts, ends, fingerprints, spans, first_words)
        count = first_words[-1]
        return cls(data, offsets, lines, starts[:count], ends[:count], fingerprints[:count], spans[:count], first_words)
