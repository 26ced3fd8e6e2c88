"""How abusive a text is, by logistic regressions over the tokens of its worst passage."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.models.shipped import WEIGHTS, revision_of
from techpulse_curation.models.tokens import VOCABULARY, Tokens, sample, tokenize, vocabulary
from techpulse_curation.store.buffers import Texts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MODEL = WEIGHTS / "toxicity.npz"
THRESHOLD = 0.8
"""Above this, a document is abuse, and not a report that quotes some."""

SAMPLE_BYTES = 2000
PASSAGE_TOKENS = 150

_REMARK, _PASSAGE = 25, 65
"""In distinct tokens: up to where the weights for remarks apply, and from where those for passages do."""
_LIST_TOKENS = 15
"""So many tokens in a row, none of them a small word, are a list and no sentence."""
_SMALL_WORDS = "the of and in to is are was for on with it that this i you your we they he she his her my not be"


def revision() -> str:
    return revision_of(VOCABULARY, MODEL)


def toxicity(texts: Texts) -> NDArray[np.float64]:
    """From 0 to 1 for each text. It does not depend on the other texts."""
    return _shipped().score(texts)


@dataclass(frozen=True)
class Model:
    """A short remark on a group or a crime is often abuse, and a long passage is mostly a report. Each has weights."""

    weights: NDArray[np.float64]
    """A row for each token of the vocabulary: its weight in a remark, and in a passage."""
    bias: NDArray[np.float64]

    def score(self, texts: Texts) -> NDArray[np.float64]:
        cut, firsts = passages(read(texts))
        present = presence(cut)
        as_remark, as_passage = (present @ self.weights + self.bias).T
        length = np.interp(np.diff(present.indptr), (_REMARK, _PASSAGE), (0, 1))
        worst = np.maximum.reduceat(as_remark + length * (as_passage - as_remark), firsts)
        return (1 / (1 + np.exp(-worst))).round(4)


def read(texts: Texts) -> Tokens:
    return _without_syllables(tokenize(sample(texts, SAMPLE_BYTES)))


def _without_syllables(tokens: Tokens) -> Tokens:
    """An unknown word is cut into pieces that can spell anything. Those of the names in a list go, and so does the
    start of a long word, which would pass for a word itself, as in "ass-oc-iating"."""
    is_piece, is_small = (kind.take(tokens.ids) for kind in _kinds())
    goes_on = np.roll(is_piece, -1)
    starts_run = is_small & ~goes_on
    starts_run[tokens.offsets[:-1][tokens.lengths > 0]] = True
    runs = np.diff(np.flatnonzero(starts_run), append=len(starts_run))
    is_name = (is_piece | goes_on) & np.repeat(runs > _LIST_TOKENS, runs)
    stays = ~(is_name | (~is_piece & goes_on & np.roll(goes_on, -1)))
    return Tokens(tokens.ids[stays], np.append(0, tokens.totals(stays).cumsum()))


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
def _kinds() -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For each token, whether it continues a word, and whether it is a small word."""
    tokens = np.array(vocabulary())
    return np.char.startswith(tokens, "##"), np.isin(tokens, _SMALL_WORDS.split())


@cache
def _shipped() -> Model:
    with np.load(MODEL) as stored:
        return Model(stored["weights"].astype(np.float64), stored["bias"])
