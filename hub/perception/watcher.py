"""Watches one camera, and decides how little work each frame needs. It touches no graph."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from devices.events import Frame
from devices.settings import CameraSettings
from hub.errors import HubError
from hub.perception.boxes import within
from hub.perception.faces import MIN_FACE_PX, FaceReader
from hub.perception.gallery import Gallery, Identity, one_name_each
from hub.perception.images import decode_image
from hub.perception.motion import Sketch
from hub.perception.observation import Observation, Sighting
from hub.perception.photos import find_bodies
from hub.perception.tracker import Shot, Tracker
from hub.perception.tracks import ENOUGH_VIEWS, Track
from kg_store.history.watches import SILENCE_S
from models.library import Library

LONGEST_SIDE = 1920
CLOCK_SLACK_S = 5.0
# After RESTING_S without movement, frames are only glanced at every GLANCE_S.
RESTING_S, GLANCE_S = 3.0, 0.45
SEARCH_S = 0.45  # between searches of a whole frame for new faces; twice that while a face is being followed
GONE_QUIET_S = 1.2  # this long without movement after somebody was lost, and they have probably left
REFRESH_S = 20.0  # between looks at a face that does not move
# The person detector's pause doubles for as long as it has nothing new to say.
SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 2.0, 60.0
# The share of an empty room that must change before it is searched for a body.
STIRRED = 0.015


class Watching(Protocol):
    """A `Watcher`, or a stand-in for one on another machine."""

    shot: Shot | None

    def observe(self, frame: Frame, gallery: Gallery) -> Observation: ...
    def look(self, now: float, gallery: Gallery) -> Observation | None: ...
    def tick(self, now: float) -> Observation | None: ...
    def stop(self, now: float) -> Observation: ...


class Watcher:
    def __init__(self, camera: CameraSettings, reader: FaceReader, library: Library) -> None:
        self._camera, self._library = camera, library
        self._tracker = Tracker(reader, camera.min_face_px or MIN_FACE_PX)
        self._gallery: Gallery | None = None
        self._reset()

    def _reset(self) -> None:
        self.shot: Shot | None = None  # the last frame analysed; later ones have looked the same
        self._at = self._glanced_at = self._changed_at = self._searched_at = self._surveyed_at = -math.inf
        self._unseen: Frame | None = None
        self._surveyed: Sketch | None = None
        self._pause = SHORTEST_PAUSE_S
        self._blind = False
        self._survey_wanted = self._in_doubt = False

    @property
    def tracks(self) -> Sequence[Track]:
        return self._tracker.tracks

    def resume(self, tracks: Sequence[Track], frames: Sequence[Frame], gallery: Gallery) -> None:
        """Carries on from another watcher, given its tracks and its last frames, from the one that it analysed."""
        self._tracker.resume(tracks)
        self._at = frames[0].at if frames else -math.inf
        for frame in frames:
            with suppress(HubError):  # it was only put aside there, unread
                self._glance(frame, max(frame.at, self._at), gallery)
            if not self._blind:
                self._at = max(frame.at, self._at)

    def observe(self, frame: Frame, gallery: Gallery) -> Observation:
        if self.is_silent(frame.at):
            self._end_all(frame.at)
        at = max(frame.at, self._at)
        resting = at - self._changed_at > RESTING_S and gallery is self._gallery
        if resting and at - self._glanced_at < GLANCE_S:
            self._unseen = frame
        else:
            self._glance(frame, at, gallery)
        if not self._blind:
            self._at = at
        self._survey_if_due(at)
        return self._report(at)

    def look(self, now: float, gallery: Gallery) -> Observation | None:
        """Finds out all that the latest frame can tell, because of a device change or a question."""
        if self.is_silent(now):
            return None
        self._catch_up(gallery)
        self._adopt(gallery)
        if self.shot and self._in_doubt and not self._blind:
            self._survey(self.shot, self._at, gallery)
        return self._report(self._at)

    def tick(self, now: float) -> Observation | None:
        """Catches up when no frames come: a check that had to wait, or the end of everything after a silence."""
        shot, at = self.shot, self._at
        if self._gallery and now - at >= GLANCE_S:
            self._catch_up(self._gallery)
        surveyed = self._survey_if_due(now)
        if self.shot and self.is_silent(now):
            self._end_all(now)
        return self._report(at if shot else now) if surveyed or self.shot is not shot or self._tracker.ended else None

    def stop(self, now: float) -> Observation:
        self._end_all(now)
        return self._report(now)

    def is_silent(self, now: float) -> bool:
        """Also true once the clock has jumped back, as nothing relates the earlier frames to the new time."""
        return not -CLOCK_SLACK_S <= now - self._at <= SILENCE_S

    def _end_all(self, now: float) -> None:
        for track in list(self._tracker.tracks):
            self._tracker.end(track, min(max(now, self._at), self._at + SILENCE_S))
        self._reset()

    def _adopt(self, gallery: Gallery) -> None:
        if gallery is not self._gallery:
            self._gallery = gallery
            for track in self._tracker.tracks:
                track.vote.reconsider(gallery)

    def _catch_up(self, gallery: Gallery) -> None:
        frame, self._unseen = self._unseen, None
        if frame:
            with suppress(HubError):  # the frame before it stands
                self._glance(frame, self._at, gallery)

    def _glance(self, frame: Frame, at: float, gallery: Gallery) -> None:
        sketch = Sketch.of(frame.image)
        self._unseen, self._glanced_at, self._blind = None, at, sketch.is_dark
        self._adopt(gallery)
        if self._blind:
            return
        before, tracks = self.shot, self._tracker.tracks
        faces = {track for track in tracks if track.face}
        moved = before is None or sketch.moved_since(before.sketch)
        search = at - self._searched_at >= SEARCH_S * (2 if faces else 1)
        if before and not moved:
            undecided = any(track.vote.count < ENOUGH_VIEWS or track.doubts for track in faces)
            unsearched = search and self._searched_at < self._changed_at
            stale = bool(faces) and at - before.at >= REFRESH_S
            if not (unsearched or stale or (undecided and at - self._changed_at <= RESTING_S)):
                return
        shot = self.shot = Shot(decode_image(frame.image, LONGEST_SIDE), sketch, at)
        if before and before.size != shot.size:
            for track in tracks:
                track.rescale(shot.size[0] / before.size[0], shot.size[1] / before.size[1])
        if moved:
            if at - self._changed_at > LONGEST_PAUSE_S / 4:
                self._pause = SHORTEST_PAUSE_S
            self._changed_at = at
        self._tracker.see_faces(shot, gallery, search)
        if search:
            self._searched_at = at
        if faces != {track for track in tracks if track.face}:
            self._pause = SHORTEST_PAUSE_S
        self._weigh_doubts(shot)

    def _weigh_doubts(self, shot: Shot) -> None:
        tracks = self._tracker.tracks
        changed = 1.0 if self._surveyed is None else shot.sketch.share_changed(self._surveyed)
        lost = any(track.face is None and track.is_disturbed(shot.sketch, *shot.size) for track in tracks)
        self._survey_wanted = lost or (changed >= STIRRED and not tracks)
        self._in_doubt = self._survey_wanted or changed >= STIRRED / 3

    def _survey_if_due(self, now: float) -> bool:
        # Once the room has come to rest there will be no better frame to wait for.
        at_rest = now - self._changed_at > (GONE_QUIET_S if self._tracker.tracks else RESTING_S)
        pause = SHORTEST_PAUSE_S if at_rest else self._pause
        if self.shot and self._gallery and self._survey_wanted and now - self._surveyed_at >= pause:
            self._survey(self.shot, now, self._gallery)
            return True
        return False

    def _survey(self, shot: Shot, now: float, gallery: Gallery) -> None:
        self._surveyed_at = now
        if self._searched_at < shot.at:
            self._tracker.see_faces(shot, gallery, search=True)
            self._searched_at = shot.at
        before = list(self._tracker.tracks)
        self._tracker.see_bodies(shot, find_bodies(self._library, shot.image), self._changed_at)
        self._surveyed, self._survey_wanted, self._in_doubt = shot.sketch, False, False
        # Somebody who is there may leave at any moment, so they are checked on sooner than an empty room.
        longest = LONGEST_PAUSE_S / 4 if self._tracker.tracks else LONGEST_PAUSE_S
        self._pause = min(longest, 2 * self._pause) if before == self._tracker.tracks else SHORTEST_PAUSE_S

    def _report(self, at: float) -> Observation:
        tracks = sorted(self._tracker.tracks, key=lambda track: track.face is None)
        identities = one_name_each([track.vote.identity for track in tracks])
        ended, self._tracker.ended = self._tracker.ended, {}
        return Observation(
            camera=self._camera.name,
            at=at,
            sightings=list(map(self._sighting, tracks, identities, strict=True)),
            ended=ended,
            blind=self._blind,
            in_doubt=self._in_doubt,
        )

    def _sighting(self, track: Track, identity: Identity) -> Sighting:
        assert self.shot is not None
        return Sighting(
            track=track.id,
            identity=identity,
            since=track.since,
            found_at=track.confirmed_at,
            recognised_at=track.recognised_at,
            face=within(track.face.box, *self.shot.size) if track.face else None,
            body=within(track.body, *self.shot.size),
            portrait=track.vote.new_portrait(),
        )
