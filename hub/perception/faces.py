"""Finds the faces in a picture, judges whether each is good enough to name, and embeds those that are."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from hub.perception.boxes import contains, torso_under
from hub.perception.images import encode_png, fit_within
from hub.perception.scene import Image
from hub.perception.settings import PerceptionSettings
from models.faces.alignment import Aligner
from models.faces.embedders import DlibEmbedder, Embedder, OnnxEmbedder, find_embedder_file
from models.faces.geometry import Face
from models.faces.mtcnn import FaceDetector, distinct
from models.library import Library
from models.vectors import Embedding

MIN_FACE_PX = 32
# The detector's scores. Prints, hands and the backs of heads reach PLAUSIBLE, so below SURE it takes a name
# or a body to make a face a person.
PLAUSIBLE, SURE, CERTAIN = 0.8, 0.97, 0.99
MOST_YAW, CLEAR_YAW = 0.2, 0.12
LEAST_SHARPNESS, CLEAR_SHARPNESS = 0.1, 0.14
LEAST_CONTRAST = 5
CLEAR_WIDTH = 44
MOST_FACES = 48


@dataclass(frozen=True, eq=False)
class Sample:
    """A face that is good enough to name. Only a `clear` one readily counts as a stranger's."""

    crop: Image
    embedding: Embedding
    embedder: str
    clear: bool

    @property
    def png(self) -> bytes:
        return encode_png(self.crop)


class FaceReader:
    def __init__(self, library: Library, settings: PerceptionSettings) -> None:
        self._library, self._settings = library, settings

    @cached_property
    def embedder(self) -> Embedder:
        own = self._settings.embedder
        if own is None:
            return self._library.get(DlibEmbedder)
        file = find_embedder_file(own.source, own.file, self._library.folder / "embedders")
        return OnnxEmbedder(file, own.same_person, own.mean, own.scale, own.channels == "rgb")

    def prepare(self) -> Embedder:
        self._library.get(FaceDetector)
        self._library.get(Aligner)
        return self.embedder

    def find(self, image: Image, min_px: float = MIN_FACE_PX) -> list[Face]:
        """The faces from about `min_px` wide, the largest first. Each has passed a second look with the head level."""
        detector = self._library.get(FaceDetector)
        seen = (detector.follow(image, face) for face in detector.detect(image, min_px))
        faces = distinct([face for face in seen if face and face.score >= PLAUSIBLE])
        real = [face for face in faces if face.score >= CERTAIN or not _is_on_a_shirt(face, faces)]
        return sorted(real, key=lambda face: -face.width)[:MOST_FACES]

    def find_in_photo(self, image: Image) -> list[Face]:
        """Includes faces too small to name, which still count as people."""
        return self.find(image, max(24, max(image.shape) / 60))

    def follow(self, image: Image, face: Face) -> Face | None:
        """The face near where it was a moment ago, without searching the picture."""
        detector = self._library.get(FaceDetector)
        near = detector.follow(image, face)
        exact = near and detector.follow(image, near)
        return exact if exact and exact.score >= SURE else None

    def read(self, image: Image, face: Face, min_px: float = MIN_FACE_PX, mirror: bool = True) -> Sample | str:
        """The face's sample, or what is wrong with it, in words that follow "the face"."""
        height, width = image.shape[:2]
        if face.width < min_px:
            return f"is {face.width:.0f} pixels wide and needs {min_px:.0f}; move closer"
        if not all(contains((0, 0, width, height), point) for point in face.points):
            return "is cut off by the edge of the picture"
        if abs(face.yaw) > MOST_YAW:
            return "is turned too far to the side; look at the camera"
        crop = self._library.get(Aligner).crop(image, face)
        contrast, sharpness = _contrast_and_sharpness(crop)
        if contrast < LEAST_CONTRAST:
            return "is too dark or too bright"
        if sharpness < LEAST_SHARPNESS:
            return "is too blurred"
        clear = face.score >= SURE and face.width >= CLEAR_WIDTH
        clear = clear and abs(face.yaw) <= CLEAR_YAW and sharpness >= CLEAR_SHARPNESS
        return Sample(crop, self.embedder.embed(crop, mirror), self.embedder.name, clear)

    def in_region(self, image: Image, box: tuple[float, float, float, float]) -> Sample | None:
        """The usable face that a photo's named region marks, if there is exactly one."""
        left, top, right, bottom = box
        side = max(right - left, bottom - top)
        if not math.isfinite(sum(box)) or side < MIN_FACE_PX:
            return None
        x, y = max(0, int(left - side)), max(0, int(top - side))
        part = image[y : max(y, int(bottom + side)), x : max(x, int(right + side))]
        if min(part.shape[:2]) < MIN_FACE_PX:
            return None
        small = fit_within(part, 600)
        scale = small.shape[1] / part.shape[1]
        region = ((left - x) * scale, (top - y) * scale, (right - x) * scale, (bottom - y) * scale)
        faces = [face for face in self.find(small, max(24, side * scale / 4)) if contains(region, face.centre)]
        sample = self.read(small, faces[0]) if len(faces) == 1 else None
        return sample if isinstance(sample, Sample) else None


def _is_on_a_shirt(face: Face, faces: list[Face]) -> bool:
    return any(contains(torso_under(other), face.centre) for other in faces if other.score > face.score)


def _contrast_and_sharpness(crop: Image) -> tuple[float, float]:
    """From the eyes to the mouth. Sharpness is detail relative to contrast, so a dim face is not called blurred."""
    grey = cv2.cvtColor(crop[62:158, 62:158], cv2.COLOR_BGR2GRAY).astype(np.float32)
    small = cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA)
    contrast = float(small.std())
    return contrast, float((small - cv2.blur(small, (3, 3))).std()) / max(contrast, 1)
