"""WordPiece tokens of a bounded sample of each text, which is all that the built-in models read."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from techpulse_curation.models.shipped import WEIGHTS
from techpulse_curation.store.buffers import Texts, utf8_buffers

if TYPE_CHECKING:
    from scipy.sparse import csr_array

VOCABULARY = WEIGHTS / "vocabulary.txt"

# A page often starts with menus and ends with comments, so no one stretch of it will do.
_PASSAGES = 4
_ACCENTS = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Tokens:
    """Text `i` has the tokens `ids[offsets[i]:offsets[i + 1]]`."""

    ids: NDArray[np.int32]
    offsets: NDArray[np.int64]

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def counts(self) -> "csr_array":
        """How often each text has each token of the vocabulary."""
        from scipy.sparse import csr_array

        texts, kinds = len(self.lengths), len(vocabulary())
        # NumPy's vectorised sort of one small number for each token is quicker than SciPy's sum_duplicates.
        cell = np.min_scalar_type((texts + 1) * kinds).type
        cells = np.repeat(np.arange(texts, dtype=cell) * kinds, self.lengths) + self.ids.astype(cell)
        cells.sort()
        firsts = np.flatnonzero(np.append(np.ones(min(len(cells), 1), bool), cells[1:] != cells[:-1]))
        counts = np.diff(firsts, append=len(cells)).astype(np.float32)
        columns, rows = (cells[firsts] % kinds).astype(np.int32), firsts.searchsorted(self.offsets).astype(np.int32)
        return csr_array((counts, columns, rows), (texts, kinds))

    def totals(self, values: NDArray[Any]) -> NDArray[np.int64]:
        """Each text's sum of one whole number per token. Unlike a sum of floats, it cannot depend on the batch."""
        running = np.concatenate([[0], np.cumsum(values, dtype=np.int64)])
        return np.diff(running[self.offsets])


def sample(texts: Texts, size: int) -> list[str]:
    """Each text if it fits in `size` bytes, and otherwise evenly spaced passages of it that do, from its start on."""
    data, offsets = utf8_buffers(texts)
    view, length = data.data, size // _PASSAGES

    def of(start: int, end: int) -> bytes:
        if end - start <= size:
            return bytes(view[start:end])
        stride = (end - start) // _PASSAGES
        return b" ".join(view[first : first + length] for first in range(start, start + _PASSAGES * stride, stride))

    # A passage may begin or end inside a character.
    return [of(start, end).decode(errors="ignore") for start, end in pairwise(offsets.tolist())]


def tokenize(texts: Sequence[str]) -> Tokens:
    # One call a text, because encode_batch would start a thread pool in every worker.
    encode = _encoder()
    ids = [encode(_folded(text)) for text in texts]
    return Tokens(np.concatenate([np.empty(0, np.int32), *ids], dtype=np.int32), np.cumsum([0, *map(len, ids)]))


@cache
def vocabulary() -> list[str]:
    return VOCABULARY.read_text(encoding="utf-8").splitlines()


def _folded(text: str) -> str:
    """Lower case without accents. The library's own normalizer takes three times as long as tokenizing does."""
    decomposed = unicodedata.normalize("NFD", text)
    return (text if decomposed == text else _ACCENTS.sub("", decomposed)).lower()


@cache
def _encoder() -> Callable[[str], NDArray[Any]]:
    from tokenizers import Tokenizer, models, pre_tokenizers

    ids = {token: id_ for id_, token in enumerate(vocabulary())}
    tokenizer: Any = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    if not hasattr(tokenizer, "compile"):  # NeMo Curator holds tokenizers below 1.0.
        return lambda text: np.array(tokenizer.encode(text).ids, np.int32)
    encode = tokenizer.compile().encode
    return lambda text: np.from_dlpack(encode(text).ids_dlpack)
