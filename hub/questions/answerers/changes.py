"""Finding the device and the changes that a question is about."""

from collections.abc import Callable
from itertools import islice

from devices.answer import Evidence
from hub.questions.finding import Phrase, Unanswerable, say
from hub.questions.query import Devices
from hub.questions.situation import Situation
from kg_store.history.changes import Change

# The most changes that one answer attributes one by one.
MOST_CHANGES = 300
_FAMILIES = ({"on", "off"}, {"open", "closed"}, {"locked", "unlocked"})
# People say "shut the TV" and "use the door". Nothing stands in for locked: a closed door may well be unlocked.
_STANDS_IN = {"on": "open", "off": "closed", "open": "on", "closed": "off"}


def device_names(here: Situation, devices: Devices | None) -> list[str]:
    """The devices named, or else all of them, in the room named."""
    if devices and not devices.names:
        raise Unanswerable("device.unknown", words=devices.words)
    room = here.named_room if here.query.topic == "device" else None
    found = [
        device.name
        for device in here.household.devices
        if (not devices or device.name in devices.names) and (room is None or device.room == room)
    ]
    if devices and not found:
        raise Unanswerable("device.unknown", words=f"{devices.words} in the {room}")
    return found


def _changed_in_room(here: Situation) -> list[str]:
    """What "the thing in the study" may be: the devices there that changed as the question says."""
    query = here.query
    names = device_names(here, None) if query.room and "thing" in query.cues else []
    return [name for name in names if changes_in_span(here, name, query.state, 1)]


def one_device(here: Situation, devices: Devices | None) -> str:
    names = device_names(here, devices) if devices else _changed_in_room(here)
    if not names:
        raise Unanswerable("device.missing")
    if len(names) > 1 and here.query.state in ("locked", "unlocked"):
        names = [name for name in names if state_for(here, name, "locked", strict=True)] or names
    if len(names) > 1 and here.asker_room and not here.preferred.intersection(names):
        nearby = [name for name in names if (one := here.household.device(name)) and one.room == here.asker_room]
        names = nearby or names
    return here.choose({name: f"the {name}" for name in names})


def state_for(here: Situation, device: str, asked: str | None, strict: bool = False) -> str | None:
    """The asked state in the device's own terms; None if it has no such state."""
    last = here.graph.history.last_state(device)
    family = next((family for family in _FAMILIES if last and last.state in family), None)
    if asked is None or (family and asked in family):
        return asked
    if family is None:
        return None if strict else asked
    return _STANDS_IN[asked] if not strict and _STANDS_IN.get(asked) in family else None


def own_state(here: Situation, device: str, asked: str | None) -> str | None:
    last = here.graph.history.last_state(device)
    if last is None:
        raise Unanswerable("device.silent", device=device)
    state = state_for(here, device, asked)
    if asked and not state:
        raise Unanswerable(
            "device.other_states", [state_evidence(here, device)], device=device, asked=asked, state=last.state
        )
    return state


def changes_in_span(here: Situation, device: str | None, state: str | None, limit: int) -> list[Change]:
    """Newest first; around a moment, the nearest first."""
    span = here.span
    if span is None:
        return here.graph.history.changes(device, state=state, limit=limit)
    if (point := span.point) is None:
        return here.graph.history.changes(device, span.start, span.end, state, limit)
    around = here.graph.history.changes(device, span.start, span.end, state, MOST_CHANGES)
    return sorted(around, key=lambda change: abs(change.at - point))[:limit]


def all_changes(here: Situation, device: str | None, state: str | None) -> list[Change]:
    changes = changes_in_span(here, device, state, MOST_CHANGES + 1)
    if len(changes) > MOST_CHANGES:
        raise Unanswerable("device.too_many", limit=MOST_CHANGES)
    return changes


def relevant_changes(
    here: Situation, device: str, asked: str | None, keep: Callable[[Change], bool] | None = None
) -> list[Change]:
    """The latest change, or the first, or all within a period, of those to `keep`. Never empty."""
    state, span, cues = own_state(here, device, asked), here.span, here.query.cues
    is_period = span and span.point is None and not cues & {"first", "last"}
    if "first" in cues:
        among = all_changes(here, device, state)[::-1]
    else:
        among = changes_in_span(here, device, state, MOST_CHANGES if is_period or keep else 1)
    changes = list(islice(filter(keep, among), None if is_period else 1))
    start = span.start if span else changes[0].at if changes else 0.0
    here.mention_gaps(start, span.end if span else here.now)
    if not changes:
        evidence = [state_evidence(here, device)]
        key = "device.nobody_such" if among else "device.no_change"
        raise Unanswerable(key, evidence, device=device, state=state, when=here.when_words)
    return changes


def change_phrase(change: Change) -> Phrase:
    key = "device.changed" if change.timing == "seen" else "device.changed_unseen"
    return say(key, device=change.device, state=change.state, at=change.at)


def change_evidence(here: Situation, change: Change) -> Evidence:
    detail = change.cause or (None if change.timing == "seen" else "noticed late")
    at = here.local(change.at)
    return Evidence(kind="change", at=at, device=change.device, room=change.room, state=change.state, detail=detail)


def state_evidence(here: Situation, device: str) -> Evidence:
    last = here.graph.history.last_state(device)
    return Evidence(kind="state", device=device, state=last and last.state, at=last and here.local(last.since))


def recent_changes(here: Situation, device: str | None = None, state: str | None = None) -> list[Change]:
    return here.graph.history.changes(device, state=state, limit=MOST_CHANGES)


def require_record(here: Situation, device: str) -> None:
    """Before a device's history begins, or after now, "never" would be a guess."""
    since, span = here.graph.history.known_since(device), here.span
    if since is None or (span and (span.end < since or span.start > here.now)):
        raise Unanswerable("device.not_then", device=device, when=here.when_words)
