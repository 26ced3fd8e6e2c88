"""Which words stand in sentences."""

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.store import Mask
from techpulse_curation.text.signals.kinds import CASELESS, COLON, COMMA, LOWER, OTHER, SPACE, STOP, THAI
from techpulse_curation.text.signals.shares import per_text
from techpulse_curation.text.signals.words import Words

# In words.
_SHORTEST, _LONGEST = 4, 100
_SHORTEST_WRAPPED_LINE = 8
_SHORTEST_THAI_PARAGRAPH = 20
_SHORTEST_THAI_SENTENCE = 6
_LONGEST_LIST_ITEM = 3.5

_LEAST_LIST_ITEMS = 12


def words_in_sentences(words: Words, english: Mask) -> NDArray[np.int64]:
    """A sentence ends in a stop, or a colon at the end of a line. It crosses a line break only into lower case."""
    last, following, line_break = words.last, np.roll(words.first, -1), np.roll(words.starts_line, -1)
    closed = (last == STOP) | (line_break & (last == COLON))
    goes_on = following == LOWER
    paused = np.zeros_like(closed)
    if words.kinds[:, CASELESS : THAI + 1].any():
        line_words = _line_words(line_break)
        # Without capitals, only its length or a comma tells a wrapped line from an item of a menu.
        is_wrapped = (line_words >= _SHORTEST_WRAPPED_LINE) | (last == COMMA)
        goes_on |= (following >= CASELESS) & (following <= THAI) & is_wrapped
        # Thai ends a sentence with a space, but so it does a tag or a headline, and it has spaces around foreign words.
        paused = (last == SPACE) & (line_words >= _SHORTEST_THAI_PARAGRAPH) & (line_break | (following == THAI))
    run_ends = closed | paused | (line_break & ~goes_on)
    run_ends[words.bounds[1:][words.counts > 0] - 1] = True
    ends = np.flatnonzero(run_ends)
    lengths, bounds = np.diff(ends, prepend=-1), np.searchsorted(ends, words.bounds)
    sentences = (closed[ends] & (lengths >= _SHORTEST)) | (paused[ends] & (lengths >= _SHORTEST_THAI_SENTENCE))
    if not english.all():
        # In English, `function_words` tells a row of tags or links that ends in a stop from a sentence.
        items = per_text((last == COMMA) | (last == OTHER), np.append(0, ends + 1))
        is_list = (items >= _LEAST_LIST_ITEMS) & (lengths <= _LONGEST_LIST_ITEM * items)
        sentences &= ~is_list | np.repeat(english, np.diff(bounds))
    return per_text(lengths * (sentences & (lengths <= _LONGEST)), bounds)


def _line_words(line_break: Mask) -> NDArray[np.int64]:
    """For each word, how many its line has."""
    lengths = np.diff(np.flatnonzero(line_break), prepend=-1)
    return np.repeat(lengths, lengths)
