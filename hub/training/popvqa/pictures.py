"""Each picture as the hub's own int8 image encoder sees it. That encoder is not trained, so it runs once a picture."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from onnxruntime import InferenceSession
from safetensors.numpy import load_file, save_file
from tqdm import tqdm

from hub.training.examples import Example
from hub.training.people import find_faces, lack_boxes
from kg_store.text import digest
from models.assemble import save
from models.blip.vision import state_encoder
from models.library import Library
from models.session import open_session
from models.vqa import VisualAnswerer, patches_of
from models.weights import Array


class Pictures:
    def __init__(self, folder: Path, weights: Mapping[str, Array], library: Library) -> None:
        self._folder, self._weights, self._library = folder, weights, library

    def prepare(self, examples: Iterable[Example]) -> None:
        self._folder.mkdir(exist_ok=True)
        missing = {path: example for example in examples if not (path := self._path(example)).exists()}
        for path, example in tqdm(missing.items(), "Encoding pictures", disable=not missing):
            image = example.picture()
            states, bias = self._encoder.run(None, {"patches": patches_of(image)})
            faces = find_faces(self._library, image) if lack_boxes(example.people) else []
            seen = {
                "states": states[0].astype(np.float16),
                "bias": bias[0],
                "faces": np.array(faces, np.int64),
                "size": np.array(image.shape[1::-1]),
            }
            save_file(seen, path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        vars(self).pop("_encoder", None)

    def seen(self, example: Example) -> dict[str, Array]:
        """`states` and `bias` for cross-attention, the `faces` if they are needed, and the picture's `size`."""
        return load_file(self._path(example))

    def _path(self, example: Example) -> Path:
        file = example.image.stat()
        about = example.image.resolve(), file.st_size, file.st_mtime_ns, lack_boxes(example.people)
        return self._folder / f"{digest(VisualAnswerer.recipe.version, *about)}.safetensors"

    @cached_property
    def _encoder(self) -> InferenceSession:
        with TemporaryDirectory(dir=self._folder) as scratch:
            save(state_encoder(self._weights), Path(scratch, "states.onnx"), compressed=True)
            return open_session(Path(scratch, "states.onnx"), spin=True)
