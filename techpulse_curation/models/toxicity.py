"""How abusive a text is, by logistic regressions over the words of its worst passage.

Names of groups and of people are gone before a text is sampled, cut or counted, so they cannot move its score.
"""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.models.shipped import WEIGHTS, revision_of
from techpulse_curation.models.tokens import Tokens
from techpulse_curation.store.buffers import Texts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from techpulse_curation.models.lexicon import Lexicon

MODEL = WEIGHTS / "toxicity.npz"
THRESHOLD = 0.8
"""Above this, a document is abuse, and not a report that quotes some."""

PASSAGE_WORDS = 90
SAMPLE_PASSAGES = 3

_REMARK, _PASSAGE = 20, 45
"""In distinct words: up to where the weights for remarks apply, and from where those for passages do."""
_PADDING = 6
"""Added to the number of distinct words, so that one word does not decide a very short text alone."""


def revision() -> str:
    return revision_of(MODEL)


def toxicity(texts: Texts) -> NDArray[np.float64]:
    """From 0 to 1 for each text. It does not depend on the other texts."""
    return shipped().score(texts)


@dataclass(frozen=True)
class Model:
    """A short remark on a crime is often abuse, and a long passage is mostly a report. Each has weights."""

    lexicon: "Lexicon"
    bigrams: NDArray[np.int64]
    """Sorted. With its target unread, "I hate ..." differs from "Do not hate ..." by little else."""
    weights: NDArray[np.float64]
    """A row for each word of the lexicon and then for each bigram: its weight in a remark, and in a passage."""
    bias: NDArray[np.float64]

    def score(self, texts: Texts) -> NDArray[np.float64]:
        cut, firsts = passages(self.lexicon.read(texts))
        present, distinct = presence(cut, len(self.lexicon.words), self.bigrams)
        as_remark, as_passage = (present @ self.weights + self.bias).T
        length = np.interp(distinct, (_REMARK, _PASSAGE), (0, 1))
        worst = np.maximum.reduceat(as_remark + length * (as_passage - as_remark), firsts)
        return (1 / (1 + np.exp(-worst))).round(4)


def passages(words: Tokens) -> tuple[Tokens, NDArray[np.int64]]:
    """Each text cut into equal parts, so that polite filler cannot hide abuse, and the index of its first part.

    Of a long part, only the start is kept.
    """
    parts = np.ceil(words.lengths / PASSAGE_WORDS).astype(np.int64).clip(1, SAMPLE_PASSAGES)
    firsts = np.cumsum(parts) - parts
    text = np.repeat(np.arange(len(parts)), parts)
    starts = words.offsets[text] + (np.arange(len(text)) - firsts[text]) * words.lengths[text] // parts[text]
    lengths = np.diff(starts, append=len(words.ids)).clip(max=PASSAGE_WORDS)
    offsets = np.append(0, lengths.cumsum())
    return Tokens(words.ids[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)], offsets), firsts


def bigrams_of(words: Tokens) -> NDArray[np.int64]:
    """For each word, one number for it and the word before it. It is negative for the first word of a text."""
    before = np.roll(words.ids, 1).astype(np.int64)
    before[words.offsets[:-1][words.lengths > 0]] = -1
    return before << 32 | words.ids


def presence(words: Tokens, kinds: int, bigrams: NDArray[np.int64]) -> tuple["csr_array", NDArray[np.int64]]:
    """Which of the `kinds` of word and which `bigrams` each text has, and its number of distinct words.

    Each counts once, or a page on how to kill a process would grow worse with every line.
    """
    from scipy.sparse import csr_array

    found = bigrams_of(words)
    places = bigrams.searchsorted(found).clip(max=len(bigrams) - 1)
    is_known = bigrams[places] == found
    texts, width = len(words.lengths), kinds + len(bigrams)
    rows = np.repeat(np.arange(texts) * width, words.lengths)
    text, column = np.divmod(_distinct(np.append(rows + words.ids, (rows + kinds + places)[is_known])), width)
    distinct = np.bincount(text[column < kinds], minlength=texts)
    values = 1 / np.sqrt(distinct + _PADDING)
    return csr_array((values[text], column, text.searchsorted(np.arange(texts + 1))), (texts, width)), distinct


def _distinct(numbers: NDArray[Any]) -> NDArray[Any]:
    """Several times as quick as `np.unique`, which hashes."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=-1) > 0]


@cache
def shipped() -> Model:
    from techpulse_curation.models.lexicon import Lexicon  # Only workers need Numba, which is slow to import.

    with np.load(MODEL) as stored:
        lexicon = Lexicon(stored["words"].astype(str).tolist(), stored["never_names"])
        return Model(lexicon, stored["bigrams"], stored["weights"].astype(np.float64), stored["bias"])
