"""Frames, and the switch that pauses a camera."""

from collections.abc import Iterator, Sequence
from functools import partial

from devices import topics
from devices.errors import InputError
from devices.events import CameraPause, Event, Frame
from devices.limits import MAX_MEDIA_BYTES
from devices.payloads import Incoming, Route
from devices.protocols.states import BITS, WORDS
from devices.settings import CameraSettings

_PAUSE_WORDS = WORDS | BITS | {"pause": "on", "resume": "off"}


def is_pause(text: str) -> bool | None:
    """None if the payload is neither a pause nor a resume."""
    return {"on": True, "off": False}.get(_PAUSE_WORDS.get(text.strip().lower(), ""))


def _frame(camera: str, incoming: Incoming) -> Iterator[Event]:
    yield Frame(camera=camera, image=incoming.message.payload, at=incoming.at)


def frame_route(camera: CameraSettings) -> Route:
    # A retained frame may be days old, and a frame that waited in a queue is of no use either.
    return Route(camera.frame_topic, partial(_frame, camera.name), 0, MAX_MEDIA_BYTES, takes_retained=False)


def routes(cameras: Sequence[CameraSettings]) -> Iterator[Route]:
    by_name = {camera.name: camera for camera in cameras}
    frame_topics = {camera.frame_topic for camera in cameras}

    def named_camera(incoming: Incoming) -> CameraSettings:
        if camera := by_name.get(incoming.topic.split("/")[2]):
            return camera
        raise InputError(f"there is no such camera; add it to [[cameras]] (configured: {', '.join(by_name) or 'none'})")

    def stray_frame(incoming: Incoming) -> list[Event]:
        if incoming.topic in frame_topics:
            return []
        raise InputError(f"this camera's frames are configured to arrive on {named_camera(incoming).frame_topic}")

    def pause(incoming: Incoming) -> Iterator[Event]:
        camera, paused = named_camera(incoming), is_pause(incoming.text)
        if paused is None:
            raise InputError("send ON to pause the camera, or OFF to resume")
        # An old OFF comes again at every reconnect, and must not undo a pause made since on the page.
        if paused or not incoming.message.retain:
            yield CameraPause(camera=camera.name, paused=paused, at=incoming.at)

    yield Route(topics.FRAME.format(camera="+"), stray_frame, 0, MAX_MEDIA_BYTES, takes_retained=False)
    yield Route(topics.PAUSE.format(camera="+"), pause)
