"""Guesses a home's cameras and devices from all the traffic on its broker, for `kinsight init`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from devices import topics
from devices.discovery.finder import MAX_FOUND
from devices.errors import InputError
from devices.events import Message
from devices.limits import MAX_REPORT_BYTES
from devices.payloads import Incoming, dig, text_at
from devices.protocols.states import WORDS
from devices.rooms import Rooms, spoken
from devices.router import Router
from devices.settings import CameraSettings, DeviceSettings, Wiring

_PICTURES = (b"\xff\xd8\xff", b"\x89PNG")
_DOMAINS = ("light", "switch", "fan", "lock", "cover", "media_player", "climate", "valve")
_OPERABLE = re.compile(r"(switch|light|cover):\d+")
_NOT_A_STATE = re.compile(r"(^|/)(set|get|command|cmnd|available|availability|online|bridge)(/|$)|^(hermes|shellies)/")


def _camera(incoming: Incoming, frigate: str) -> dict[str, Any] | None:
    levels = incoming.topic.split("/")
    if levels[0] == frigate:
        is_camera = levels[2:] in (["person", "snapshot"], ["detect", "state"])
        return {"name": levels[1], "room": spoken(levels[1])} if is_camera else None
    if not incoming.message.payload.startswith(_PICTURES):
        return None
    if len(levels) == 4 and incoming.topic == topics.FRAME.format(camera=levels[2]):
        return {"name": levels[2], "room": spoken(levels[2])}
    return {"name": spoken(incoming.topic), "room": spoken(incoming.topic), "topic": incoming.topic}


def _entity(protocol: str, topic: str, entity: str, name: str | None = None) -> dict[str, Any]:
    return {"name": name or spoken(entity.partition(".")[2]), "protocol": protocol, "topic": topic, "entity": entity}


def _channel(protocol: str, topic: str, field: str) -> dict[str, Any]:
    is_default = field in ("POWER", "POWER1", "switch:0")
    name = spoken(topic.removeprefix("shellies/")) + ("" if is_default else f" {field.replace(':', ' ').lower()}")
    return {"name": name, "protocol": protocol, "topic": topic, "field": None if is_default else field}


def _devices(incoming: Incoming) -> Iterator[dict[str, Any]]:
    topic = incoming.topic
    if found := re.fullmatch(r"(?:stat|tele)/([^/]+)/(\w+)", topic):
        keys = incoming.fields if found[2] in ("RESULT", "STATE") else ["POWER" if found[2] == "LWT" else found[2]]
        yield from (_channel("tasmota", found[1], key) for key in keys if re.fullmatch(r"POWER\d*", key))
    elif found := re.fullmatch(r"(shellies/[^/]+)/relay/(\d+)", topic):
        yield _channel("shelly", found[1], f"switch:{found[2]}")
    elif found := re.fullmatch(rf"(.+)/status/({_OPERABLE.pattern})", topic):
        yield _channel("shelly", found[1], found[2])
    elif topic.endswith("/events/rpc") and isinstance(parts := incoming.fields.get("params"), dict):
        prefix = topic.removesuffix("/events/rpc")
        yield from (_channel("shelly", prefix, part) for part in parts if _OPERABLE.fullmatch(part))
    elif dig(incoming.value, "event_type") == "state_changed":
        entity = text_at(incoming.value, "event_data.entity_id") or ""
        if entity.partition(".")[0] in _DOMAINS:
            name = text_at(incoming.value, "event_data.new_state.attributes.friendly_name")
            yield _entity("homeassistant", topic, entity, name)
    elif (found := re.fullmatch(r"(.+)/(\w+)/(\w+)/state", topic)) and found[2] in _DOMAINS and incoming.text.islower():
        yield _entity("statestream", found[1], f"{found[2]}.{found[3]}")
    elif WORDS.get(incoming.text.lower()) in ("on", "off", "open", "closed") and not _NOT_A_STATE.search(topic):
        yield {"name": spoken(topic.removesuffix("/state")), "topic": topic}


class Survey:
    def __init__(self, wiring: Wiring) -> None:
        self._wiring = wiring
        self._router = Router(Wiring(home_assistant=wiring.home_assistant, zigbee2mqtt=wiring.zigbee2mqtt))
        self._cameras: dict[str, CameraSettings] = {}
        self._guessed: dict[tuple[str, str | None, str | None], DeviceSettings] = {}

    def hear(self, message: Message) -> None:
        self._router.decode(message)
        incoming = Incoming(message)
        if len(self._cameras) + len(self._guessed) >= MAX_FOUND or topics.is_from_hub(message.topic):
            return
        with suppress(InputError, ValidationError):  # most traffic is none of ours
            if fields := _camera(incoming, self._wiring.frigate.prefix):
                camera = CameraSettings.model_validate(fields)
                self._cameras.setdefault(camera.name.casefold(), camera)
            elif len(message.payload) <= MAX_REPORT_BYTES and not message.topic.startswith(self._not_devices):
                for device in map(DeviceSettings.model_validate, _devices(incoming)):
                    self._guessed.setdefault((device.topic, device.field, device.entity), device)

    @property
    def _not_devices(self) -> tuple[str, ...]:
        return topics.ROOT, f"{self._wiring.frigate.prefix}/"

    @property
    def cameras(self) -> list[CameraSettings]:
        return sorted(self._cameras.values(), key=lambda camera: camera.name)

    @property
    def devices(self) -> list[DeviceSettings]:
        """Announced devices and guessed ones, each with a name of its own."""
        announced = [found.device for found in self._router.found]
        known = {device.topic for device in announced}
        rooms = Rooms(self._wiring.model_copy(update={"cameras": (*self.cameras, *self._wiring.cameras)}))
        by_name: dict[str, DeviceSettings] = {}
        for device in [*announced, *(guess for guess in self._guessed.values() if guess.topic not in known)]:
            name, number = device.name, 1
            while name.casefold() in by_name:
                number += 1
                name = f"{device.name[:90]} {number}"
            room = device.room or rooms.leading(device.name)
            by_name[name.casefold()] = device.model_copy(update={"name": name, "room": room})
        return [by_name[name] for name in sorted(by_name)]
