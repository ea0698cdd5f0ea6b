"""A detected face, and the similarity transforms that cut it out of a picture."""

import cmath
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Points = NDArray[np.complexfloating[Any, Any]]  # x + iy, so that turning and scaling are one product


@dataclass(frozen=True)
class Face:
    """`points` are the eyes, the tip of the nose and the corners of the mouth, the viewer's left first."""

    centre: complex
    width: float
    height: float
    score: float
    points: Points

    @property
    def box(self) -> tuple[float, float, float, float]:
        x, y = self.centre.real, self.centre.imag
        return x - self.width / 2, y - self.height / 2, x + self.width / 2, y + self.height / 2

    @property
    def roll(self) -> float:
        """The head's tilt, clockwise in radians, from the lines of the eyes and the mouth."""
        return cmath.phase(self.points[1] - self.points[0] + self.points[4] - self.points[3])

    @property
    def yaw(self) -> float:
        """How far the nose is off the face's middle line, in face heights: 0 from the front, 0.3 in profile."""
        middle = self.points[[0, 1, 3, 4]].mean()
        return float(((self.points[2] - middle) * cmath.rect(1, -self.roll)).real / self.height)


@dataclass(frozen=True)
class Window:
    """A turned square of a picture: its pixel z lies at `origin + step * z`."""

    origin: complex
    step: complex
    side: int

    @classmethod
    def around(cls, centre: complex, extent: float, roll: float, side: int) -> Window:
        step = cmath.rect(extent / side, roll)
        return cls(centre - step * (1 + 1j) * (side - 1) / 2, step, side)

    @classmethod
    def fitting(cls, template: Points, points: Points, side: int) -> Window:
        """The window in which `points` fall as near as they can to `template`."""
        step = best_turn(template, points)
        return cls(complex(points.mean() - step * template.mean()), step, side)

    def to_picture(self, points: Points) -> Points:
        return self.origin + self.step * points

    def cut(self, image: Image) -> Image:
        # Sampling alone would alias a large face, so sample finely and then average.
        fine = min(4, max(1, round(abs(self.step))))
        step = self.step / fine
        origin = self.origin - step * (1 + 1j) * (fine - 1) / 2
        matrix = np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        patch = cv2.warpAffine(image, matrix, (self.side * fine,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return resize(np.asarray(patch, np.uint8), self.side, self.side)


def best_turn(source: Points, target: Points) -> complex:
    """The rotation and scale that best carry one shape onto another, by least squares."""
    centred = source - source.mean()
    return complex(np.vdot(centred, target) / np.vdot(centred, centred))


def resize(image: Image, width: int, height: int) -> Image:
    return np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
