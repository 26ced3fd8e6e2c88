"""How abusive a text is, by logistic regressions over the words of its worst passage.

Names of groups and of people are gone before a text is sampled, cut or counted, so they cannot move its score.
"""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.models.shipped import WEIGHTS, revision_of
from techpulse_curation.models.tokens import Tokens
from techpulse_curation.store.buffers import Texts

if TYPE_CHECKING:
    from techpulse_curation.models.lexicon import Lexicon

MODEL = WEIGHTS / "toxicity.npz"
THRESHOLD = 0.8
"""Above this, a document is abuse, and not a report that quotes some."""

PASSAGE_WORDS = 90
SAMPLE_PASSAGES = 3

_REMARK, _PASSAGE = 20, 45
"""In distinct words: up to where the weights for remarks apply, and from where those for passages do."""


def revision() -> str:
    return revision_of(MODEL)


def toxicity(texts: Texts) -> NDArray[np.float64]:
    """From 0 to 1 for each text. It does not depend on the other texts."""
    return shipped().score(texts)


@dataclass(frozen=True)
class Model:
    """A short remark on a crime is often abuse, and a long passage is mostly a report. Each has weights."""

    lexicon: "Lexicon"
    bigrams: NDArray[np.int32]
    """With its target unread, "I hate ..." differs from "Do not hate ..." by little else."""
    weights: NDArray[np.float64]
    """A row for each word of the lexicon and then for each bigram: its weight in a remark, and in a passage."""
    bias: NDArray[np.float64]

    def score(self, texts: Texts) -> NDArray[np.float64]:
        from techpulse_curation.models.presence import presence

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


@cache
def shipped() -> Model:
    from techpulse_curation.models.lexicon import Lexicon  # Only workers need Numba, which is slow to import.

    with np.load(MODEL) as stored:
        lexicon = Lexicon(stored["words"].astype(str).tolist(), stored["never_names"])
        return Model(lexicon, stored["bigrams"], stored["weights"].astype(np.float64), stored["bias"])
