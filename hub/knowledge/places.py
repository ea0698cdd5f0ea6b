"""Locates objects by the detector's regions."""

import re
from collections.abc import Sequence

from hub.knowledge.words import plain, stems
from hub.perception.boxes import overlap, size
from hub.perception.scene import Box
from models.objects import Detection

SURFACES = ("bed", "couch", "chair", "bench", "dining table")
EVERYDAY_NAMES = {
    "cell phone": ("phone", "mobile", "mobile phone", "smartphone"),
    "remote": ("remote control", "tv remote"),
    "couch": ("sofa",),
    "cup": ("mug",),
    "teddy bear": ("teddy",),
    "bicycle": ("bike",),
    "person": ("people",),
    "potted plant": ("plant",),
    "sports ball": ("ball",),
    "tv": ("television",),
}

_WHERE = re.compile(r"where(?:s| is| are) (?:the|my|our) (\w+(?: \w+)?)")


def sought(question: str) -> str | None:
    """The thing in "where is the remote?"."""
    return match[1] if (match := _WHERE.fullmatch(plain(question))) else None


def is_name_of(label: str, name: str) -> bool:
    return stems(name) in map(stems, (label, *EVERYDAY_NAMES.get(label, ())))


def called(name: str, found: Sequence[Detection]) -> list[Detection]:
    return [item for item in found if is_name_of(item.label, name)]


def locate(name: str, found: Sequence[Detection]) -> tuple[Detection, Detection] | None:
    """The largest object of that name, and what it is on."""
    items = called(name, found)
    surface = surface_under(items[0].box, found) if items else None
    return (items[0], surface) if surface else None


def surface_under(box: Box, found: Sequence[Detection]) -> Detection | None:
    """The one piece of furniture that holds the box's lower half."""
    left, top, right, bottom = box
    base = (left, (top + bottom) // 2, right, bottom)
    holding = [
        item
        for item in found
        if item.label in SURFACES and size(item.box) > size(box) and overlap(base, item.box) > 0.9
    ]
    return holding[0] if len({item.label for item in holding}) == 1 else None


def place_on(surface: Detection) -> str:
    return f"on the {surface.label.removeprefix('dining ')}"
