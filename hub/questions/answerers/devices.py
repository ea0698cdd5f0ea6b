"""Device states and their history. They come from sensors alone, never from a picture."""

from dataclasses import replace

from hub.questions.answerers import actions
from hub.questions.answerers import changes as found
from hub.questions.answerers.bounds import with_bounds
from hub.questions.answerers.subjects import one_person
from hub.questions.finding import Finding, Phrase, Unanswerable, say, yes_or_no
from hub.questions.query import RESTING
from hub.questions.situation import Situation
from kg_store.history.changes import Change


def _about_many(here: Situation) -> bool:
    devices = here.query.devices
    return devices is None or (devices.plural and len(devices.names) != 1) or "any_device" in here.query.cues


def _state_then(here: Situation, device: str) -> str | None:
    span, history = here.span, here.graph.history
    if span is None:
        last = history.last_state(device)
        return last.state if last else None
    return history.state_at(device, span.end if span.point is None else span.point) if span.start <= here.now else None


def _was_in(here: Situation, device: str, state: str) -> bool:
    """Over a period, a lamp was on if it was on at all, but a door was closed only if it stayed closed."""
    span, history = here.span, here.graph.history
    if span is None or span.point is not None:
        return _state_then(here, device) == state
    seconds = history.time_in_state(device, state, span.start, span.end)
    return seconds > 0 and (state not in RESTING or not history.count(device, span.start, span.end, None))


def _listed(here: Situation, state: str, names: list[str]) -> Phrase:
    key = ("device.list" if names else "device.none") + "_then" * bool(here.span)
    return say(key, state=state, devices=names, when=here.when_words)


def _in_state(here: Situation) -> tuple[str, list[str], list[str]]:
    """The state asked for, the devices that have such a state, and those that are in it."""
    state = here.query.state or "on"
    names = found.device_names(here, here.query.devices)
    able = [name for name in names if found.state_for(here, name, state, strict=True)]
    if not able:
        raise Unanswerable("device.unsafe")
    here.evidence += [found.state_evidence(here, name) for name in able[:20]]
    return state, able, [name for name in able if _was_in(here, name, state)]


def _listing(here: Situation) -> Finding:
    if here.query.subjects:  # "How many devices did Ben use?"
        used = actions.events(here)
        count = len(str(used.value).split(", "))
        return replace(used, value=str(count)) if here.query.form == "count" else used
    if not here.query.state and not here.query.devices:
        raise Unanswerable("device.unsafe")
    state, _, names = _in_state(here)
    if here.query.form == "count":
        return Finding(
            say("device.count" if names else "device.none", count=len(names), devices=names, state=state),
            str(len(names)),
        )
    return Finding(_listed(here, state, names), ", ".join(names) or "nothing")


def _state(here: Situation) -> Finding:
    if _about_many(here):
        return _listing(here)
    device = found.one_device(here, here.query.devices)
    found.own_state(here, device, None)
    if (state := _state_then(here, device)) is None:
        raise Unanswerable("device.not_then", device=device, when=here.when_words)
    phrase = say("device.was" if here.span else "device.is", device=device, state=state, when=here.when_words)
    evidence = found.state_evidence(here, device)
    if span := here.span:
        at = span.end if span.point is None else span.point
        evidence = evidence.model_copy(update={"state": state, "at": here.local(at)})
        here.mention_gaps(at - 60, at)
    return Finding(phrase, state, evidence=[evidence])


def _whether(here: Situation) -> Finding:
    query, span = here.query, here.span
    if query.state is None and (not query.devices or "safe" in query.cues):
        raise Unanswerable("device.unsafe")
    if not query.devices and not query.cues & {"anyone", "all", "any_device"}:
        raise Unanswerable("device.missing")
    if _about_many(here):
        state, able, names = _in_state(here)
        reason = _listed(here, state, names)
        every = "all" in query.cues or ("anyone" not in query.cues and state in RESTING)
        if every and names != able:
            others = [name for name in able if name not in names]
            reason = say("device.not_all" + "_then" * bool(span), state=state, devices=others, when=here.when_words)
        return yes_or_no(names == able if every else bool(names), reason, "certain", [])
    device = found.one_device(here, query.devices)
    asked = found.own_state(here, device, query.state or "on") or "on"
    if span and span.point is None:
        found.require_record(here, device)
        here.mention_gaps(span.start, span.end)
        seconds = here.graph.history.time_in_state(device, asked, span.start, span.end)
        key = "device.total" if seconds else "device.was_never"
        reason = say(key, device=device, state=asked, when=here.when_words, seconds=seconds)
        return yes_or_no(seconds > 0, reason, "certain", [found.state_evidence(here, device)])
    current = _state(here)
    if not found.state_for(here, device, asked, strict=True) and current.value != asked:
        return replace(
            current, phrase=say("device.other_states", device=device, asked=asked, state=current.value), value=None
        )
    return yes_or_no(current.value == asked, current.phrase, "certain", current.evidence)


def _change_meant(here: Situation) -> Change:
    query = here.query
    if not query.subjects:
        keep = actions.by_the_eligible(here)
        return found.relevant_changes(here, found.one_device(here, query.devices), query.state, keep)[0]
    person = one_person(here, query.subjects[0])
    device = None if "anyone" in query.cues and not query.devices else found.one_device(here, query.devices)
    state = found.own_state(here, device, query.state) if device else query.state
    changes = found.changes_in_span(here, device, state, found.MOST_CHANGES)
    for change in changes[::-1] if "first" in query.cues else changes:
        if actions.by_person(here, [change], person):
            return change
    raise Unanswerable("device.nothing_by", person=person, when=here.when_words)


def _when(here: Situation) -> Finding:
    change = _change_meant(here)
    phrase, evidence = found.change_phrase(change), [found.change_evidence(here, change)]
    if change.timing != "seen":
        return Finding(phrase, evidence=evidence)
    if here.query.form == "distance":
        seconds = here.now - change.at
        return Finding(say("device.ago", change=phrase, seconds=seconds), str(round(seconds)), evidence=evidence)
    return Finding(phrase, here.stamp(change.at), evidence=evidence)


def _duration(here: Situation) -> Finding:
    query, history, span = here.query, here.graph.history, here.span
    device = found.one_device(here, query.devices)
    state = found.own_state(here, device, query.state or "on") or "on"
    if query.subjects:  # the sensor knows how long it ran, not who was using it
        here.doubt("possible")
    if (span and span.point is None) or (not span and "total" in query.cues):
        found.require_record(here, device)
        start, end = (span.start, span.end) if span else (0.0, here.now)
        here.mention_gaps(start, end)
        seconds = history.time_in_state(device, state, start, end)
        evidence = [found.change_evidence(here, change) for change in history.changes(device, start, end, limit=8)]
        phrase = say("device.total", device=device, state=state, seconds=seconds, when=here.when_words)
        return Finding(phrase, str(round(seconds)), evidence=evidence or [found.state_evidence(here, device)])
    last = history.last_state(device)
    if last and last.state == state and not span:
        change = history.change(last.change) if last.change else None
        exact = change is not None and change.timing == "seen"
        here.mention_gaps(last.since, here.now)
        seconds = max(0.0, here.now - last.since)
        phrase = say(
            "device.running" if exact else "device.running_at_least", device=device, state=state, seconds=seconds
        )
        return Finding(
            phrase, str(round(seconds)), "certain" if exact else "possible", [found.state_evidence(here, device)]
        )
    began = found.relevant_changes(here, device, state)[0]
    later = [change for change in history.changes(device, began.at, began.at + 31 * 86_400) if change.id > began.id]
    ended = later[-1:]
    until = ended[0].at if ended else here.now
    if any(change.timing != "seen" for change in (began, *ended)):
        here.doubt("possible")
    key = "device.last_run" if ended else "device.running"
    phrase = say(key, device=device, state=state, seconds=until - began.at, at=until)
    return Finding(
        phrase, str(round(until - began.at)), evidence=[found.change_evidence(here, one) for one in (began, *ended)]
    )


def _times(here: Situation) -> Finding:
    query, history, span = here.query, here.graph.history, here.span
    device = found.one_device(here, query.devices)
    state = found.own_state(here, device, query.state) or found.state_for(here, device, "on", strict=False)
    found.require_record(here, device)
    start, end = (span.start, span.end) if span else (None, None)
    here.mention_gaps(start or 0.0, end or here.now)
    person = one_person(here, query.subjects[0]) if query.subjects else None
    if person:
        changes = actions.by_person(here, found.all_changes(here, device, state), person)
        count = len(changes)
    elif fits := actions.by_the_eligible(here):
        changes = list(filter(fits, found.all_changes(here, device, state)))
        count = len(changes)
        here.doubt()
    else:
        changes, count = history.changes(device, start, end, state, limit=8), history.count(device, start, end, state)
    key = "device.times_by" if person else "device.times"
    phrase = say(key, person=person, device=device, state=state, count=count, when=here.when_words)
    evidence = [found.change_evidence(here, change) for change in changes[:8]] or [found.state_evidence(here, device)]
    return Finding(phrase, str(count), "likely" if person else "certain", evidence)


def _where(here: Situation) -> Finding:
    name = found.one_device(here, here.query.devices)
    room = device.room if (device := here.household.device(name)) else None
    phrase = say("device.room" if room else "device.no_room", device=name, room=room)
    return Finding(phrase, room, evidence=[found.state_evidence(here, name).model_copy(update={"room": room})])


ANSWERERS = with_bounds(
    {
        "who": actions.who,
        "did": actions.did,
        "events": actions.events,
        "rank": actions.most,
        "whether": _whether,
        "what": _state,
        "count": _listing,
        "when": _when,
        "distance": _when,
        "duration": _duration,
        "times": _times,
        "where": _where,
    }
)
