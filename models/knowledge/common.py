"""What the knowledge models share: how they are built, and how pictures and text go in."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnxruntime import InferenceSession
from PIL import Image as Pillow
from tokenizers import Tokenizer

from models.library import release_freed_memory
from models.session import open_session

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

UNLOAD_AFTER_S = 300


class OneGraphAtATime:
    """For models that are needed briefly: opening a graph takes a tenth of a second, and keeping it over 100 MB."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._open: dict[str, InferenceSession] = {}

    def close(self) -> None:
        """Frees the memory until the next use."""
        self._open.clear()
        release_freed_memory()

    def _run(self, graph: str, **inputs: NDArray[np.generic]) -> list[Floats]:
        session = self._open.get(graph)
        if session is None:
            self.close()
            session = self._open[graph] = open_session(self._folder / f"{graph}.onnx", spin=True)
        return list(session.run(None, inputs))


def build(graphs: Sequence[str], sources: Mapping[str, Path], folder: Path) -> None:
    from models.knowledge.tokenwise import build_graphs

    build_graphs(graphs, sources, folder)


def siglip_pixels(image: Image, side: int) -> NDArray[np.float32]:
    """A BGR image as a batch of one RGB square, from -1 to 1."""
    square = Pillow.fromarray(image).resize((side, side), Pillow.Resampling.BICUBIC, reducing_gap=3)
    return np.ascontiguousarray(np.asarray(square, np.float32).transpose(2, 0, 1)[None, ::-1] / np.float32(127.5) - 1)


def open_tokenizer(folder: Path, most_tokens: int) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(most_tokens)
    tokenizer.encode_special_tokens = True  # a control token that someone types stays text
    return tokenizer
