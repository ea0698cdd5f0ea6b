"""Publishes attributions, arrivals, each person's room and each device's last actor, and their discovery."""

import hashlib
import json

from devices import topics
from devices.entities import discovery_messages
from devices.events import Message, Record
from devices.notices import ArrivalNotice, AttributionNotice, Whereabouts
from devices.settings import Wiring
from hub.attribution import NEARBY_S, Attribution, attribute
from hub.device_log import is_reading
from hub.household import Household
from kg_store.graph import Graph
from kg_store.history.changes import Change
from kg_store.history.presence import Presence

_TOPICS_KEY = "retained_topics"
_VOTE_S = 3.0  # for the frames around a change to be seen and voted on
_STRANGER_S = 5.0  # a member's face can look like a stranger's at first
_SAME_VISIT_S = 60.0
_REVIEW_S = 60.0  # for corrected sightings to reach the last actors
_MAX_UNSETTLED = 1000


def _person_topic(person: str) -> str:
    # Not the name: the list of topics is stored, and must not keep a forgotten person's.
    return topics.PERSON.format(person=hashlib.sha256(person.encode()).hexdigest()[:12])


def _device_topic(name: str) -> str:
    return topics.DEVICE.format(device=topics.slug(name))


def _is_settled(attribution: Attribution, change: Change, now: float) -> bool:
    if change.room is None or attribution.basis not in ("alone", "several", "nearby", "unseen"):
        return True
    all_known = attribution.basis in ("alone", "several") and not attribution.others
    return abs(now - change.at) >= (_VOTE_S if all_known else NEARBY_S + 1)


def _event(topic: str, notice: Record) -> Message:
    return Message(topic=topic, payload=notice.model_dump_json().encode(), qos=1)


class Publisher:
    """Told of each stored change and asked about once a second, all from one thread."""

    def __init__(self, graph: Graph, household: Household, wiring: Wiring) -> None:
        self._graph, self._household, self._settings = graph, household, wiring.home_assistant
        self._unsettled: list[Change] = []
        self._greeted: set[tuple[int, str | None]] = set()
        self._subjects: dict[str, str] | None = None
        self._people: dict[str, str] = {}
        self._retained: dict[str, bytes] = {}
        self._reviewed: tuple[object, float] = (None, 0.0)

    def changed(self, change: Change) -> None:
        if not is_reading(change) and len(self._unsettled) < _MAX_UNSETTLED:
            self._unsettled.append(change)

    def announce(self, now: float) -> list[Message]:
        """Everything that is retained, again: after a connect, and when Home Assistant has started."""
        self._subjects, self._reviewed = None, (None, 0.0)
        self._retained.clear()
        return self.tick(now)

    def tick(self, now: float) -> list[Message]:
        """What is new since the last call."""
        present = self._graph.history.presence.current()
        attributions = self._settle(now)
        events = [_event(topics.ATTRIBUTION, notice) for notice in attributions]
        events += [_event(topics.ARRIVAL, notice) for notice in self._arrivals(present, now)]
        if not self._settings.announce:
            return events
        actors = {notice.device: notice for notice in attributions}
        messages: list[Message] = []
        named = {presence.who for presence in present if presence.who}
        revision = (self._graph.people.revision, self._graph.faces.revision, self._household.revision)
        newcomers = any(self._graph.people.may_track(person) for person in named - self._people.keys())
        if revision != self._reviewed[0] or abs(now - self._reviewed[1]) >= _REVIEW_S or newcomers:
            messages = self._discovery(named)
            actors = self._last_actors()
            self._reviewed = (revision, now)
        states: dict[str, Record] = {_device_topic(name): notice for name, notice in actors.items()}
        states |= {_person_topic(person): self._whereabouts(person, present) for person in self._people}
        for topic, state in states.items():
            payload = state.model_dump_json().encode()
            if topic in (self._subjects or ()) and self._retained.get(topic) != payload:
                self._retained[topic] = payload
                messages.append(Message(topic=topic, payload=payload, qos=1, retain=True))
        return messages + events

    def _notice(self, change: Change, attribution: Attribution) -> AttributionNotice:
        return AttributionNotice(
            device=change.device,
            room=change.room,
            state=change.state,
            at=self._household.moment(change.at),
            value=attribution.value(self._graph),
            people=[name for person in attribution.people if (name := self._graph.people.name_of(person))],
            certainty=attribution.certainty,
            basis=attribution.basis,
        )

    def _settle(self, now: float) -> list[AttributionNotice]:
        waiting, self._unsettled = self._unsettled, []
        notices, held = [], set()
        for change in waiting:
            # A device's events stay in order.
            if change.device not in held and _is_settled(found := attribute(self._graph, change), change, now):
                notices.append(self._notice(change, found))
            else:
                held.add(change.device)
                self._unsettled.append(change)
        return notices

    def _last_actors(self) -> dict[str, AttributionNotice]:
        first_unsettled = {change.device: change.id for change in reversed(self._unsettled)}
        actors = {}
        for device in self._household.devices:
            waiting_from = first_unsettled.get(device.name)
            for change in self._graph.history.changes(device.name, limit=1 if waiting_from is None else 20):
                if not is_reading(change) and (waiting_from is None or change.id < waiting_from):
                    actors[device.name] = self._notice(change, attribute(self._graph, change))
                    break
        return actors

    def _arrivals(self, present: list[Presence], now: float) -> list[ArrivalNotice]:
        ready = {
            (presence.id, presence.who): presence
            for presence in reversed(present)
            if presence.who or (presence.kind == "stranger" and now - presence.start >= _STRANGER_S)
        }
        new = [presence for key, presence in ready.items() if key not in self._greeted and self._is_new_visit(presence)]
        self._greeted = set(ready)
        return [
            ArrivalNotice(
                event_type="person" if presence.who else "stranger",
                person=presence.who and self._graph.people.name_of(presence.who),
                room=presence.room,
                camera=presence.camera,
                at=self._household.moment(presence.start),
            )
            for presence in new
        ]

    def _is_new_visit(self, presence: Presence) -> bool:
        """Not if the camera only lost them for a moment, or the room's second camera has found them too."""
        recent = self._graph.history.presence.during(
            presence.start - _SAME_VISIT_S,
            presence.start,
            room=None if presence.who else presence.room,
            who=presence.who,
            kind=presence.kind,
        )
        before = next((earlier for earlier in recent if earlier.id < presence.id), None)
        return before is None or before.room != presence.room

    def _whereabouts(self, person: str, present: list[Presence]) -> Whereabouts:
        here = next((presence for presence in present if presence.who == person), None)
        return Whereabouts(
            name=self._people[person],
            room=here.room if here else None,
            since=self._household.moment(here.start) if here else None,
        )

    def _discovery(self, named: set[str]) -> list[Message]:
        """Entities are for those whom a camera can name, not for every contact."""
        people, history = self._graph.people, self._graph.history
        candidates = sorted({*self._graph.faces.enrolled(), *self._people, *named})
        self._people = {one: name for one in candidates if people.may_track(one) and (name := people.name_of(one))}
        subjects = {_person_topic(person): name for person, name in self._people.items()}
        subjects |= {_device_topic(device.name): device.name for device in self._household.devices}
        if subjects == self._subjects:
            return []
        stored = json.loads(history.get_value(_TOPICS_KEY) or "[]")
        removed = [topic for topic in stored if topic not in subjects]
        # A fresh removal stays listed, and so is sent once more, in case the connection is failing just now.
        listed = sorted({*subjects, *(self._subjects or ())})
        if stored != listed:
            history.set_value(_TOPICS_KEY, json.dumps(listed))
        self._subjects = subjects
        for topic in removed:
            self._retained.pop(topic, None)
        cleared = [Message(topic=topic, payload=b"", qos=1, retain=True) for topic in removed]
        return discovery_messages(self._settings.discovery_prefix, subjects, removed) + cleared
