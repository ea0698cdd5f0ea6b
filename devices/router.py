"""Messages in, events out. The live hub and a replay both go through here."""

from collections.abc import Iterable, Iterator

from devices import cameras, hermes, questions
from devices.discovery.finder import Finder
from devices.events import DeviceFound, DeviceLost, Event, HomeAssistantStarted, Message
from devices.frigate import Frigate
from devices.payloads import Incoming, Route
from devices.protocols.table import device_routes
from devices.rooms import Rooms
from devices.route_table import RouteTable
from devices.settings import Wiring


def _birth(incoming: Incoming) -> Iterator[Event]:
    if incoming.text == "online":
        yield HomeAssistantStarted(at=incoming.at)


def request_routes(wiring: Wiring) -> list[Route]:
    """Questions and pauses, which also come from the terminal and the page. They keep no state."""
    return [*questions.routes(Rooms(wiring)), *cameras.routes(wiring.cameras)]


class Router:
    """Remembers a little (tracks, found devices), so it takes messages in order and from one thread."""

    def __init__(self, wiring: Wiring, found: Iterable[DeviceFound] = ()) -> None:
        """`found` are the devices of an earlier run, whose reports may arrive before they are announced again."""
        rooms = Rooms(wiring)
        self._finder = Finder(wiring, rooms, found)
        self._frigate = Frigate(wiring.frigate, wiring.cameras)
        self._fixed = [
            *request_routes(wiring),
            *hermes.routes(wiring.hermes, rooms),
            *self._finder.routes(),
            *(route for device in wiring.devices for route in device_routes(device)),
        ]
        with_frigate = wiring.frigate.enabled and bool(wiring.cameras)
        for camera in wiring.cameras:
            if not (with_frigate and self._frigate.is_snapshot(camera.frame_topic)):
                self._fixed.append(cameras.frame_route(camera))
        if with_frigate:
            self._fixed += self._frigate.routes()
        if wiring.home_assistant.announce:
            self._fixed.append(
                Route(f"{wiring.home_assistant.discovery_prefix}/status", _birth, 0, takes_retained=False)
            )
        self._table = RouteTable(self._fixed)
        self._of_found: dict[str, list[Route]] = {}
        for earlier in self.found:
            self._follow(earlier)
        self._found_changed = False

    @property
    def found(self) -> list[DeviceFound]:
        """The devices that are followed without being configured."""
        return list(self._finder.found.values())

    @property
    def subscriptions(self) -> dict[str, int]:
        """The QoS of each topic filter. It changes with `found`."""
        wanted: dict[str, int] = {}
        for routes in (self._fixed, *self._of_found.values()):
            for route in routes:
                wanted[route.topic] = max(route.qos, wanted.get(route.topic, 0))
        return wanted

    def decode(self, message: Message) -> list[Event]:
        """Never raises on bad input: that becomes a Malformed event."""
        events = self._table.decode(message)
        for event in events:
            if isinstance(event, DeviceLost):
                self._unfollow(event.device)
            elif isinstance(event, DeviceFound):
                self._follow(event)
        return events

    def newly_found(self) -> list[DeviceFound] | None:
        """All of `found` if it has changed since the last call, else None."""
        changed, self._found_changed = self._found_changed, False
        return self.found if changed else None

    def connection_lost(self, at: float) -> list[Event]:
        """What follows from the hub no longer hearing the bus."""
        return self._frigate.lose_tracks(at)

    def _follow(self, found: DeviceFound) -> None:
        self._unfollow(found.device.name)
        self._of_found[found.device.name] = device_routes(found.device)
        self._table.add(self._of_found[found.device.name])

    def _unfollow(self, name: str) -> None:
        self._table.remove(self._of_found.pop(name, []))
        self._found_changed = True
