"""Turns "when the lamp came on" or "after Ben left" into a time."""

from dataclasses import replace

from hub.questions.answerers import actions, changes, subjects
from hub.questions.finding import Unanswerable
from hub.questions.query import Moment, Query, Room, Span, When
from hub.questions.situation import Situation


def _time_of(here: Situation, moment: Moment) -> tuple[float, str | None]:
    if moment.at is not None:
        return moment.at, None
    if moment.devices:
        device = changes.one_device(here, moment.devices)
        if moment.subject:
            change = actions.change_by(here, device, moment.state, subjects.one_person(here, moment.subject))
        else:
            change = changes.relevant_changes(here, device, moment.state)[0]
        here.evidence.append(changes.change_evidence(here, change))
        if change.timing == "seen":
            return change.at, change.room
    elif moment.subject and moment.cues & {"arrive", "leave"}:
        span, person = here.span, subjects.one_person(here, moment.subject)
        start, end = (span.start, span.end) if span else (None, None)
        for stay in here.graph.history.presence.of_person(person.id, start, end, limit=1):
            if at := stay.start if "arrive" in moment.cues else stay.end:
                here.evidence.append(here.sighting(stay))
                here.doubt("possible")
                return at, stay.room
    raise Unanswerable("not_understood", words=moment.words)


def with_moment(here: Situation, moment: Moment) -> Query:
    query = here.query
    if query.topic not in ("device", "presence", "visual"):
        raise Unanswerable("not_understood", words=moment.words)
    here.query = replace(query, topic="presence", cues=frozenset({"last"}))
    at, room = _time_of(here, moment)
    outer = here.span or Span(0.0, here.now)
    span, cue = {
        "before": (Span(outer.start, at - 0.001), "last"),
        "after": (Span(at + 0.001, outer.end), "first"),
    }.get(moment.link, (Span(at, at, at), "past"))
    means_there = query.topic != "device" and query.form != "where" and "home" not in query.cues
    place = query.room or (Room(room, (room,)) if room and means_there else None)
    return replace(query, when=When(span, span, moment.words), cues=query.cues | {cue}, room=place)
