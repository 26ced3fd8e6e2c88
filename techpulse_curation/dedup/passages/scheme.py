"""What a passage is. A text is an array of word hashes, in which a zero is a barrier that no passage crosses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.store import Manifest

PASSAGE_WORDS = 50
ANCHOR_WORDS = 31
"""Of the runs of this length in a passage, the one with the least hash is its anchor. So every copy has the same."""

BOND = 3
"""The low bits of a word are no part of its hash. They say whether a cut may part it from the word before."""
TIED, NEXT_ROW, FREE = 1, 2, 3
"""A `NEXT_ROW` opens a row, and needs its table's header, which runs from the last `FREE` word to the first of them."""

HOLDERS = "passage_holders"
"""The signal that names the documents in which the removed passages stay."""

Hashes = NDArray[np.uint32]
Places = NDArray[np.int64]


class HashedWords(NamedTuple):
    hashes: Hashes
    offsets: Places
    """Those of text `i` are `hashes[offsets[i]:offsets[i + 1]]`."""


def has_cuts(manifest: Manifest) -> bool:
    """Whether this version's documents may have lost passages."""
    return bool(manifest.origin.recipe.get("passages"))
