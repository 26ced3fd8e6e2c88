"""Unicode properties as tables, so that a compiled kernel can look up any code point."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.store.buffers import utf8_buffers

CODE_POINTS = 0x110000

SPACE = 1
LETTER = 2
DIGIT = 4
UPPER = 8
UNSPACED = 16
"""Of a script that is written without spaces between words."""
MARK = 32
CASELESS = 64
"""A letter of a script that has no capitals."""

_UNSPACED_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
# Above this there are only variation selectors, tags and private use.
_ASSIGNED = 0x32400


@cache
def character_flags() -> NDArray[np.uint8]:
    """The flags above, by code point. Combining marks count as letters, or Hindi words would fall apart."""
    characters = _characters()
    flags = np.zeros(CODE_POINTS, dtype=np.uint8)
    for flag, members in (
        (SPACE, pc.utf8_is_space(characters)),
        (LETTER, pc.match_substring_regex(characters, r"[\pL\pM]")),
        (DIGIT, pc.utf8_is_numeric(characters)),
        (UPPER, pc.utf8_is_upper(characters)),
        (UNSPACED, pc.match_substring_regex(characters, _UNSPACED_SCRIPTS)),
        (MARK, pc.match_substring_regex(characters, r"\pM")),
        (CASELESS, pc.match_substring_regex(characters, r"\p{Lo}")),
    ):
        flags[:_ASSIGNED][np.asarray(members)] |= flag
    return flags


@cache
def lower_case() -> NDArray[np.uint32]:
    """Each code point's lower-case code point."""
    data, offsets = utf8_buffers(pc.utf8_lower(_characters()))
    lowered = data[: offsets[-1]].tobytes().decode()
    table = np.arange(CODE_POINTS, dtype=np.uint32)
    table[:_ASSIGNED] = np.frombuffer(lowered.encode("utf-32-le"), dtype="<u4")
    return table


@cache
def _characters() -> pa.Array:
    points = np.arange(_ASSIGNED, dtype="<u4")
    points[0xD800:0xE000] = 0xFFFD  # UTF-8 cannot hold surrogates.
    data = points.tobytes().decode("utf-32-le").encode()
    starts = np.flatnonzero(np.frombuffer(data, np.uint8) >> 6 != 0b10)
    offsets = np.append(starts, len(data)).astype(np.int32)
    return pa.StringArray.from_buffers(len(points), pa.py_buffer(offsets), pa.py_buffer(data))
