"""Sentence meaning as vectors: all-MiniLM-L6-v2."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from models.recipe import HubFile, Recipe, copy_sources
from models.session import open_session
from models.vectors import unit

_file = partial(HubFile, "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9")
DIMENSIONS = 384
MOST_TOKENS = 128


class SentenceEncoder:
    recipe: ClassVar[Recipe] = Recipe(
        name="sentences",
        version=1,
        purpose="the meaning of questions: all-MiniLM-L6-v2",
        licence="Apache-2.0",
        sources={
            "model.onnx": _file(
                "onnx/model_quantized.onnx", "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
            ),
            "tokenizer.json": _file(
                "tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"
            ),
        },
        build=copy_sources,
    )

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / "model.onnx", threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector for each text."""
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        # One at a time: int8 ranges are set for a whole batch, which would make a vector depend on its neighbours.
        for row, text in enumerate(texts):
            ids = np.array([self._tokenizer.encode(text).ids], np.int64)
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            vectors[row] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return unit(vectors)

    def knows(self, word: str) -> bool:
        """Whether this is a whole word of the model's vocabulary, which makes a fair English dictionary."""
        return self._tokenizer.token_to_id(word.lower()) is not None
