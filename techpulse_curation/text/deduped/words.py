"""The words of which passages are made, and where each stands in its text.

A word is what stands between spaces, or one character of a script that has none. Only its letters, digits and signs
count, whatever their case or Unicode form. Markup is skipped, and each line of code is a barrier.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from techpulse_curation.dedup.minhash.scheme import MULTIPLIER, SEED, STANDS_ALONE, word_characters
from techpulse_curation.dedup.passages.scheme import HashedWords, Hashes
from techpulse_curation.store.buffers import Texts, utf8_buffers
from techpulse_curation.text.characters import CODE_POINTS
from techpulse_curation.text.deduped.compared import decompositions
from techpulse_curation.text.markup.lines import CODE, FENCE, INDENTED, Bytes, Lines, Places, read_lines
from techpulse_curation.text.utf8 import next_code_point

_PUNCTUATION, _MARK, _LETTER, _ALONE, _SPACE = range(5)
_KINDS = {"Sm": _LETTER, "Sc": _LETTER, "Mn": _MARK, "Mc": _MARK, "Me": _MARK}
_SEED, _MULTIPLIER, _HALF, _ONE = np.uint64(SEED), np.uint64(MULTIPLIER), np.uint64(32), np.uint64(1)


class Characters(NamedTuple):
    """By code point. Each character turns the hash of a word into `hash * factor + term`."""

    kinds: Bytes
    factors: NDArray[np.uint64]
    terms: NDArray[np.uint64]


@cache
def characters() -> Characters:
    """A mark only adds its term, and a composed character has the sum of its parts' terms. So all forms hash alike."""
    letters = word_characters()[:0x40000]
    kinds = np.zeros(CODE_POINTS, np.uint8)
    kinds[: len(letters)] = np.select([letters >= STANDS_ALONE, letters > 0], [_ALONE, _LETTER], _PUNCTUATION)
    for point in np.flatnonzero(letters[:0x20000] == 0).tolist():
        kinds[point] = _SPACE if chr(point).isspace() else _KINDS.get(unicodedata.category(chr(point)), _PUNCTUATION)
    kinds[list(b"|~_")] = _PUNCTUATION
    kinds[0x1161:0x1176] = kinds[0x11A8:0x11C3] = _MARK  # The parts of a Korean syllable after its first.

    mixed = np.where(letters > 0, letters, np.arange(len(letters))).astype(np.uint64) * _MULTIPLIER
    terms = np.zeros(CODE_POINTS, np.uint64)
    terms[: len(mixed)] = (mixed ^ mixed >> _HALF) * _MULTIPLIER * (kinds[: len(mixed)] != _PUNCTUATION)
    terms[kinds == _SPACE] = _SEED
    for whole, parts in decompositions().items():
        kinds[ord(whole)] = kinds[ord(parts[0])]
        terms[ord(whole)] = sum(terms.item(ord(part)) for part in parts) % 2**64
    return Characters(kinds, np.array([1, 1, MULTIPLIER, 0, 0], np.uint64)[kinds], terms)


def hash_words(texts: Texts) -> HashedWords:
    data, offsets = utf8_buffers(texts)
    lines = read_lines(data, offsets)
    hashes = np.empty(offsets[-1] - offsets[0] + len(lines.ends) + 1, np.uint32)
    word_offsets = _hash_all(data, lines, characters(), hashes)
    return HashedWords(hashes[: word_offsets[-1]], word_offsets)


@njit(cache=True, nogil=True)
def _hash_all(data: Bytes, lines: Lines, table: Characters, hashes: Hashes) -> Places:
    offsets = np.zeros_like(lines.bounds)
    for text in range(len(offsets) - 1):
        offsets[text + 1] = offsets[text] + read_words(data, lines, text, table, hashes[offsets[text] :], None, None)
    return offsets


@njit(cache=True, nogil=True)
def read_words(
    data: Bytes,
    lines: Lines,
    text: int,
    table: Characters,
    hashes: Hashes | None,
    starts: Places | None,
    ends: Places | None,
) -> int:
    """Counts a text's words, and fills the arrays that it is given. A word's extent includes its punctuation."""
    kinds, factors, terms = table
    count = np.uint64(0)
    for line in range(lines.bounds[text], lines.bounds[text + 1]):
        at, end = lines.starts[line], lines.ends[line]
        if lines.kinds[line] in (CODE, FENCE, INDENTED):
            if hashes is not None:
                hashes[count] = 0
            count += _ONE
            continue
        start, state, in_word, is_alone = at, _SEED, False, False
        while at <= end:
            point, after = next_code_point(data, at) if at < end else (ord(" "), at + 1)
            kind = kinds[np.uint64(point)]
            # Always writing, and moving on only at a word's end, avoids a branch that cannot be predicted.
            if hashes is not None:
                hashes[count] = state * _MULTIPLIER >> _HALF | _ONE
            if starts is not None and ends is not None:
                starts[count], ends[count] = start, at
            if kind == _ALONE or (is_alone and kind >= _LETTER):
                count += np.uint64(in_word)
                start, state, in_word, is_alone = at if in_word else start, _SEED, False, kind == _ALONE
            is_space = kind == _SPACE
            count += np.uint64(in_word & is_space)
            start, in_word = after if is_space else start, (in_word | (kind >= _LETTER)) & (not is_space)
            state = state * factors[np.uint64(point)] + terms[np.uint64(point)]
            at = after
    return int(count)
