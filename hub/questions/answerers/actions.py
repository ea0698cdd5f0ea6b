"""Who did what to a device."""

from collections import Counter
from collections.abc import Callable

from devices.answer import Certainty, Evidence
from hub.attribution import Attribution, attribute
from hub.questions.answerers import changes as found
from hub.questions.answerers.matching import eligible
from hub.questions.answerers.subjects import one_person, people_of
from hub.questions.finding import Finding, Phrase, Unanswerable, naming, say, yes_or_no
from hub.questions.situation import Situation, split_who
from kg_store.history.changes import Change
from kg_store.people import Person

MOST_TOLD = 8


def _actors(here: Situation, cause: Attribution) -> list[Person | str]:
    return [*(here.person(person) or "someone" for person in cause.people), *cause.others]


def _explained(here: Situation, change: Change, cause: Attribution) -> Phrase:
    is_blind = cause.basis == "unseen" and not (change.room and here.cameras_in(change.room))
    return say(
        "who_did.no_camera" if is_blind else f"who_did.{cause.basis}",
        who=_actors(here, cause),
        room=change.room,
        change=found.change_phrase(change),
    )


def _evidence(here: Situation, change: Change, cause: Attribution) -> list[Evidence]:
    return [*map(here.sighting, cause.present), found.change_evidence(here, change)]


def _latest_use(here: Situation, device: str, started: Change) -> list[Change]:
    """Whoever turned a device off used it too. If it went off with nobody there, its last user is who started it."""
    latest = found.changes_in_span(here, device, None, 1)
    return [change for change in latest if attribute(here.graph, change).kind == "people"] or [started]


def by_the_eligible(here: Situation) -> Callable[[Change], bool] | None:
    """Tells the changes that "who besides Ben ...?" or "which child ...?" is about. None if all are."""
    may_be = eligible(here)
    return may_be and (lambda change: any(map(may_be, _actors(here, attribute(here.graph, change)))))


def who(here: Situation) -> Finding:
    query, may_be = here.query, eligible(here)
    device = found.one_device(here, query.devices)
    if "now" in query.cues and (last := here.graph.history.last_state(device)) and last.state == "off":
        raise Unanswerable("device.is", [found.state_evidence(here, device)], device=device, state="off")
    keep = (lambda change: change.cause in ("remote", "user")) if "afar" in query.cues else by_the_eligible(here)
    changes = found.relevant_changes(here, device, query.state, keep)
    if {"last", "use"} <= query.cues and not keep:
        changes = _latest_use(here, device, changes[0])
    causes = [(change, attribute(here.graph, change)) for change in changes]
    by_people = [(change, cause) for change, cause in causes if cause.kind == "people"]
    actors = [actor for _, cause in by_people[::-1] for actor in _actors(here, cause)]
    people, others = split_who(list(filter(may_be, actors)))
    if len({cause.value(here.graph) for _, cause in by_people}) > 1:
        each = [say("device.by", who=_actors(here, cause), at=change.at) for change, cause in by_people[::-1]]
        state, when = changes[0].state if here.query.state else None, here.when_words
        phrase = say("device.by_several", device=device, state=state, count=len(changes), when=when, each=each)
        evidence = [item for pair in by_people[:MOST_TOLD] for item in _evidence(here, *pair)]
        sure = all(cause.certainty != "possible" for _, cause in by_people)
        return naming(phrase, people, "likely" if sure else "possible", evidence, others)
    change, cause = (by_people or causes)[0]
    if cause.basis == "remote" and cause.present:
        here.note("who_did.bystanders", who=[here.who(presence) for presence in cause.present])
    phrase, evidence = _explained(here, change, cause), _evidence(here, change, cause)
    if people or others:
        return naming(phrase, people, cause.certainty, evidence, others)
    return Finding(phrase, None if by_people else cause.value(here.graph), cause.certainty, evidence)


def _verdict(here: Situation, cause: Attribution, suspects: list[Person]) -> bool | None:
    """Whether a change is the doing of whom, or what, the question names. None if that cannot be told."""
    cues = here.query.cues
    if cause.kind == "unknown":
        return None if suspects or cues & {"stranger", "automation", "remote"} else True
    if suspects:
        if any(person.id in cause.people for person in suspects):
            return True
        unenrolled = any(person.id not in here.directory.with_faces for person in suspects)
        could_be = "someone" in cause.others or ("stranger" in cause.others and unenrolled)
        return None if could_be or cause.kind == "remote" else False
    if "stranger" in cues:
        return "stranger" in cause.others or (None if "someone" in cause.others else False)
    if cues & {"automation", "remote"}:
        return cause.kind in cues
    return not ("anyone" in cues and cause.kind == "automation")


def did(here: Situation) -> Finding:
    query = here.query
    suspects = people_of(here, query.subjects)
    fits = by_the_eligible(here)
    asks_who = bool(suspects or fits or query.cues & {"stranger", "automation", "remote"})
    device = found.one_device(here, query.devices) if query.devices else None
    state = found.own_state(here, device, query.state) if device else None if "use" in query.cues else query.state
    whole_period = (here.span and here.span.point is None) or "ever" in query.cues or not device or "else" in query.cues
    whole_period = whole_period or ("has" in query.cues and bool(query.cues & {"been", "use"}))
    changes = found.changes_in_span(here, device, state, found.MOST_CHANGES if whole_period else 1)
    doubtful: list[tuple[Change, Attribution]] = []
    denied: list[tuple[Change, Attribution]] = []
    in_room = None if device else found.device_names(here, None)
    for change in (one for one in changes if in_room is None or one.device in in_room):
        cause = attribute(here.graph, change)
        verdict = _verdict(here, cause, suspects)
        if verdict and fits and not fits(change):
            verdict = False if cause.kind in ("people", "automation") else None
        if verdict:
            reason = _explained(here, change, cause) if asks_who else found.change_phrase(change)
            return yes_or_no(True, reason, cause.certainty if asks_who else "certain", _evidence(here, change, cause))
        (doubtful if verdict is None else denied).append((change, cause))
    if len(changes) == found.MOST_CHANGES:
        raise Unanswerable("device.too_many", limit=found.MOST_CHANGES)
    if here.span:
        here.mention_gaps(here.span.start, here.span.end)
    if doubtful:
        return Finding(_explained(here, *doubtful[0]), evidence=_evidence(here, *doubtful[0]))
    if denied:
        return yes_or_no(False, _explained(here, *denied[0]), denied[0][1].certainty, _evidence(here, *denied[0]))
    if not device:
        return yes_or_no(False, say("device.nothing", when=here.when_words), "likely", [])
    found.require_record(here, device)
    reason = say("device.no_changes", device=device, state=state, when=here.when_words)
    return yes_or_no(False, reason, "likely", [found.state_evidence(here, device)])


def by_person(here: Situation, changes: list[Change], person: Person) -> list[Change]:
    causes = [(change, attribute(here.graph, change)) for change in changes]
    theirs = [(change, cause) for change, cause in causes if person.id in cause.people]
    for _, cause in theirs:
        if cause.certainty != "certain":
            here.doubt(cause.certainty)
    here.evidence += [here.sighting(presence) for _, cause in theirs[:MOST_TOLD] for presence in cause.present]
    return [change for change, _ in theirs]


def change_by(here: Situation, device: str, state: str | None, person: Person) -> Change:
    """The change that the asker says this person made: their latest, or else the latest if it may be theirs."""
    changes = found.changes_in_span(here, device, found.own_state(here, device, state), found.MOST_CHANGES)
    if theirs := next((change for change in changes if by_person(here, [change], person)), None):
        return theirs
    if changes and _verdict(here, attribute(here.graph, changes[0]), [person]) is None:
        return changes[0]
    raise Unanswerable("device.nothing_by", person=person, when=here.when_words)


def events(here: Situation) -> Finding:
    """What somebody did, or what happened."""
    query = here.query
    person = one_person(here, query.subjects[0]) if query.subjects else None
    devices = set(found.device_names(here, query.devices))
    states = {device: found.state_for(here, device, query.state, strict="use" not in query.cues) for device in devices}
    changes = [
        change
        for change in (found.all_changes(here, None, None) if here.span else found.recent_changes(here))
        if change.device in devices and (not query.state or change.state == states[change.device])
    ]
    changes = by_person(here, changes, person) if person else list(filter(by_the_eligible(here), changes))
    if "either" in query.cues and not here.span:  # "Which came on first, the fan or the lamp?"
        changes = sorted({one.device: one for one in changes[::-1]}.values(), key=lambda one: -one.id)
    if "stranger" in query.cues:
        changes = [change for change in changes if "stranger" in attribute(here.graph, change).others]
        here.doubt()
    if query.cues & {"first", "last"} or not (here.span or person or "stranger" in query.cues):
        changes = changes[-1:] if "first" in query.cues else changes[:1]
    if here.span:
        here.mention_gaps(here.span.start, here.span.end)
    if not changes and "whether" in query.cues and not person:
        return yes_or_no(False, say("device.nothing", when=here.when_words), "likely", [])
    if not changes:
        raise Unanswerable("device.nothing_by" if person else "device.nothing", person=person, when=here.when_words)
    changes = changes[::-1]
    evidence = [found.change_evidence(here, change) for change in changes[-MOST_TOLD:]]
    actions = [say("device.action", state=change.state, device=change.device, at=change.at) for change in changes]
    phrase = say("device.actions", person=person, actions=actions)
    phrase = phrase if person else say("plain", text=list(map(found.change_phrase, changes)))
    if "whether" in query.cues:  # "Did anything happen?"
        return yes_or_no(True, phrase, "certain", evidence)
    return Finding(phrase, ", ".join(dict.fromkeys(change.device for change in changes)), "certain", evidence)


def most(here: Situation) -> Finding:
    device = found.one_device(here, here.query.devices) if here.query.devices else None
    state = found.own_state(here, device, here.query.state or "on") if device else "on"
    changes = found.all_changes(here, device, state) if here.span else found.recent_changes(here, device, state)
    evidence = [found.change_evidence(here, change) for change in changes[:MOST_TOLD]]
    causes = (attribute(here.graph, change) for change in changes)
    actors = (actor for cause in causes if cause.certainty != "possible" for actor in _actors(here, cause))
    users = (actor.id for actor in filter(eligible(here), actors) if isinstance(actor, Person))
    counts = Counter(users if device else (change.device for change in changes))
    if not counts:
        raise Unanswerable("device.nothing", when=here.when_words)
    best = max(counts.values())
    leaders = [key for key, count in counts.items() if count == best]
    certainty: Certainty = "likely" if len(leaders) == 1 else "possible"
    if not device:
        phrase = say("device.most_used", devices=leaders, count=best, when=here.when_words)
        return Finding(phrase, ", ".join(leaders), certainty, evidence)
    people = here.graph.people.several(leaders)
    return naming(say("device.most", people=people, count=best, when=here.when_words), people, certainty, evidence)
