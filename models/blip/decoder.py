"""Runs the answer decoder for one question, pass by pass."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession

from models.blip.shape import END, HEAD_WIDTH

Arrays = Mapping[str, NDArray[Any]]

# Training spread a tenth of every target over the whole vocabulary, so the surest token gets only 0.9.
UNSMOOTHED_SHARE = 0.9
ABOVE_SMOOTHING = 1e-4


class Decoder:
    def __init__(self, session: InferenceSession, question: Arrays) -> None:
        self._session, self._question = session, question
        heads = {item.name: item.shape[1] for item in session.get_inputs() if item.name.startswith("past_")}
        self._past = {name: np.zeros((1, count, 0, HEAD_WIDTH), np.float32) for name, count in heads.items()}

    def __call__(
        self, ids: NDArray[np.int64], positions: NDArray[np.int64], mask: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        tokens = {"ids": ids[None], "positions": positions[None], "mask": mask[None, None]}
        (smoothed,), *past = self._session.run(None, {**tokens, **self._question, **self._past})
        self._past = dict(zip(self._past, past, strict=True))
        smoothed[:, :END] = 0  # [PAD], [UNK] and the like, which would make an empty answer
        plausible = smoothed.sum(axis=1, keepdims=True, where=smoothed > ABOVE_SMOOTHING)
        probabilities: NDArray[np.float32] = smoothed / np.maximum(plausible, UNSMOOTHED_SHARE)
        return probabilities
