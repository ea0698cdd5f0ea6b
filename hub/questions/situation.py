"""Everything that an answerer may consult for one question."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from devices.answer import Certainty, Evidence
from devices.events import Question
from hub.household import Household
from hub.perception.scene import Figure, Scene
from hub.questions.finding import Ambiguous, Phrase, Unanswerable, say
from hub.questions.language.directory import Directory
from hub.questions.language.tokens import words_of
from hub.questions.query import Query, Span
from kg_store.graph import Graph
from kg_store.history.presence import Presence
from kg_store.history.watches import HUB
from kg_store.people import Person
from kg_store.text import fold
from models.library import Library

if TYPE_CHECKING:
    from hub.knowledge.service import Knowledge
    from hub.perception.service import Perception

SHORTEST_GAP_S = 30.0


@dataclass
class Situation:
    graph: Graph
    library: Library
    perception: Perception
    knowledge: Knowledge | None
    household: Household
    directory: Directory
    question: Question
    query: Query
    asker_room: str | None
    preferred: frozenset[str]
    """People, devices and rooms lately spoken of or picked. They win when several fit."""
    notes: list[Phrase] = field(default_factory=list)
    ceiling: Certainty = "certain"
    evidence: list[Evidence] = field(default_factory=list)
    """What finding the subjects rested on."""
    mentioned: list[Person] = field(default_factory=list)
    scene: Scene | None = None

    @property
    def now(self) -> float:
        return self.question.at

    def local(self, at: float) -> datetime:
        return self.household.moment(at)

    def stamp(self, at: float) -> str:
        return self.local(at).isoformat(timespec="seconds")

    @property
    def when_words(self) -> str:
        return self.query.when.words if self.query.when else ""

    @property
    def span(self) -> Span | None:
        """The part of history that is asked about."""
        if not self.query.when:
            return None
        span = self.query.when.past
        return Span(span.start, min(span.end, self.now), span.point)

    def note(self, key: str, **blanks: object) -> None:
        if (phrase := say(key, **blanks)) not in self.notes:
            self.notes.append(phrase)

    def doubt(self, certainty: Certainty = "likely") -> None:
        """Keeps the answer from being surer than something that it rests on."""
        self.ceiling = "possible" if "possible" in (certainty, self.ceiling) else "likely"

    def mention_gaps(self, start: float, end: float) -> None:
        watches = self.graph.history.watches
        if listened := watches.intervals(HUB, start, end) or watches.intervals(HUB, end, self.now):
            began = start if watches.intervals(HUB, 0, start) else listened[0][0]
            missed = sum(until - since for since, until in watches.gaps(HUB, began, end))
            if missed >= SHORTEST_GAP_S:
                self.note("gap", seconds=missed)
                self.doubt()

    def choose(self, choices: dict[str, str]) -> str:
        """The one choice that is meant."""
        fitting = [choice for choice in choices if choice in self.preferred]
        if len(choices) > 1 and len(fitting) != 1:
            raise Ambiguous(choices)
        return fitting[0] if fitting else next(iter(choices))

    @property
    def named_room(self) -> str | None:
        room = self.query.room
        if room and not room.names:
            raise Unanswerable("view.no_room", words=room.words)
        if room:
            return self.choose({name: f"the {name}" for name in room.names})
        if "here" in self.query.cues and not self.question.image:
            return self.camera_room or self.own_room
        return None

    @cached_property
    def camera_room(self) -> str | None:
        """The room of the camera that the question came with."""
        if not (name := self.question.camera):
            return None
        rooms = [camera.room for camera in self.household.cameras if fold(camera.name) == fold(name)]
        if not rooms:
            raise Unanswerable("view.unknown_camera", name=name)
        return rooms[0]

    @property
    def own_room(self) -> str | None:
        """Where the asker is."""
        if self.question.room and not self.asker_room:
            raise Unanswerable("view.no_room", words=self.question.room)
        return self.asker_room or (self.room_of(self.speaker) if self.speaker else None)

    @cached_property
    def speaker(self) -> Person | None:
        """Whom the question's `speaker` names, by full name, first name or nickname."""
        words, directory = words_of(self.question.speaker or ""), self.directory
        ids = directory.full_names.get(words) or directory.first_names.get(" ".join(words), [])
        ids = ids if len(ids) == 1 else [one for one in ids if one in directory.close]
        return self.person(ids[0]) if len(ids) == 1 else None

    def room_of(self, person: Person) -> str | None:
        return next((one.room for one in self.graph.history.presence.current() if one.who == person.id), None)

    def cameras_in(self, room: str | None) -> list[str]:
        return [camera.name for camera in self.household.cameras if room in (None, camera.room)]

    def person(self, person: str | None) -> Person | None:
        return self.graph.people.get(person) if person else None

    def who(self, seen: Presence | Figure) -> Person | str:
        """The person, or "stranger" or "someone"."""
        known = self.person(seen.who if isinstance(seen, Presence) else seen.person)
        return known or ("stranger" if seen.kind == "stranger" else "someone")

    def sighting(self, presence: Presence) -> Evidence:
        who = self.who(presence)
        return Evidence(
            kind="sighting",
            at=self.local(presence.start),
            until=self.local(presence.end or presence.last_seen),
            camera=presence.camera,
            room=presence.room,
            person=who.name if isinstance(who, Person) else None,
            detail=None if isinstance(who, Person) else who,
            sighting=presence.id,
            score=round(presence.score, 3) or None,
        )

    def in_picture(self, scene: Scene, figure: Figure | None = None) -> Evidence:
        who = self.who(figure) if figure else None
        return Evidence(
            kind="sighting" if figure and scene.camera else "face" if figure else "frame" if scene.camera else "image",
            at=None if scene.at is None else self.local(scene.at),
            camera=scene.camera,
            room=scene.room,
            person=who.name if isinstance(who, Person) else None,
            detail=who if isinstance(who, str) else None,
            box=figure and (figure.face or figure.body),
            sighting=figure and figure.presence,
            score=figure and (round(figure.score, 3) or None),
        )


def split_who(everyone: list[Person | str]) -> tuple[list[Person], list[str]]:
    """The distinct known people, and which of "stranger" and "someone" there are."""
    people = {who.id: who for who in everyone if isinstance(who, Person)}
    return list(people.values()), [kind for kind in ("stranger", "someone") if kind in everyone]
