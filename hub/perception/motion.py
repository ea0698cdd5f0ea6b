"""A tiny grey sketch of a frame: enough to tell stillness from movement, at a fraction of the cost of decoding it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from hub.perception.boxes import Area, scaled, within
from hub.perception.images import decode_preview

WIDTH = 80
# Each cell averages dozens of pixels, which leaves about a level of sensor noise.
CHANGED_LEVELS = 10
MOVEMENT_CELLS = 6
DARKEST = 24
SAME_VIEW_CORRELATION = 0.6


@dataclass(frozen=True, eq=False)
class Sketch:
    cells: NDArray[np.float32]

    @classmethod
    def of(cls, data: bytes) -> Sketch:
        grey = decode_preview(data, WIDTH)
        rows = min(4 * WIDTH, max(2, round(WIDTH * grey.shape[0] / grey.shape[1])))
        return cls(cv2.resize(grey, (WIDTH, rows), interpolation=cv2.INTER_AREA).astype(np.float32))

    @property
    def is_dark(self) -> bool:
        """Too dark to show whether anybody is there."""
        return bool(np.count_nonzero(self.cells > DARKEST) < 0.02 * self.cells.size)

    def has_shape_of(self, other: Sketch) -> bool:
        return self.cells.shape == other.cells.shape

    def _changes(self, other: Sketch) -> NDArray[np.bool_]:
        if not self.has_shape_of(other):
            return np.ones(self.cells.shape, bool)
        difference = self.cells - other.cells
        exposure = min(max(float(difference.mean()), -CHANGED_LEVELS / 2), CHANGED_LEVELS / 2)
        return np.asarray(np.abs(difference - exposure) > CHANGED_LEVELS)

    def moved_since(self, other: Sketch) -> bool:
        return bool(np.count_nonzero(self._changes(other)) >= MOVEMENT_CELLS)

    def share_changed(self, other: Sketch, area: Area = (0, 0, 1, 1)) -> float:
        """`area` is in fractions of the frame."""
        rows, columns = self.cells.shape
        left, top, right, bottom = within(scaled(area, columns, rows), columns, rows)
        return float(self._changes(other)[top:bottom, left:right].mean())

    def is_same_view(self, other: Sketch) -> bool:
        """False after a cut or a swing of the camera, when places no longer say who is who. Light may change."""
        if not self.has_shape_of(other):
            return False
        if self.share_changed(other) < 0.35:
            return True
        return bool(cv2.matchTemplate(self.cells, other.cells, cv2.TM_CCOEFF_NORMED)[0, 0] > SAME_VIEW_CORRELATION)
