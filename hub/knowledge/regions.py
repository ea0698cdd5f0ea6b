"""The parts of a picture that knowledge is retrieved for."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hub.perception.boxes import size
from hub.perception.scene import Box, Image
from models.knowledge.common import Floats
from models.knowledge.matcher import Matcher
from models.library import Library
from models.objects import Detection, ObjectDetector

Proposal = Literal["whole", "windows", "objects"]

WHOLE = "whole picture"
SMALLEST_SIDE = 8  # pixels
DETECTOR_PIXELS = 640 * 480


@dataclass(frozen=True, eq=False)
class Region:
    label: str
    box: Box
    vector: Floats


def crop(image: Image, box: Box) -> Image:
    left, top, right, bottom = box
    return image[top:bottom, left:right]


def whole(image: Image) -> Detection:
    return Detection(WHOLE, 1.0, (0, 0, image.shape[1], image.shape[0]))


def windows(image: Image) -> list[Detection]:
    """Four overlapping windows, each two thirds of the picture across."""
    third_down, third_across = image.shape[0] // 3, image.shape[1] // 3
    return [
        Detection("window", 1.0, (left, top, left + 2 * third_across, top + 2 * third_down))
        for top in (0, third_down)
        for left in (0, third_across)
    ]


def objects(library: Library, image: Image) -> list[Detection]:
    """Largest first."""
    found = library.get(ObjectDetector).detect(image, pixels=DETECTOR_PIXELS)
    usable = [item for item in found if min(crop(image, item.box).shape[:2]) >= SMALLEST_SIDE]
    return sorted(usable, key=lambda item: -size(item.box))


def embed(library: Library, image: Image, parts: Sequence[Detection]) -> list[Region]:
    with closing(library.get(Matcher)) as matcher:
        return [Region(part.label, part.box, matcher.embed_image(crop(image, part.box))) for part in parts]


def find_regions(library: Library, image: Image, proposal: Proposal, most: int) -> list[Region]:
    """The whole picture, then up to `most` parts of it."""
    parts = objects(library, image) if proposal == "objects" else windows(image) if proposal == "windows" else []
    return embed(library, image, [whole(image), *parts[:most]])


def vectors(regions: Sequence[Region]) -> Floats:
    return np.stack([region.vector for region in regions])
