"""Embeddings as unit vectors."""

import numpy as np
from numpy.typing import NDArray

Embedding = NDArray[np.float32]


def unit(vectors: Embedding) -> Embedding:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12), np.float32)
