"""Reads checkpoints and quantises their tensors. Used only while building."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Array = NDArray[Any]
Bits = Literal[4, 8]

BLOCK = 128


class Checkpoint(Mapping[str, Array]):
    """A safetensors file as float32 arrays, read one at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            self._names = dict.fromkeys(file.keys())

    def __getitem__(self, name: str) -> Array:
        if name not in self._names:
            raise KeyError(name)
        with safe_open(self._path, "numpy") as file:  # reopened, so that the pages read do not stay resident
            tensor: Array = file.get_tensor(name)
        return tensor if tensor.dtype.kind in "iub" else tensor.astype(np.float32, copy=False)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


def quantise_rows(matrix: Array, smallest: Array | float = 1e-14, levels: int = 127) -> tuple[Array, Array]:
    """int8 values from -levels to levels, and one scale for each row, of at least `smallest`."""
    scales = np.maximum(np.abs(matrix).max(axis=1) / levels, smallest).astype(np.float32)
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales


def quantise_blocks(matrix: Array, bits: Bits) -> tuple[Array, Array]:
    """Values as MatMulNBits takes them (made unsigned, and packed into bytes), and a scale for each block of a row."""
    blocks = matrix.reshape(len(matrix), -1, math.gcd(matrix.shape[1], BLOCK))
    if bits == 8:
        values, scales = quantise_rows(blocks.reshape(-1, blocks.shape[2]))
        return values.view(np.uint8).reshape(blocks.shape) ^ 128, scales.reshape(blocks.shape[:2])
    high, low = blocks.max(axis=2), blocks.min(axis=2)
    # The sign puts the largest weight on the longer, negative side. Clipping it a little makes all the rest finer.
    steps = np.where(high > -low, high, low) / -8.8
    values = np.rint(blocks / np.where(steps, steps, 1)[..., None]).clip(-8, 7)
    scales = np.vecdot(values, blocks) / np.maximum(np.vecdot(values, values), 1)  # least squares
    nibbles = (values + 8).astype(np.uint8)
    return nibbles[..., 0::2] | nibbles[..., 1::2] << 4, scales
