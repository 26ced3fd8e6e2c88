"""How abusive a text is, by a logistic regression over the tokens of its worst passage."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.models.shipped import WEIGHTS, revision_of
from techpulse_curation.models.tokens import VOCABULARY, Tokens, sample, tokenize
from techpulse_curation.store.buffers import Texts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MODEL = WEIGHTS / "toxicity.npz"
THRESHOLD = 0.8
"""Above this, a document is abuse, and not a report that quotes some."""

SAMPLE_BYTES = 2000
PASSAGE_TOKENS = 150


def revision() -> str:
    return revision_of(VOCABULARY, MODEL)


def toxicity(texts: Texts) -> NDArray[np.float64]:
    """From 0 to 1 for each text. It does not depend on the other texts."""
    return _shipped().score(texts)


@dataclass(frozen=True)
class Model:
    weights: NDArray[np.float64]
    """One for each token of the vocabulary."""
    bias: float

    def score(self, texts: Texts) -> NDArray[np.float64]:
        cut, firsts = passages(tokenize(sample(texts, SAMPLE_BYTES)))
        worst = np.maximum.reduceat(presence(cut) @ self.weights + self.bias, firsts)
        return (1 / (1 + np.exp(-worst))).round(4)


def passages(tokens: Tokens) -> tuple[Tokens, NDArray[np.int64]]:
    """Each text cut into equal parts, so that polite filler cannot hide abuse, and the index of its first part."""
    parts = np.ceil(tokens.lengths / PASSAGE_TOKENS).astype(np.int64).clip(min=1)
    firsts = np.cumsum(parts) - parts
    text = np.repeat(np.arange(len(parts)), parts)
    starts = tokens.offsets[text] + (np.arange(len(text)) - firsts[text]) * tokens.lengths[text] // parts[text]
    return Tokens(tokens.ids, np.append(starts, len(tokens.ids))), firsts


def presence(tokens: Tokens) -> "csr_array":
    """A token counts once, or a page on how to kill a process would grow worse with every line."""
    present = tokens.counts()
    distinct = np.diff(present.indptr)
    present.data = np.repeat(1 / np.sqrt(distinct + 10), distinct)
    return present


@cache
def _shipped() -> Model:
    with np.load(MODEL) as stored:
        return Model(stored["weights"].astype(np.float64), float(stored["bias"]))
