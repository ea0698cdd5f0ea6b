"""One human followed through a camera's frames, and the vote on who it is."""

import dataclasses
from collections import deque
from dataclasses import dataclass, field
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from hub.perception.boxes import Area, scaled, within
from hub.perception.faces import Sample
from hub.perception.gallery import SOMEONE, Gallery, Identity, Standard
from hub.perception.images import encode_jpeg
from hub.perception.motion import Sketch
from hub.perception.observation import Portrait
from hub.perception.scene import Image
from models.faces.geometry import Face
from models.vectors import Embedding, unit

# A mean over frames lies nearer its person than one photo does, so it can be held to a higher standard.
SEVERAL_VIEWS = Standard(name=0.94, stranger=1.0)
ONE_VIEW = Standard(name=0.91, stranger=1.16)
POOR_VIEWS = Standard(name=0.91, stranger=1.45)
INFRARED_FACTOR = 0.93
COVERED_STRANGER = 1.3
ENOUGH_VIEWS, SETTLED_VIEWS, WINDOW = 3, 6, 12
# Distances from a track's own mean: a face that was in view throughout may stray further than one that comes back.
RETURNING, DOUBTFUL, OTHER = 0.93, 1.08, 1.55
SAME_CLOTHES = 0.2


class Vote:
    """Pools a track's views. Once enough of them agree on a name, it stands for the whole track."""

    def __init__(self, may_be_covered: bool = False) -> None:
        """`may_be_covered`: the face took over from another in mid-view, as when a hand is held over it."""
        self.may_be_covered = may_be_covered
        self.identity = SOMEONE
        self.count = 0
        self.views: deque[tuple[Embedding, bool]] = deque(maxlen=WINDOW)
        self._best: Sample | None = None
        self._agreeing = 0
        self.infrared = False
        self._reported: tuple[str | None, bool] | None = None

    @property
    def settled(self) -> bool:
        return self._agreeing >= SETTLED_VIEWS

    @property
    def mean(self) -> Embedding:
        return unit(np.sum([embedding * (1 if clear else 0.4) for embedding, clear in self.views], axis=0))

    def add(self, sample: Sample, gallery: Gallery, infrared: bool = False) -> None:
        self.count += 1
        if self.settled and self.identity.person:
            return
        self.views.append((sample.embedding, sample.clear))
        self.infrared = infrared
        if self._best is None or sample.clear >= self._best.clear:
            self._best = sample
        before, verdict = self.identity, self._verdict(gallery)
        # A spell of poor views does not undo a stranger; only a name does.
        if verdict != SOMEONE or not self.settled:
            self.identity = verdict
            self._agreeing = self._agreeing + 1 if (verdict.kind, verdict.person) == (before.kind, before.person) else 1
        if self.identity == SOMEONE:
            self._agreeing = min(self._agreeing, SETTLED_VIEWS - 1)

    def reconsider(self, gallery: Gallery) -> None:
        """After an enrolment or a correction."""
        if self.views:
            self.identity = self._verdict(gallery)
            self._agreeing = min(self._agreeing, ENOUGH_VIEWS)

    def _verdict(self, gallery: Gallery) -> Identity:
        clear = sum(clear for _, clear in self.views)
        standard = SEVERAL_VIEWS if clear >= ENOUGH_VIEWS else ONE_VIEW if clear else POOR_VIEWS
        if self.count > 5 * WINDOW and not self.identity.person:  # a stranger who stays gets many tries
            standard = standard._replace(name=ONE_VIEW.name)
        if self.may_be_covered:
            standard = standard._replace(stranger=max(standard.stranger, COVERED_STRANGER))
        if self.infrared:
            standard = Standard(standard.name * INFRARED_FACTOR, max(standard.stranger, ONE_VIEW.stranger))
        return gallery.identify(self.mean, standard)

    def compare(self, sample: Sample, gallery: Gallery, unbroken: bool) -> Literal["same", "doubtful", "other"]:
        """Whether a new view shows this track's person. `unbroken`: the face was just there, in the same clothes."""
        if not self.views:
            return "same" if unbroken else "other"
        named = gallery.identify(sample.embedding, ONE_VIEW).person
        if named and self.identity.person:
            return "same" if named == self.identity.person else "other"
        if named and unbroken and self.identity == SOMEONE:
            return "same"
        distance = gallery.apart(self.mean, sample.embedding)
        if distance <= (DOUBTFUL if unbroken else RETURNING):
            return "same"
        if not unbroken or (distance > OTHER and (sample.clear or named)):
            return "other"
        return "doubtful"

    def new_portrait(self) -> Portrait | None:
        """The face to keep: at first sight, and again when the name changes or more views have been pooled."""
        state = self.identity.person, self.count >= SETTLED_VIEWS
        if self._best is None or state == self._reported:
            return None
        self._reported = state
        return Portrait(jpeg=encode_jpeg(self._best.crop), embedding=self.mean.tolist(), embedder=self._best.embedder)


Clothes = NDArray[np.float32]


def clothes_in(image: Image, torso: Area) -> Clothes | None:
    """Quartiles of each colour relative to the frame's brightness; None if the torso is out of the frame."""
    height, width = image.shape[:2]
    left, top, right, bottom = within(torso, width, height)
    if min(right - left, bottom - top) < 4:
        return None
    patch = cv2.resize(image[top:bottom, left:right], (16, 16), interpolation=cv2.INTER_NEAREST).reshape(-1, 3)
    return np.asarray(np.sort(patch, axis=0)[[64, 128, 192]] / (image[::16, ::16].mean() + 10), np.float32)


def alike(a: Clothes | None, b: Clothes | None, tolerance: float = 1) -> bool:
    return a is None or b is None or float(np.abs(a - b).mean()) <= SAME_CLOTHES * tolerance


@dataclass(eq=False)
class Track:
    id: int
    since: float
    body: Area
    confirmed_at: float  # when its face or its body was last found
    sketch: Sketch  # the frame at that time
    clothes: Clothes | None
    face: Face | None = None  # in the latest frame
    recognised_at: float = 0.0
    vote: Vote = field(default_factory=Vote)
    doubts: list[tuple[float, Sample]] = field(default_factory=list)  # the latest clear views, which did not fit

    def confirm(self, at: float, sketch: Sketch, clothes: Clothes | None) -> None:
        self.confirmed_at, self.sketch, self.clothes = at, sketch, clothes

    def is_disturbed(self, sketch: Sketch, width: int, height: int) -> bool:
        """Whether the place where it last was has changed, so that it may have gone."""
        left, top, right, bottom = scaled(self.body, 1 / width, 1 / height)
        head = (0.75 * left + 0.25 * right, top, 0.25 * left + 0.75 * right, top + 0.25 * (min(1, bottom) - top))
        changed = sketch.share_changed(self.sketch, (left, top, right, bottom))
        return changed > 0.15 or sketch.share_changed(self.sketch, head) > 0.3

    def rescale(self, across: float, down: float) -> None:
        self.body = scaled(self.body, across, down)
        if face := self.face:
            self.face = dataclasses.replace(
                face,
                centre=face.centre * across,
                width=face.width * across,
                height=face.height * across,
                points=face.points * across,
            )
