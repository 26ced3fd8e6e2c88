"""Learns one host's template from a sample of its pages."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from techpulse_curation.store.buffers import Texts
from techpulse_curation.text.extracted.templates.kernel import PHRASE_WORDS
from techpulse_curation.text.extracted.templates.phrases import Phrases
from techpulse_curation.text.extracted.templates.sampling import MIN_PAGES

MIN_NEW_WORDS = 0.2
"""A page with a smaller share of words that no earlier page has is a copy, and is not counted."""
MIN_SHORT_LINE_SHARE = 0.2
"""Short lines, such as headings, also recur by chance."""
MIN_LINE_BYTES = 4
"""A shorter line is a brace, a rule or a number."""


def learn_template(texts: Texts, host: int) -> pa.Table:
    """The `fingerprint` of each phrase that recurs, with the `share` of the distinct pages that have it."""
    phrases = Phrases.of(texts, np.full(len(texts), host, np.uint64))
    words = np.flatnonzero(phrases.spans)
    spans = phrases.spans[words]
    words = words[phrases.ends[words + spans - 1] - phrases.starts[words] >= MIN_LINE_BYTES]
    words = _by_fingerprint(words, phrases.fingerprints[words])
    fingerprints = phrases.fingerprints[words]
    page_of_word = np.repeat(np.arange(len(texts)), np.diff(phrases.first_words))
    pages = page_of_word[words]

    # The occurrences of a phrase now lie together, in the order of the pages.
    is_first = _changes(fingerprints)
    phrase = is_first.cumsum() - 1
    distinct = _distinct_pages(phrases, page_of_word, repeats=words[pages > pages[is_first][phrase]])
    votes = np.bincount(phrase, (is_first | _changes(pages)) & distinct[pages])[phrase]
    shares = votes / max(distinct.sum(), 1)

    recurs = (votes >= MIN_PAGES) & ((phrases.spans[words] == PHRASE_WORDS) | (shares >= MIN_SHORT_LINE_SHARE))
    words, shares = words[recurs], shares[recurs]
    own = ~_overshadowed(phrases, words, shares)
    template, first = np.unique(phrases.fingerprints[words[own]], return_index=True)
    return pa.table({"fingerprint": template, "share": shares[own][first].astype(np.float32)})


def _by_fingerprint(words: NDArray[np.intp], fingerprints: NDArray[np.uint64]) -> NDArray[np.intp]:
    """A stable sort, from two unstable ones, which NumPy vectorises."""
    order = np.argsort(fingerprints)
    return np.sort(_changes(fingerprints[order]).cumsum() << 32 | words[order]) & 0xFFFFFFFF


def _changes(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    changed = np.ones(len(values), dtype=bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def _distinct_pages(phrases: Phrases, page_of_word: NDArray[np.intp], repeats: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Copies of one article count once, even if they differ in a date or a few words."""
    is_new = phrases.spans > 0
    for ahead in range(PHRASE_WORDS):
        is_new[repeats[phrases.spans[repeats] > ahead] + ahead] = False
    sizes = phrases.ends - phrases.starts
    pages = len(phrases.first_words) - 1
    prose = np.bincount(page_of_word, sizes * (phrases.spans > 0), pages)
    return np.bincount(page_of_word, sizes * is_new, pages) > MIN_NEW_WORDS * prose


def _overshadowed(phrases: Phrases, words: NDArray[np.intp], shares: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Phrases that overlap a much commoner one: the end of a menu, with the "The" that starts some headlines."""
    strongest = np.zeros(len(phrases.spans) + PHRASE_WORDS)
    covered = [words + np.minimum(ahead, phrases.spans[words] - 1) for ahead in range(PHRASE_WORDS)]
    for word in covered:
        np.maximum.at(strongest, word, shares)
    return shares * 2 < strongest[covered].max(axis=0)
