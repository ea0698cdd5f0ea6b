"""Turns device reports, most of which repeat themselves, into stored changes."""

from collections.abc import Iterable, Sequence
from typing import Literal

from devices.events import DeviceCommand, DeviceReport
from hub.config import PersonSettings
from hub.household import Household
from kg_store.errors import StorageError
from kg_store.graph import Graph
from kg_store.history.changes import Change, DeviceState
from kg_store.history.watches import HUB

DeviceEvent = DeviceReport | DeviceCommand

COMMAND_LASTS_S = 15.0
MOVE_LASTS_S = 90.0  # a blind or a garage door may report only when it has arrived
MAX_COMMANDS = 16
LONG_OUTAGE_S = 600.0


def is_reading(change: Change) -> bool:
    """A meter's new number, which nobody did."""
    return change.state.lstrip("-")[:1].isdigit()


class DeviceLog:
    def __init__(self, graph: Graph, household: Household, accounts: Sequence[PersonSettings]) -> None:
        self._graph = graph
        self._household = household
        self._users = {one.home_assistant_user.lower(): one.name for one in accounts if one.home_assistant_user}
        self._commands: dict[str, tuple[DeviceCommand, ...]] = {}
        self._last_heard: dict[str, DeviceReport] = {}

    def record(self, events: Sequence[DeviceEvent], receipts: Iterable[str] = ()) -> list[Change]:
        """Stores the changes in one message, with the receipts, all or nothing. After a failure, give it again."""
        commands_before = self._commands.copy()
        try:
            with self._graph.history.transaction():
                for event in events:
                    self._catch_up(event.device)
                changes = [change for event in events if (change := self._record(event))]
                for receipt in receipts if changes else ():
                    self._graph.history.add_receipt(receipt)
        except StorageError:
            self._commands = commands_before
            raise
        self._last_heard |= {event.device: event for event in events if isinstance(event, DeviceReport)}
        return changes

    def _catch_up(self, device: str) -> None:
        """A restore takes the store back to an older state. Whoever is there at the next report did not undo that."""
        if heard := self._last_heard.get(device):
            last = self._graph.history.last_state(device)
            if last and last.state != heard.state:
                missed = heard.model_copy(update={"retained": True})
                self._graph.history.add_change(self._change(missed, last, commanded=False))

    def _record(self, event: DeviceEvent) -> Change | None:
        waiting = self._commands.get(event.device, ())
        if isinstance(event, DeviceCommand):
            self._commands[event.device] = (*waiting, event)[-MAX_COMMANDS:]
            return None
        history = self._graph.history
        last = history.last_state(event.device)
        command = self._command_behind(event, changed=last is not None and last.state != event.state)
        if command:
            self._commands[event.device] = tuple(other for other in waiting if other is not command)
        if last is None:
            history.add_baseline(event.device, event.state, event.at)
        elif last.state != event.state:
            return history.add_change(self._change(event, last, commanded=command is not None))
        return None

    def _command_behind(self, report: DeviceReport, changed: bool) -> DeviceCommand | None:
        # A toggle is used up only by a change, because a routine report may slip in before it.
        outcomes = (report.state, None) if changed else (report.state,)
        lasts_s = MOVE_LASTS_S if report.state in ("open", "closed") else COMMAND_LASTS_S
        for command in self._commands.get(report.device, ()):
            if command.state in outcomes and 0 <= report.at - command.at <= lasts_s:
                return command
        return None

    def _change(self, report: DeviceReport, last: DeviceState, commanded: bool) -> Change:
        device = self._household.device(report.device)
        timing = self._timing(report, last)
        cause, user = self._cause(report, commanded) if timing != "unknown" else (None, None)
        return Change(
            device=report.device,
            room=device.room if device else None,
            state=report.state,
            previous=last.state,
            at=report.at,
            timing=timing,
            cause=cause,
            user=user,
            context=report.context,
            context_reused=bool(user and report.context and self._graph.history.context_used(report.context)),
            self_acting=bool(device and device.turns_itself_off and report.state not in ("on", "open", "unlocked")),
        )

    def _timing(self, report: DeviceReport, last: DeviceState) -> Literal["seen", "queued", "unknown"]:
        if report.retained or (report.may_repeat and self._missed_a_while(report, last)):
            return "unknown"
        return "queued" if report.queued else "seen"

    def _missed_a_while(self, report: DeviceReport, last: DeviceState) -> bool:
        """After a long outage, a device's first routine report may tell of a change that is hours old."""
        heard = self._last_heard.get(report.device)
        gaps = self._graph.history.watches.gaps(HUB, heard.at if heard else last.since, report.at)
        return any(end - start >= LONG_OUTAGE_S for start, end in gaps)

    def _cause(self, report: DeviceReport, commanded: bool) -> tuple[str | None, str | None]:
        """What the controller or the bus says of the change, and the person's id if it names one."""
        if report.cause == "user":
            name = self._users.get((report.user or "").lower())
            person = self._graph.people.find(name) if name else None
            return ("user", person.id) if person else ("remote", None)
        return report.cause or ("remote" if commanded else None), None
