"""The metadata for an example's people, with boxes from the face detector where the data set gives none."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from hub.perception.scene import Box, Image
from hub.questions.metadata import Metadata, Subject
from models.faces.mtcnn import FaceDetector
from models.library import Library

SMALLEST_FACE = 1 / 16  # of the picture's shorter side
FEWEST_PIXELS = 20


def lack_boxes(people: Sequence[Subject]) -> bool:
    return bool(people) and not any(one.box for one in people)


def find_faces(library: Library, image: Image) -> list[Box]:
    """Largest first."""
    faces = library.get(FaceDetector).detect(image, max(FEWEST_PIXELS, SMALLEST_FACE * min(image.shape[:2])))
    boxes = (map(round, face.box) for face in sorted(faces, key=lambda face: -face.height))
    return [(left, top, right, bottom) for left, top, right, bottom in boxes]


def metadata_for(
    people: Sequence[Subject], faces: Sequence[Box], facts: Collection[str], width: int, height: int
) -> Metadata:
    """The people are taken to be the largest faces. With too few faces nobody gets a box, since any could be wrong."""
    if lack_boxes(people) and len(faces) >= len(people):
        boxes = sorted(faces[: len(people)], key=lambda box: box[0] + box[2])
        people = [replace(one, box=box) for one, box in zip(people, boxes, strict=True)]
    return Metadata(people, facts, width, height)
