"""Finds the routes that a message takes, and turns what they refuse into events."""

from collections.abc import Iterable

from devices import questions
from devices.errors import InputError
from devices.events import Event, Malformed, Message
from devices.filters import FilterTable
from devices.limits import MIB
from devices.payloads import Incoming, Route


class RouteTable:
    def __init__(self, routes: Iterable[Route]) -> None:
        self._table = FilterTable[Route]()
        self.add(routes)

    def add(self, routes: Iterable[Route]) -> None:
        for route in routes:
            self._table.add(route.topic, route)

    def remove(self, routes: Iterable[Route]) -> None:
        for route in routes:
            self._table.remove(route.topic, route)

    def decode(self, message: Message) -> list[Event]:
        """Never raises on bad input: that becomes a Malformed event."""
        incoming = Incoming(message)
        events: list[Event] = []
        for route in self._table.matching(message.topic):
            if (message.retain and not route.takes_retained) or not (message.payload or route.takes_empty):
                continue
            fits = len(message.payload) <= route.max_bytes
            try:
                if not fits:
                    raise InputError(f"the payload is larger than {route.max_bytes // MIB} MiB")
                events += list(route.decode(incoming))
            except InputError as error:
                if route.asks:
                    events.append(questions.refusal(incoming, str(error), look_for_id=fits))
                elif not any(isinstance(event, Malformed) for event in events):
                    events.append(Malformed(problem=str(error), at=message.at, topic=message.topic))
        return events
