"""Keeps the set of found devices in step with the announcements. Configured devices always win."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from pydantic import ValidationError

from devices import topics
from devices.discovery import homeassistant, zigbee2mqtt
from devices.events import DeviceFound, DeviceLost, Event, Malformed
from devices.limits import MAX_LIST_BYTES
from devices.payloads import Incoming, Route
from devices.protocols.table import device_routes
from devices.rooms import Rooms
from devices.settings import DeviceSettings, Wiring

MAX_FOUND = 1000

Reader = Callable[[Incoming], Iterable[dict[str, Any]]]


def _signal(device: DeviceSettings) -> tuple[str, str]:
    """Two devices with the same signal are one, as when Zigbee2MQTT also announces itself to Home Assistant."""
    return device.topic, device.field or "state"


class Finder:
    def __init__(self, wiring: Wiring, rooms: Rooms, found: Iterable[DeviceFound] = ()) -> None:
        self._wiring, self._rooms = wiring, rooms
        self._names = {name.casefold() for device in wiring.devices for name in (device.name, *device.aliases)}
        self._signals = {_signal(device) for device in wiring.devices}
        # Tasmota and Shelly devices are configured by a prefix, but announced by a topic below it.
        self._prefixes = {device.topic for device in wiring.devices if device.protocol in ("tasmota", "shelly")}
        self.found: dict[str, DeviceFound] = {}
        self._found_signals: set[tuple[str, str]] = set()
        for earlier in found:
            is_list = earlier.device.protocol == "zigbee2mqtt"
            if wiring.zigbee2mqtt.find_devices if is_list else wiring.home_assistant.find_devices:
                self._admit(earlier)

    def routes(self) -> Iterator[Route]:
        if self._wiring.zigbee2mqtt.find_devices:
            read = partial(self._update, partial(zigbee2mqtt.announced, rooms=self._rooms))
            yield Route(f"{self._wiring.zigbee2mqtt.base_topic}/bridge/devices", read, 0, MAX_LIST_BYTES)
        if self._wiring.home_assistant.find_devices:
            prefix = self._wiring.home_assistant.discovery_prefix
            read = partial(self._update, partial(homeassistant.announced, rooms=self._rooms, prefix=prefix))
            for levels in ("+/+", "+/+/+"):
                yield Route(f"{prefix}/{levels}/config", read, 0, takes_empty=True)

    def _is_configured(self, device: DeviceSettings) -> bool:
        levels = device.topic.split("/")
        return _signal(device) in self._signals or not self._prefixes.isdisjoint(
            [*levels[:2], "/".join(levels[:2]), "/".join(levels[:3])]
        )

    def _admit(self, found: DeviceFound) -> bool:
        device, key = found.device, found.device.name.casefold()
        taken = key in self._names or key in self.found or _signal(device) in self._found_signals
        if taken or self._is_configured(device) or len(self.found) >= MAX_FOUND:
            return False
        if any(route.topic.startswith((topics.ROOT, "$")) for route in device_routes(device)):
            return False  # our own entities, and anything that would have the hub hear itself
        # A short alias must not make a configured device's name ambiguous.
        aliases = tuple(alias for alias in device.aliases if alias.casefold() not in self._names)
        self.found[key] = found.model_copy(update={"device": device.model_copy(update={"aliases": aliases})})
        self._found_signals.add(_signal(device))
        return True

    def _update(self, read: Reader, incoming: Incoming) -> list[Event]:
        announced = []
        for fields in islice(read(incoming), 2 * MAX_FOUND) if incoming.message.payload else ():
            with suppress(ValidationError):  # a name or a topic that we could not use
                announced.append(DeviceSettings.model_validate(fields))
        before = {key: found.device for key, found in self.found.items() if found.source == incoming.topic}
        for key, device in before.items():
            del self.found[key]
            self._found_signals.remove(_signal(device))
        admitted = [
            self.found[device.name.casefold()]
            for device in announced
            if device.name.isprintable()
            and self._admit(DeviceFound(device=device, at=incoming.at, source=incoming.topic))
        ]
        names = {found.device.name for found in admitted}
        events: list[Event] = [
            DeviceLost(device=old.name, at=incoming.at) for old in before.values() if old.name not in names
        ]
        events += [found for found in admitted if found.device != before.get(found.device.name.casefold())]
        if len(self.found) >= MAX_FOUND and len(admitted) < len(announced):
            problem = f"at most {MAX_FOUND} devices are followed unasked; list the others under [[devices]]"
            events.append(Malformed(problem=problem, at=incoming.at, topic=incoming.topic))
        return events
