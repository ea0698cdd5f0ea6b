"""MTCNN (Zhang et al. 2016): a proposal network over an image pyramid, then two networks that refine its boxes."""

from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np
from numpy.typing import NDArray

from models.faces.geometry import Face, Image, Window, resize
from models.recipe import PackageFile, Recipe
from models.session import open_session

Floats = NDArray[np.float32]

CELL = 12
PYRAMID_STEP = 0.709
PROPOSAL_SCORE, REFINED_SCORE, FINAL_SCORE = 0.6, 0.7, 0.7
# These bound the time that a picture full of face-like texture can take.
MAX_PROPOSALS, MAX_FACES = 512, 128
CHECKPOINTS = {
    "pnet": "a2a71925e0b9996a42f63e47efc1ca19043e69558b5c523b978d611dfae49c8f",
    "rnet": "bbb937de72efc9ef83b186c49f5f558467a1d7e3453a8ece0d71a886633f6a86",
    "onet": "165bfbe42940416ccfb977545cf0e976d5bf321f67083ae2aaaa5c764280118d",
}


def _build(sources: Mapping[str, Path], folder: Path) -> None:
    from models.faces.mtcnn_graphs import network, read_checkpoint

    for name, path in sources.items():
        (folder / f"{name}.onnx").write_bytes(network(name, read_checkpoint(path.read_bytes())).SerializeToString())


class FaceDetector:
    recipe: ClassVar[Recipe] = Recipe(
        name="face-detector",
        version=1,
        purpose="finding faces: MTCNN",
        licence="MIT",
        sources={
            name: PackageFile("facenet-pytorch==2.6.0", f"data/{name}.pt", sha256)
            for name, sha256 in CHECKPOINTS.items()
        },
        build=_build,
    )

    def __init__(self, folder: Path) -> None:
        self._pnet, self._rnet, self._onet = (open_session(folder / f"{name}.onnx", threads=1) for name in CHECKPOINTS)

    def detect(self, image: Image, min_size: float) -> list[Face]:
        """Faces of about `min_size` pixels and more, tilted by up to some 30 degrees, the surest first."""
        boxes = self._propose(image, min_size)
        if not len(boxes):
            return []
        windows = _squares(boxes, 24)
        scores, offsets = self._rnet.run(None, {"pixels": np.stack([window.cut(image) for window in windows])})
        keep = _suppress(boxes, scores[:, 1], REFINED_SCORE, 0.7)[:MAX_FACES]
        return distinct(self._examine(image, _squares(_shifted(_squared(boxes[keep]), offsets[keep]), 48)))

    def follow(self, image: Image, face: Face) -> Face | None:
        """Looks again where `face` is or just was, with the head turned level, which also works on a steep tilt."""
        found = self._examine(image, [Window.around(face.centre, max(face.width, face.height), face.roll, 48)])
        return found[0] if found else None

    def _propose(self, image: Image, min_size: float) -> Floats:
        height, width = image.shape[:2]
        scale, level = CELL / min_size, image
        found, confidences = [np.empty((0, 8), np.float32)], [np.empty(0, np.float32)]
        while min(height, width) * scale >= CELL:
            level = _shrink(level, int(width * scale + 1), int(height * scale + 1))
            scores, offsets = self._pnet.run(None, {"pixels": level[None]})
            rows, columns = np.nonzero(scores[0, 1] >= PROPOSAL_SCORE)
            corners = np.stack([2 * columns, 2 * rows, 2 * columns + CELL, 2 * rows + CELL], 1)
            cells = (corners * ([width / level.shape[1], height / level.shape[0]] * 2)).astype(np.float32)
            keep = _suppress(cells, scores[0, 1, rows, columns], PROPOSAL_SCORE, 0.5)
            found.append(np.hstack([cells[keep], offsets[0][:, rows[keep], columns[keep]].T]))
            confidences.append(scores[0, 1, rows[keep], columns[keep]])
            scale *= PYRAMID_STEP
        proposals = np.vstack(found)
        proposals = proposals[_suppress(proposals[:, :4], np.concatenate(confidences), PROPOSAL_SCORE, 0.7)]
        return _shifted(proposals[:MAX_PROPOSALS, :4], proposals[:MAX_PROPOSALS, 4:])

    def _examine(self, image: Image, windows: list[Window]) -> list[Face]:
        if not windows:
            return []
        outputs = self._onet.run(None, {"pixels": np.stack([window.cut(image) for window in windows])})
        faces = []
        for window, (_, score), (left, top, right, bottom), points in zip(windows, *outputs, strict=True):
            if score >= FINAL_SCORE:
                relative = np.array([*points[:5] + 1j * points[5:], complex(1 + left + right, 1 + top + bottom) / 2])
                placed = window.to_picture(relative * window.side - (0.5 + 0.5j))
                extent = abs(window.step) * window.side
                width, height = float(extent * (1 + right - left)), float(extent * (1 + bottom - top))
                faces.append(Face(complex(placed[5]), width, height, float(score), placed[:5]))
        return faces


def distinct(faces: list[Face]) -> list[Face]:
    """The surest of each group of faces that cover the same head."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if all(abs(face.centre - other.centre) > 0.5 * max(face.width, other.width) for other in kept):
            kept.append(face)
    return kept


def _shrink(image: Image, width: int, height: int) -> Image:
    """Halves while it can, and then interpolates: far quicker than averaging areas at an odd ratio."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        rows, columns = image.shape[0] // 2, image.shape[1] // 2
        image = resize(image[: 2 * rows, : 2 * columns], columns, rows)
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def _suppress(boxes: Floats, scores: Floats, least: float, overlap: float) -> NDArray[np.intp]:
    rectangles = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    return np.asarray(cv2.dnn.NMSBoxes(rectangles.tolist(), scores.tolist(), least, overlap), np.intp)


def _shifted(boxes: Floats, offsets: Floats) -> Floats:
    shifted: Floats = boxes + offsets * np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    return shifted


def _squared(boxes: Floats) -> Floats:
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).max(1, keepdims=True) / 2
    return np.hstack([centres - halves, centres + halves])


def _squares(boxes: Floats, side: int) -> list[Window]:
    return [
        Window.around(complex(left + right - 1, top + bottom - 1) / 2, max(right - left, bottom - top), 0, side)
        for left, top, right, bottom in boxes.tolist()
    ]
