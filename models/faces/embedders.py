"""Aligned crops to unit vectors, which lie close together for one person: dlib's ResNet-29, or any ONNX embedder."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar, Protocol

import cv2
import numpy as np

from models.errors import ModelError
from models.faces.alignment import CHIP_SIDE, MTCNN_TEMPLATE, dlib_file
from models.faces.geometry import Image, Window
from models.recipe import Recipe
from models.session import open_session
from models.vectors import Embedding, unit

# Where ArcFace, and most embedders since, expect MTCNN's five points in a picture of 112 pixels.
ARCFACE_TEMPLATE = np.array([38.29 + 51.7j, 73.53 + 51.5j, 56.03 + 71.74j, 41.55 + 92.37j, 70.73 + 92.2j])


class Embedder(Protocol):
    name: str  # vectors compare only under one name
    same_person: float  # the distance up to which a household of six, with five photos each, names a face

    def embed(self, crop: Image, mirror: bool = True) -> Embedding:
        """Averaging with the mirror image takes twice as long and is steadier."""


def _views(chip: Image, mirror: bool) -> Image:
    return np.stack([chip, cv2.flip(chip, 1)]) if mirror else chip[None]


def _build(sources: Mapping[str, Path], folder: Path) -> None:
    from models.faces.dlib_files import resnet

    (folder / "model.onnx").write_bytes(resnet(sources["resnet"].read_bytes()).SerializeToString())


class DlibEmbedder:
    recipe: ClassVar[Recipe] = Recipe(
        name="face-embedder",
        version=1,
        purpose="telling faces apart: dlib's ResNet-29",
        licence="CC0-1.0",
        sources={
            "resnet": dlib_file(
                "dlib_face_recognition_resnet_model_v1.dat",
                "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30",
            )
        },
        build=_build,
    )
    name = recipe.folder_name
    same_person = 0.301
    # A little more of the head than dlib's own chip shows tells people apart slightly better.
    _TRIM = 29

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / "model.onnx", threads=2)

    def describe(self, chips: Image) -> Embedding:
        """The network's raw output, as dlib gives it."""
        return np.asarray(self._session.run(None, {"pixels": chips})[0], np.float32)

    def embed(self, crop: Image, mirror: bool = True) -> Embedding:
        chip = cv2.resize(crop[self._TRIM : -self._TRIM, self._TRIM : -self._TRIM], (CHIP_SIDE, CHIP_SIDE))
        return unit(self.describe(_views(np.asarray(chip, np.uint8), mirror)).mean(0))


class OnnxEmbedder:
    """Any model that takes one square float picture, channels first or last, and gives one vector."""

    def __init__(self, file: Path, same_person: float, mean: float, scale: float, rgb: bool) -> None:
        self._session = open_session(file, threads=1)
        self._input = self._session.get_inputs()[0]
        shape = self._input.shape
        if len(shape) != 4 or 3 not in (shape[1], shape[3]) or self._input.type != "tensor(float)":
            raise ModelError(
                f"{file} takes {self._input.type} {shape}. A face embedder takes one float colour picture."
            )
        side = shape[2] if isinstance(shape[2], int) else 112
        self._window = Window.fitting(ARCFACE_TEMPLATE * side / 112, MTCNN_TEMPLATE, side)
        self._mean, self._scale, self._rgb = mean, scale, rgb
        with file.open("rb") as weights:
            digest = hashlib.file_digest(weights, "sha256").hexdigest()
        self.name = f"{digest[:16]} {mean:g} {scale:g} {'rgb' if rgb else 'bgr'}"
        self.same_person = same_person

    def embed(self, crop: Image, mirror: bool = True) -> Embedding:
        chips = _views(self._window.cut(crop), mirror)[..., :: -1 if self._rgb else 1]
        pixels = ((chips - self._mean) / self._scale).astype(np.float32)
        if self._input.shape[1] == 3:
            pixels = pixels.transpose(0, 3, 1, 2)
        vectors = [self._session.run(None, {self._input.name: view[None]})[0].ravel() for view in pixels]
        return unit(np.mean(vectors, axis=0))


def find_embedder_file(source: str, file: str, cache: Path) -> Path:
    """The file in the folder `source`, or else in the hub repository of that name, which is downloaded once."""
    folder = Path(source).expanduser()
    if folder.is_dir() or folder.is_absolute() or source.startswith("."):
        if not (folder / file).is_file():
            raise ModelError(f"The face embedder {folder / file} does not exist. Check `source` and `file`.")
        return folder / file
    copy = cache / source.replace("/", "--")
    if not (copy / file).is_file():
        from huggingface_hub import hf_hub_download

        try:
            hf_hub_download(source, file, local_dir=copy)
        except (OSError, ValueError) as error:
            raise ModelError(f"{source} is no folder, and {file} could not be fetched from the hub: {error}") from error
    return copy / file
