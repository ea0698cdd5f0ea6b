"""An invented week and calendar, so that the demo's web page has something to explore."""

import random
from datetime import datetime, timedelta
from typing import NamedTuple

from hub.core import Hub
from hub.demo.household import EILEEN, GRACE
from hub.importing import Importing
from kg_store.history.changes import Change
from kg_store.history.watches import HUB

DAYS = 7
_HOUR_S = 3600
_BEFORE_THE_EVENING_S = 600


class _Habit(NamedTuple):
    hour: float
    hours: float
    room: str
    person: str | None
    device: str | None = None
    cause: str | None = None


_HABITS = (
    _Habit(5.5, 2.5, "bedroom", None, "heater", "automation"),
    _Habit(6.8, 0.9, "kitchen", GRACE, "kettle"),
    _Habit(7.4, 0.7, "kitchen", EILEEN),
    _Habit(9.0, 2.5, "living room", GRACE),
    _Habit(12.2, 0.8, "kitchen", GRACE, "kettle"),
    _Habit(13.3, 1.1, "living room", EILEEN, "TV"),
    _Habit(17.5, 1.2, "kitchen", EILEEN, "kettle"),
    _Habit(18.0, 4.5, "living room", None, "lamp", "automation"),
    _Habit(19.3, 2.4, "living room", GRACE, "TV"),
    _Habit(20.2, 2.1, "living room", EILEEN),
)


def _calendar(today: datetime) -> str:
    events = (("Choir practice", 1, "190000"), ("Lunch with Eileen", 3, "123000"))
    entries = (
        f"BEGIN:VEVENT\nUID:{days}\nSUMMARY:{title}\nDTSTART:{today + timedelta(days):%Y%m%d}T{clock}\n"
        "DURATION:PT1H30M\nRRULE:FREQ=WEEKLY\nEND:VEVENT\n"
        for title, days, clock in events
    )
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{''.join(entries)}END:VCALENDAR\n"


def invent_past(hub: Hub, now: float) -> None:
    history, chance = hub.graph.history, random.Random(0)
    today = hub.household.moment(now).replace(hour=0, minute=0, second=0, microsecond=0)
    Importing(hub.graph, hub.library, hub.config.faces).upload("calendar.ics", _calendar(today).encode())
    midnights = [(today - timedelta(days)).timestamp() for days in range(DAYS, -1, -1)]
    cameras = {camera.room: camera.name for camera in hub.household.cameras}
    until = now - _BEFORE_THE_EVENING_S
    changes: list[Change] = []
    with history.transaction():
        for device in hub.household.devices:
            history.add_baseline(device.name, "off", midnights[0])
        for watcher in (HUB, *cameras.values()):
            history.watches.mark(watcher, midnights[0])
            history.watches.mark(watcher, now, unbroken=True)
        for midnight in midnights:
            for habit in _HABITS:
                start = midnight + (habit.hour + chance.uniform(-0.15, 0.15)) * _HOUR_S
                end = min(start + habit.hours * chance.uniform(0.8, 1.1) * _HOUR_S, until)
                if end - start > _BEFORE_THE_EVENING_S:
                    changes += _live_through(hub, habit, cameras, start, end)
        for change in sorted(changes, key=lambda change: change.at):
            history.add_change(change)


def _live_through(hub: Hub, habit: _Habit, cameras: dict[str, str], start: float, end: float) -> list[Change]:
    if habit.person:
        presence, who = hub.graph.history.presence, hub.graph.people.require(habit.person).id
        stay = presence.open(habit.room, cameras[habit.room], who, "person", start, score=1.0)
        presence.extend(stay.id, end)
        presence.close(stay.id, end)
    if habit.device is None:
        return []
    switches = (("on", "off", start + 60), ("off", "on", start + 240 if habit.device == "kettle" else end - 60))
    return [
        Change(device=habit.device, room=habit.room, state=state, previous=previous, at=at, cause=habit.cause)
        for state, previous, at in switches
    ]
