"""What is compared of a text: its composed Unicode form (NFC), without markup."""

import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.store.buffers import Texts, replaced, utf8_buffers
from techpulse_curation.text.characters import CODE_POINTS
from techpulse_curation.text.markup import without_markup
from techpulse_curation.text.utf8 import next_code_point

_FIRST_MARK_BYTE = 0xCC


def compared(texts: Texts) -> pa.Array:
    return composed(without_markup(texts))


def composed(plain: Texts) -> pa.Array:
    suspects = _hold_any(*utf8_buffers(plain), _unstable_characters())
    # Sorting a run of marks takes quadratic time, so long runs are parted, as in Unicode's stream-safe format.
    safe = pc.replace_substring_regex(plain.filter(suspects), r"\pM{30}", "\\0\u034f")
    return replaced(plain, suspects, [unicodedata.normalize("NFC", text) for text in safe.to_pylist()])


@cache
def decompositions() -> dict[str, str]:
    """The characters that NFD changes."""
    forms = ((each, unicodedata.normalize("NFD", each)) for each in map(chr, range(0x30000)))
    return {character: parts for character, parts in forms if parts != character}


@cache
def _unstable_characters() -> NDArray[np.bool_]:
    """By code point: whether NFC may move it, replace it, or join it to the one before."""
    unstable = {each for each in map(chr, range(0x20000)) if unicodedata.combining(each)}
    for character, parts in decompositions().items():
        unstable.update(parts[1:] if unicodedata.is_normalized("NFC", character) else character)
    table = np.zeros(CODE_POINTS, dtype=bool)
    table[list(map(ord, unstable))] = True
    return table


@njit(cache=True, nogil=True)
def _hold_any(data: NDArray[np.uint8], offsets: NDArray[np.int64], wanted: NDArray[np.bool_]) -> NDArray[np.bool_]:
    found = np.zeros(len(offsets) - 1, np.bool_)
    for text in range(len(found)):
        for at in range(offsets[text], offsets[text + 1]):
            if data[np.uint64(at)] >= _FIRST_MARK_BYTE and wanted[next_code_point(data, at)[0]]:
                found[text] = True
                break
    return found
