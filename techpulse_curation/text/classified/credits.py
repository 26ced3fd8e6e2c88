"""A list of contributors says nothing of a release note's topic or quality, but can be most of its words."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from techpulse_curation.store.buffers import Texts, one_array, replaced, utf8_buffers

_LEAST_NAMES = 12
_THANKS = r"(?i:contribut|thank|acknowledg|authors|credits)[^\n]*\n(?:[^\n]*\n){0,4}?"
_NAME = r"(?:[-*+] )?(?:[^\s]+ ){0,4}[^\s]*[^\s;{}](?:\n+|\z)"
_CREDITS = rf"({_THANKS})(?:{_NAME}){{{_LEAST_NAMES},}}"
_LONGEST_MEAN_LINE = 50


def without_credits(texts: Texts) -> pa.Array:
    texts = one_array(texts)
    data, offsets = utf8_buffers(texts)
    lines = np.diff(np.flatnonzero(data == ord("\n")).searchsorted(offsets))
    # Few texts have so many short lines, and counting them is far quicker than the pattern.
    listed = lines >= np.maximum(_LEAST_NAMES, np.diff(offsets) / _LONGEST_MEAN_LINE)
    return replaced(texts, listed, pc.replace_substring_regex(texts.filter(listed), _CREDITS, r"\1").to_pylist())
