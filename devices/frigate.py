"""Frigate's tracked people, face labels and snapshots."""

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat

from devices.events import Event, TracksLost, TrackSnapshot, TrackUpdate
from devices.limits import MAX_MEDIA_BYTES
from devices.payloads import Incoming, Route
from devices.settings import CameraSettings, FrigateSettings

# Frigate applies its own threshold before it sets a sub label; this floor is for labels set through its API.
_MIN_LABEL_SCORE = 0.7
_MAX_TRACKS = 64

Word = Annotated[str, Field(max_length=200)]


class TrackedObject(BaseModel):
    id: Word
    camera: Word
    label: Word
    sub_label: tuple[Word | None, FiniteFloat | None] | Word | None = None
    false_positive: bool | None = False
    box: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat] | None = None
    end_time: float | None = None


class FrigateEvent(BaseModel):
    """The part of Frigate's event that the hub reads."""

    type: Word
    after: TrackedObject


class FrigateUpdate(BaseModel):
    """An attempt at recognition; only those of type "face" are read."""

    type: Word
    id: Word
    name: Word | None = None
    score: FiniteFloat | None = None


def _name(label: str | None, score: float | None, least: float) -> str | None:
    sure = label and label.lower() != "unknown" and (score is None or score >= least)
    return label if sure else None


class Frigate:
    def __init__(self, settings: FrigateSettings, cameras: Sequence[CameraSettings]) -> None:
        self._settings = settings
        self._cameras = {self._frigate_name(camera): camera.name for camera in cameras}
        self._tracks: dict[str, TrackUpdate] = {}
        self._tracking: set[str] = set()  # the cameras for which events arrive at all
        self._snapshots: deque[bytes] = deque(maxlen=256)

    def _frigate_name(self, camera: CameraSettings) -> str:
        if camera.frigate or not self.is_snapshot(camera.frame_topic):
            return camera.frigate or camera.name
        return camera.frame_topic.split("/")[-3]

    def is_snapshot(self, topic: str) -> bool:
        return topic.startswith(f"{self._settings.prefix}/") and topic.endswith("/person/snapshot")

    def routes(self) -> Iterator[Route]:
        prefix = self._settings.prefix
        yield Route(f"{prefix}/available", lambda incoming: self.lose_tracks(incoming.at), 0, takes_retained=False)
        yield Route(f"{prefix}/events", self._event, 0, takes_retained=False)
        yield Route(f"{prefix}/tracked_object_update", self._face, 0, takes_retained=False)
        for name in self._cameras:
            yield Route(f"{prefix}/{name}/person/snapshot", self._snapshot, 0, MAX_MEDIA_BYTES)

    def lose_tracks(self, at: float) -> list[Event]:
        had_tracks, self._tracks = bool(self._tracks), {}
        return [TracksLost(at=at)] if had_tracks else []

    def _event(self, incoming: Incoming) -> Iterator[Event]:
        event = incoming.parse(FrigateEvent)
        seen, camera = event.after, self._cameras.get(event.after.camera)
        if camera is None or seen.label != "person":
            return
        self._tracking.add(camera)
        ended = event.type == "end" or bool(seen.false_positive) or seen.end_time is not None
        before = self._tracks.pop(seen.id, None)
        if ended and before is None:
            return
        label, score = seen.sub_label if isinstance(seen.sub_label, tuple) else (seen.sub_label, None)
        name = _name(label, score, _MIN_LABEL_SCORE)
        if label is None and before:
            name, score = before.name, before.score
        update = TrackUpdate(
            camera=camera, track=seen.id, at=incoming.at, name=name, score=score, box=seen.box, ended=ended
        )
        if not ended:
            self._tracks[seen.id] = update
        if len(self._tracks) > _MAX_TRACKS:
            oldest = self._tracks.pop(next(iter(self._tracks)))
            yield oldest.model_copy(update={"at": incoming.at, "ended": True})
        yield update

    def _face(self, incoming: Incoming) -> Iterator[Event]:
        if incoming.fields.get("type") != "face":
            return
        face = incoming.parse(FrigateUpdate)
        # These come after every attempt, however poor, and may come after the track has ended.
        name = _name(face.name, face.score or 0, self._settings.min_score)
        if name and (track := self._tracks.get(face.id)):
            self._tracks[face.id] = track.model_copy(update={"at": incoming.at, "name": name, "score": face.score})
            yield self._tracks[face.id]

    def _snapshot(self, incoming: Incoming) -> Iterator[Event]:
        camera, image = self._cameras[incoming.topic.split("/")[-3]], incoming.message.payload
        digest = hashlib.sha256(image).digest()
        if digest in self._snapshots:
            return
        self._snapshots.append(digest)
        tracks = [track.track for track in self._tracks.values() if track.camera == camera]
        # Frigate sends its best picture again when the last person has left.
        if not incoming.message.retain and (tracks or camera not in self._tracking):
            yield TrackSnapshot(
                camera=camera, image=image, at=incoming.at, track=tracks[0] if len(tracks) == 1 else None
            )
