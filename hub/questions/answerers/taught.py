"""Pets and things that the hub was taught to know by sight. It keeps no history of them, so it looks now."""

from collections.abc import Callable

from hub.questions.answerers import visual
from hub.questions.finding import Finding, Phrase, Unanswerable, say, yes_or_no
from hub.questions.situation import Situation


def _sought(here: Situation, room: str | None) -> tuple[str, Phrase]:
    """The first room whose camera shows it, trying `room` before the others. Its picture becomes the scene."""
    name = here.query.subjects[0].words
    if here.query.when or "past" in here.query.cues:
        raise Unanswerable("taught.no_history", name=name)
    for camera in sorted(here.household.cameras, key=lambda camera: camera.room != room):
        scene = here.perception.view(camera.name, here.now)
        if scene and here.knowledge and (seen := here.knowledge.spot(scene.image, name)):
            here.scene = scene
            here.evidence += [here.in_picture(scene), seen]
            return camera.room, say("taught.seen", name=name, room=camera.room)
    raise Unanswerable("subject.not_in_view", who=name, place=None)


def _where(here: Situation) -> Finding:
    room, phrase = _sought(here, here.named_room or here.asker_room)
    return Finding(phrase, room, "likely")


def _whether(here: Situation) -> Finding:
    asked = here.named_room
    room, phrase = _sought(here, asked or here.asker_room)
    return yes_or_no(asked in (None, room), phrase, "likely", [])


def _looks(here: Situation) -> Finding:
    _sought(here, here.camera_room or here.named_room or here.asker_room)
    return visual.general(here)


ANSWERERS: dict[str, Callable[[Situation], Finding]] = {"where": _where, "whether": _whether, "what": _looks}
