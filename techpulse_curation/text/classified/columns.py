"""What the steps of `classified` hand each other in a batch: signals that some documents lack, and vectors."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from techpulse_curation.core import Batch
from techpulse_curation.store import Mask
from techpulse_curation.store.buffers import one_array
from techpulse_curation.text.classified.predictions import DECIMALS, Scores


def with_signals(batch: Batch, chosen: Mask, /, **signals: NDArray[Any]) -> Batch:
    """Each array has a value for each chosen document. The others keep what they had, or have null."""
    merged = {}
    for name, values in signals.items():
        is_number = values.dtype.kind == "f"
        new = pa.array(values.astype(float).round(DECIMALS), from_pandas=True) if is_number else pa.array(values, "str")
        merged[name] = pc.replace_with_mask(batch.signals.get(name, pa.nulls(len(batch), new.type)), chosen, new)
    return batch.adding(signals=merged)


def scores_of(batch: Batch, signal: str) -> Scores:
    """NaN where no model has given one."""
    return np.asarray(batch.signals[signal].to_numpy(zero_copy_only=False))


def with_vectors(batch: Batch, chosen: Mask, name: str, vectors: NDArray[Any]) -> Batch:
    """The other documents get zeros."""
    whole = np.zeros((len(batch), vectors.shape[1]), vectors.dtype)
    whole[chosen] = vectors
    return batch.adding({name: pa.FixedSizeListArray.from_arrays(whole.ravel(), vectors.shape[1])})


def vectors_of(batch: Batch, name: str) -> NDArray[Any]:
    column = one_array(batch.documents[name])
    return np.asarray(column.flatten()).reshape(len(batch), column.type.list_size)


def with_embeddings(batch: Batch, chosen: Mask, embeddings: NDArray[np.int8]) -> Batch:
    return with_vectors(batch, chosen, "embedding", embeddings).adding({"embedded": pa.array(chosen)})


def embedded(batch: Batch) -> Mask:
    return np.asarray(batch.documents["embedded"])


def in_bytes(embeddings: NDArray[Any]) -> NDArray[np.int8]:
    """Only an embedding's direction matters, and a byte for each number keeps that."""
    largest = np.abs(embeddings).max(axis=1, keepdims=True).clip(min=1e-9)
    return np.asarray(np.round(embeddings / largest * 127), np.int8)
