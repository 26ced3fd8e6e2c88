"""What all embeddings share."""

import numpy as np
from numpy.typing import NDArray


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each row at length 1, or zeros if it has no length."""
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
