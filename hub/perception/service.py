"""The hub's eyes: frames and Frigate's events in, presence and scenes out."""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from devices.events import Frame, TracksLost, TrackSnapshot, TrackUpdate
from devices.settings import CameraSettings
from hub.errors import HubError
from hub.perception import enrolment, evidence
from hub.perception.corrections import Cluster, Corrections
from hub.perception.faces import FaceReader
from hub.perception.frigate import FrigateCamera
from hub.perception.galleries import Galleries
from hub.perception.images import decode_image, encode_png
from hub.perception.keeper import Keeper
from hub.perception.observation import Observation
from hub.perception.photos import PHOTO_SIDE, figures_in, find_bodies
from hub.perception.scene import Figure, Image, Scene
from hub.perception.settings import PerceptionSettings
from hub.perception.watcher import Watcher, Watching
from kg_store.graph import Graph
from kg_store.history.watches import SILENCE_S
from models.library import Library

# The least time between a camera's evidence frames, which bounds what a busy room or a chatty device can store.
ARRIVAL_FRAMES_S, CHANGE_FRAMES_S = 5.0, 1.0


@dataclass
class _Camera:
    settings: CameraSettings
    watcher: Watching
    frigate: FrigateCamera
    heard_at: float | None = None
    # Replaced whole, so that a question can read it while the next frame is being worked on.
    latest: tuple[Observation, Image] | None = None
    kept_at: float = 0.0
    kept: Image | None = None
    lock: threading.RLock = field(default_factory=threading.RLock)


class Perception:
    def __init__(
        self, graph: Graph, library: Library, cameras: Sequence[CameraSettings], settings: PerceptionSettings
    ) -> None:
        self._graph, self._library = graph, library
        self._reader = FaceReader(library, settings)
        self._galleries = Galleries(graph, self._reader, settings.strictness)
        self._keeper, self._corrections = Keeper(graph), Corrections(graph, self._reader)
        self._keeping = threading.Lock()  # never held while waiting for a camera's lock
        self._cameras = {
            camera.name: _Camera(
                camera,
                Watcher(camera, self._reader, library),
                FrigateCamera(camera.name, graph.people, self._reader),
            )
            for camera in cameras
        }

    def watch_with(self, make: Callable[[CameraSettings, FaceReader, Library], Watching]) -> None:
        """Replaces the watchers, before the first frame."""
        for camera in self._cameras.values():
            camera.watcher = make(camera.settings, self._reader, self._library)

    def prepare(self) -> None:
        """Loads the face models, and embeds the gallery again if the embedder has changed."""
        self._reader.prepare()
        self._galleries.for_cameras()

    def observe(self, frame: Frame) -> None:
        camera = self._cameras[frame.camera]
        with camera.lock:
            if self.is_paused(frame.camera):
                return
            self._drop_forgotten(camera, frame.at)
            observation = camera.watcher.observe(frame, self._galleries.for_cameras())
            camera.heard_at = frame.at
            if observation.blind:
                self._graph.history.watches.stop(frame.camera, frame.at)
            else:
                self._graph.history.watches.mark(frame.camera, frame.at)
            self._record(camera, observation)

    def frigate(self, event: TrackUpdate | TrackSnapshot | TracksLost) -> None:
        for camera in self._cameras.values() if isinstance(event, TracksLost) else [self._cameras[event.camera]]:
            with camera.lock:
                if isinstance(event, TracksLost):
                    self._record_frigate(camera, camera.frigate.stop(event.at))
                elif self.is_paused(event.camera):
                    return
                elif isinstance(event, TrackUpdate):
                    self._record_frigate(camera, camera.frigate.update(event))
                else:
                    self._record_frigate(camera, camera.frigate.snapshot(event, self._galleries.for_cameras()))

    def tick(self, now: float, place: str | None = None) -> None:
        for camera in self._covering(place):
            name = camera.settings.name
            with camera.lock:
                if (camera.latest or camera.frigate.has_tracks) and self.is_paused(name):  # by another process
                    self._stop(camera, now)
                self._drop_forgotten(camera, now)
                self._record(camera, camera.watcher.tick(now))
                self._record_frigate(camera, camera.frigate.tick(now))

    def on_device_change(self, room: str, at: float) -> None:
        self.settle(room, at)
        for camera in self._covering(room):
            with camera.lock:
                self._keep_frame(camera, at, CHANGE_FRAMES_S)

    def in_doubt(self, place: str | None, now: float) -> bool:
        """Whether `settle` would run the person detector. A place is a camera, a room, or None for everywhere."""
        return any((latest := self._latest(camera, now)) and latest[0].in_doubt for camera in self._covering(place))

    def settle(self, place: str | None, now: float) -> None:
        """Brings presence up to date with the latest frames, including people whose faces do not show."""
        for camera in self._covering(place):
            # A busy camera is at work on its newest frame, so it is worth waiting for only if there is a doubt.
            if (latest := self._latest(camera, now)) and camera.lock.acquire(blocking=latest[0].in_doubt):
                try:
                    self._drop_forgotten(camera, now)
                    self._record(camera, camera.watcher.look(now, self._galleries.for_cameras()))
                finally:
                    camera.lock.release()

    def view(self, camera: str, now: float, thorough: bool = False) -> Scene | None:
        """None if the camera is paused, in the dark, or has been silent for two minutes."""
        seen = self._cameras[camera]
        if thorough:
            self.settle(camera, now)
        if (latest := self._latest(seen, now)) is None:
            return None
        observation, image = latest
        figures = [
            Figure(label[0].person, label[0].kind, sighting.face, sighting.body, label[0].score, label[1])
            for sighting in observation.sightings
            if sighting.body and (label := self._keeper.label(camera, sighting.track))
        ]
        return Scene(image, observation.at, camera, seen.settings.room, sorted(figures, key=lambda f: f.centre_x))

    def scene_of(self, image: bytes, thorough: bool = False) -> Scene:
        """A photo's people, also by faces known only from imported photos. `thorough` adds those who show no face."""
        pixels = decode_image(image, PHOTO_SIDE)
        bodies = find_bodies(self._library, pixels) if thorough else []
        figures = figures_in(pixels, self._reader, self._galleries.for_photos(), bodies)
        return Scene(pixels, None, None, None, evidence.untracked_hidden(self._graph, figures))

    def past_scene(self, room: str, at: float) -> Scene | None:
        return evidence.kept_scene(self._graph, room, at)

    def pause(self, camera: str, paused: bool, at: float) -> None:
        """Lasts over a restart, and reaches a running hub from another process."""
        seen = self._cameras[camera]
        with seen.lock:
            if paused:
                self._stop(seen, at)
            self._graph.history.set_value(f"paused:{camera}", "yes" if paused else "no")

    def is_paused(self, camera: str) -> bool:
        return self._graph.history.get_value(f"paused:{camera}") == "yes"

    def last_frame_at(self, camera: str) -> float | None:
        return self._cameras[camera].heard_at

    def enrol(self, name: str, photos: Iterable[tuple[str, bytes]]) -> enrolment.Enrolment:
        return enrolment.enrol(self._graph, self._reader, self._galleries, name, photos)

    def enrol_from_camera(self, name: str, camera: str, now: float) -> enrolment.Enrolment:
        if (scene := self.view(camera, now)) is None:
            raise HubError(f"The camera {camera} shows nothing now. Check that it is sending and is not paused.")
        return self.enrol(name, [(camera, encode_png(scene.image))])

    def correct(self, presence: int, person: str | None) -> None:
        """Says who a sighting was, or with None that it was not the person named; the matcher learns from it."""
        with self._keeping:
            self._keeper.correct(presence, self._corrections.correct(presence, person))

    def strangers(self) -> list[Cluster]:
        return self._corrections.strangers()

    def name_stranger(self, cluster: int, name: str) -> None:
        with self._keeping:
            for presence, identity in self._corrections.name_stranger(cluster, name).items():
                self._keeper.correct(presence, identity)

    def close(self, now: float) -> None:
        for camera in self._cameras.values():
            with camera.lock:
                self._stop(camera, now)

    def _covering(self, place: str | None) -> list[_Camera]:
        return [each for each in self._cameras.values() if place in (None, each.settings.name, each.settings.room)]

    def _latest(self, camera: _Camera, now: float) -> tuple[Observation, Image] | None:
        latest = camera.latest
        return latest if latest and not latest[0].blind and abs(now - latest[0].at) <= SILENCE_S else None

    def _stop(self, camera: _Camera, at: float) -> None:
        self._record(camera, camera.watcher.stop(at))
        self._record_frigate(camera, camera.frigate.stop(at))
        self._graph.history.watches.stop(camera.settings.name, at)
        camera.kept = None

    def _drop_forgotten(self, camera: _Camera, at: float) -> None:
        """The frame and the tracks in memory go too, whichever process did the forgetting.

        Until its next frame the camera then shows nothing, which is not an empty room.
        """
        if camera.latest and any(self._graph.people.get(person) is None for person in camera.latest[0].people):
            self._graph.history.watches.stop(camera.settings.name, camera.latest[0].at)
            self._record(camera, camera.watcher.stop(at))
            camera.kept = None

    def _record(self, camera: _Camera, observation: Observation | None) -> None:
        if observation:
            with self._keeping:
                arrival = self._keeper.record(camera.settings.name, camera.settings.room, observation)
            camera.latest = (observation, camera.watcher.shot.image) if camera.watcher.shot else None
            if arrival:
                self._keep_frame(camera, observation.at, ARRIVAL_FRAMES_S)

    def _record_frigate(self, camera: _Camera, observation: Observation | None) -> None:
        if observation:
            with self._keeping:
                self._keeper.record(f"frigate/{camera.settings.name}", camera.settings.room, observation)

    def _keep_frame(self, camera: _Camera, at: float, interval: float) -> None:
        scene = self.view(camera.settings.name, at)
        if scene is None or camera.latest is None:
            return
        # An unchanged picture is stored again only when the kept one is too old to be found.
        if 0 <= at - camera.kept_at < (evidence.NEAR_S / 2 if scene.image is camera.kept else interval):
            return
        if all(map(self._graph.people.may_track, camera.latest[0].people)):
            evidence.keep_frame(self._graph, scene, camera.settings.room, camera.settings.name, scene.at or at)
            camera.kept_at, camera.kept = at, scene.image
