"""Searching the record of who was in which room."""

from dataclasses import dataclass, replace

from devices.answer import Evidence
from devices.events import Question
from hub.questions.answerers.changes import one_device
from hub.questions.answerers.subjects import people_of
from hub.questions.finding import Phrase, Unanswerable, say
from hub.questions.query import Query, Ref, Span
from hub.questions.situation import Situation, split_who
from kg_store.history.presence import Presence
from kg_store.people import Person

MOST_STAYS = 2000
MOST_TOLD = 8
AT_THE_MOMENT_S = 60.0
LATELY_S = 86_400.0
# Somebody who drops out of view for less than this has not left.
SAME_VISIT_S = 30.0


def needs_the_faceless(question: Question, query: Query) -> bool:
    """Whether people whose faces do not show, whom only the person detector finds, could change the answer.

    They cannot say where Ben is. They do count as company, and one in the hall may be Ben.
    """
    if query.when and query.when.past.end < question.at:
        return False
    is_named = query.subjects and all(ref.kind in ("named", "me") for ref in query.subjects)
    is_placed = query.room or query.devices or query.in_view or question.camera
    about_others = query.form in ("who", "count") or query.cues & {"anyone", "alone", "else", "stranger", "foremost"}
    return bool(not is_named or about_others or (is_placed and query.form in ("whether", "did")))


@dataclass(frozen=True)
class Search:
    """Where and when to look, and for whom. Without a span it is now, or the latest time if `latest` is set."""

    here: Situation
    room: str | None
    span: Span | None
    latest: bool
    people: list[Person]

    @classmethod
    def of(cls, here: Situation) -> Search:
        query, room, span = here.query, here.named_room, here.span
        if span and span.start > here.now:
            raise Unanswerable("presence.future")
        if room is None and "home" not in query.cues and query.form != "where":
            room = here.camera_room
        if query.devices:
            device = one_device(here, query.devices)
            room = room or (placed.room if (placed := here.household.device(device)) else None)
        if room and not here.cameras_in(room):
            raise Unanswerable("view.no_camera", room=room)
        people = people_of(here, [ref for ref in query.subjects if ref.kind != "we" and not _is_everyone(ref)])
        for person in people:
            if person.opted_out:
                raise Unanswerable("presence.opted_out", person=person)
        if span is None and query.form == "who" and "been" in query.cues:  # "Who has been here?"
            span = Span(here.now - LATELY_S, here.now)
        if needs_the_faceless(here.question, query):
            here.perception.settle(room, here.now)
        return cls(here, room, span, span is None and bool(query.cues & {"past", "last", "first"}), people)

    @property
    def wanted(self) -> list[Person | str]:
        return [*self.people] or ["stranger" if "stranger" in self.here.query.cues else "anyone"]

    @property
    def is_among(self) -> bool:
        """Asks which of the people named were there, rather than who was with them."""
        query = self.here.query
        return "with" not in query.cues and (len(self.people) > 1 or any(ref.is_group for ref in query.subjects))

    @property
    def is_now(self) -> bool:
        return self.span is None and not self.latest

    def stays(self, limit: int = MOST_STAYS) -> list[Presence]:
        """The latest to begin first."""
        log, span = self.here.graph.history.presence, self.span
        if self.is_now:
            return [
                one for one in log.current(self.room) if self.wanted == ["anyone"] or self.here.who(one) in self.wanted
            ]
        if span and span.point is not None and span.end - span.start > 2 * AT_THE_MOMENT_S:
            for margin in (0, AT_THE_MOMENT_S):
                if close := replace(self, span=Span(span.point - margin, span.point + margin)).stays(limit):
                    return close
        start, end = (span.start, span.end) if span else (None, None)
        if not self.people:
            return log.during(
                start, end, room=self.room, kind="stranger" if "stranger" in self.wanted else None, limit=limit
            )
        found = [
            one for person in self.people for one in log.during(start, end, room=self.room, who=person.id, limit=limit)
        ]
        return sorted(found, key=lambda one: one.start, reverse=True)

    def all_stays(self) -> list[Presence]:
        """For counts and totals, which a cut list would make wrong."""
        stays = self.stays(MOST_STAYS + 1)
        if len(stays) > MOST_STAYS:
            raise Unanswerable("device.too_many", limit=MOST_STAYS)
        return stays

    def stay_meant(self) -> Presence:
        """The latest, or the first if the question says so."""
        is_first = "first" in self.here.query.cues
        stays = self.ever().all_stays() if is_first else self.ever().stays(20)
        if not stays:
            raise self.never()
        return stays[-1] if is_first else max(stays, key=lambda stay: (stay.end is None, stay.last_seen))

    def ever(self) -> Search:
        return replace(self, latest=self.span is None)

    def say(self, key: str, **blanks: object) -> Phrase:
        return say(f"presence.{key}", **{"who": self.wanted, "room": self.room, "when": self.here.when_words} | blanks)

    def watching(self) -> list[Evidence]:
        """The cameras that show that an absence is one. If none was watching, the answer is unknown."""
        here, watches = self.here, self.here.graph.history.watches
        start, end = (self.span.start, self.span.end) if self.span else (0.0 if self.latest else here.now, here.now)
        seen = {
            camera: found for camera in here.cameras_in(self.room) if (found := watches.intervals(camera, start, end))
        }
        if not seen or start > end:
            raise Unanswerable("presence.unwatched", room=self.room, when=here.when_words or "just now")
        if self.span and any(watches.gaps(camera, start, end) for camera in here.cameras_in(self.room)):
            here.note("presence.partly_watched")
        return [
            Evidence(kind="watch", camera=camera, at=here.local(found[0][0]), until=here.local(found[-1][1]))
            for camera, found in seen.items()
        ]

    def never(self) -> Unanswerable:
        faceless = [person for person in self.people if person.id not in self.here.directory.with_faces]
        if faceless:
            return Unanswerable("presence.no_face", person=faceless)
        return Unanswerable("presence.never", who=self.wanted, room=self.room, when=self.here.when_words)

    def evidence(self, stays: list[Presence]) -> list[Evidence]:
        return [self.here.sighting(stay) for stay in stays[:MOST_TOLD]]

    def seconds(self, stays: list[Presence]) -> float:
        start, end = (self.span.start, self.span.end) if self.span and self.span.point is None else (0.0, self.here.now)
        return sum(max(0.0, min(until, end) - max(since, start)) for since, until in visits(stays, self.here.now, 0))

    def saw(self, stays: list[Presence]) -> Phrase:
        people, others = split_who([self.here.who(stay) for stay in stays[::-1]])
        rooms = {stay.room for stay in stays}
        key = "is" if self.is_now else "was_at" if self.latest else "was"
        return self.say(
            key, who=[*people, *others], room=rooms.pop() if len(rooms) == 1 else None, at=stays[0].last_seen
        )


def _is_everyone(ref: Ref) -> bool:
    return ref.kind == "figure" and ref.plural and not ref.hops


def visits(stays: list[Presence], now: float, bridge_s: float) -> list[tuple[float, float]]:
    """The stays in order, joined where they overlap or nearly do."""
    joined: list[tuple[float, float]] = []
    for stay in sorted(stays, key=lambda stay: stay.start):
        end = now if stay.end is None else stay.end
        if joined and stay.start <= joined[-1][1] + bridge_s:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((stay.start, end))
    return joined
