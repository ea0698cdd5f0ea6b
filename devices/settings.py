"""The parts of the configuration that describe the outside world."""

import ipaddress
import os
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, StringConstraints, model_validator

from devices import topics
from devices.errors import BusError, InputError

PASSWORD_VARIABLE = "KINSIGHT_MQTT_PASSWORD"


def _exact_topic(topic: str) -> str:
    if not topics.is_publishable(topic):
        raise ValueError("must be one exact MQTT topic, without +, # or control characters")
    return topic


def _bare_host(host: str) -> str:
    if "/" in host or host.count(":") == 1:
        raise ValueError('give only a name or an address, such as "hub.lan": no scheme and no port')
    return host


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
Host = Annotated[Name, AfterValidator(_bare_host)]
Topic = Annotated[str, AfterValidator(_exact_topic)]
Port = Annotated[int, Field(ge=1, le=65535)]
File = Annotated[Path, AfterValidator(Path.expanduser)]
Protocol = Literal["plain", "zigbee2mqtt", "tasmota", "shelly", "homeassistant", "statestream"]


class Section(BaseModel):
    """A table of the configuration file."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class MqttSettings(Section):
    host: Host = Field(default="127.0.0.1", description="The broker, or the address the embedded broker listens on")
    port: Port = Field(default=1883, description="The broker's port; 8883 is usual with TLS")
    embedded: bool = Field(default=False, description="Run a broker inside the hub; true when [mqtt] is absent")
    version: Literal["5", "3.1.1"] = Field(default="5", description="Falls back to 3.1.1 if the broker refuses 5")
    client_id: Name = Field(default="kinsight", description="Names the hub's session at the broker")
    username: str | None = Field(default=None, description="The login")
    password: SecretStr | None = Field(default=None, description=f"Or use password_file, or {PASSWORD_VARIABLE}")
    password_file: File | None = Field(default=None, description="A file that holds the password")
    tls: bool = Field(default=False, description="Encrypt, and verify the broker; implied by ca_file and cert_file")
    ca_file: File | None = Field(default=None, description="The certificate authority, if not one of the system's")
    cert_file: File | None = Field(default=None, description="A client certificate")
    key_file: File | None = Field(default=None, description="The client certificate's key")

    @property
    def uses_tls(self) -> bool:
        return self.tls or bool(self.ca_file or self.cert_file)

    @property
    def connect_host(self) -> str:
        listens_everywhere = self.embedded and self.host in ("0.0.0.0", "::")
        return "localhost" if listens_everywhere else self.host

    def read_password(self) -> str | None:
        if self.password is not None:
            return self.password.get_secret_value()
        if not self.password_file:
            return os.environ.get(PASSWORD_VARIABLE) or None
        try:
            return self.password_file.read_text(encoding="utf-8-sig").rstrip("\r\n")
        except (OSError, UnicodeError) as error:
            raise BusError(f"Cannot read mqtt.password_file: {error}") from error

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.password and self.password_file:
            raise ValueError("give password or password_file, not both")
        if (self.password or self.password_file) and not self.username:
            raise ValueError("a password needs a username")
        if self.key_file and not self.cert_file:
            raise ValueError("key_file needs cert_file")
        if self.embedded and self.uses_tls:
            raise ValueError("the embedded broker has no TLS; use Mosquitto for that")
        if self.embedded and not is_loopback(self.host) and not self.username:
            raise ValueError("the embedded broker listens beyond loopback only with a username and a password")
        return self


class CameraSettings(Section):
    name: Name = Field(description="What questions and topics call the camera")
    room: Name = Field(description="The room that it shows")
    topic: Topic | None = Field(default=None, description="Where frames arrive, if not kinsight/camera/<name>/frame")
    frigate: Name | None = Field(default=None, description="Frigate's name for the camera, if it differs")
    min_face_px: int | None = Field(default=None, ge=20, description="Narrower faces are never named")

    @property
    def frame_topic(self) -> str:
        return self.topic or topics.FRAME.format(camera=self.name)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not all(topics.is_level(name) for name in (self.name, self.frigate or self.name)):
            raise ValueError("a camera's name is part of its topics, so it cannot hold /, +, # or control characters")
        return self


class DeviceSettings(Section):
    name: Name = Field(description="What the household calls the device")
    aliases: tuple[Name, ...] = Field(default=(), description="Other names for it")
    room: Name | None = Field(default=None, description="Where it is; without a room, nobody is seen operating it")
    protocol: Protocol = Field(default="plain", description="How it reports its state")
    topic: Topic = Field(description="Its topic, topic word or prefix, depending on the protocol")
    field: Name | None = Field(default=None, description="The key that holds the state; dots reach into objects")
    entity: Name | None = Field(default=None, description="The Home Assistant entity, such as light.porch")
    command_topic: Topic | None = Field(default=None, description="Where a plain device takes commands, if not /set")
    states: dict[str, str] = Field(
        default={}, description='Translates values, such as { "1" = "open", "0" = "closed" }'
    )
    turns_itself_off: bool = Field(default=False, description="Like a kettle: nobody is blamed when it goes off")

    @model_validator(mode="after")
    def _check(self) -> Self:
        needs_entity = self.protocol in ("homeassistant", "statestream")
        if needs_entity and not (self.entity and "." in self.entity and topics.is_level(self.entity)):
            raise ValueError(f'protocol "{self.protocol}" needs an entity, such as "light.porch"')
        if self.entity and not needs_entity:
            raise ValueError('entity needs protocol = "homeassistant" or "statestream"')
        if self.protocol == "tasmota" and self.topic.startswith(("stat/", "tele/", "cmnd/")):
            raise ValueError("for Tasmota, topic is the device's own word alone, as in stat/<topic>/POWER")
        return self


class HomeAssistantSettings(Section):
    announce: bool = Field(default=True, description="Offer the hub's entities through MQTT discovery")
    find_devices: bool = Field(default=True, description="Follow the devices that others announce there")
    discovery_prefix: Topic = Field(default="homeassistant", description="Home Assistant's discovery prefix")


class Zigbee2MqttSettings(Section):
    find_devices: bool = Field(default=True, description="Follow the devices in Zigbee2MQTT's list")
    base_topic: Topic = Field(default="zigbee2mqtt", description="Zigbee2MQTT's base topic")


class FrigateSettings(Section):
    enabled: bool = Field(default=True, description="Take sightings from Frigate for the configured cameras")
    prefix: Topic = Field(default="frigate", description="Frigate's topic prefix")
    min_score: float = Field(default=0.9, ge=0, le=1, description="The score that a face update needs to name someone")


class HermesSettings(Section):
    enabled: bool = Field(default=True, description="Answer questions that Rhasspy has transcribed")
    audio: bool = Field(default=False, description="Listen to satellites' audio for the wake word")
    sites: dict[str, Name] = Field(default={}, description="The room of each site; otherwise its id is the room")


class WyomingSettings(Section):
    enabled: bool = Field(default=False, description="Serve as a conversation agent for Home Assistant's Assist")
    host: Host = Field(default="127.0.0.1", description="The address to listen on; Wyoming has no authentication")
    port: Port = Field(default=10470, description="The port to listen on")
    satellites: dict[str, Name] = Field(default={}, description="The room of each satellite entity or device id")


class Wiring(Section):
    """Everything that the hub is connected to."""

    mqtt: MqttSettings = Field(default=MqttSettings(embedded=True), description="The broker")
    cameras: tuple[CameraSettings, ...] = Field(default=(), description="The cameras")
    devices: tuple[DeviceSettings, ...] = Field(default=(), description="The devices")
    home_assistant: HomeAssistantSettings = Field(default=HomeAssistantSettings(), description="Home Assistant")
    zigbee2mqtt: Zigbee2MqttSettings = Field(default=Zigbee2MqttSettings(), description="Zigbee2MQTT")
    frigate: FrigateSettings = Field(default=FrigateSettings(), description="Frigate")
    hermes: HermesSettings = Field(default=HermesSettings(), description="Rhasspy and other Hermes assistants")
    wyoming: WyomingSettings = Field(default=WyomingSettings(), description="The Wyoming service")

    def camera(self, name: str) -> CameraSettings:
        """The camera that a user means, in any letter case."""
        for camera in self.cameras:
            if camera.name.casefold() == name.casefold():
                return camera
        known = ", ".join(camera.name for camera in self.cameras) or "none"
        raise InputError(f"There is no camera {name!r}. Add it under [[cameras]]; those configured are: {known}.")

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        for kind, named in (("cameras", self.cameras), ("devices", self.devices)):
            seen = set()
            for one in named:
                if one.name.casefold() in seen:
                    raise ValueError(f'two {kind} are called "{one.name}"; rename one (aliases may be shared)')
                seen.add(one.name.casefold())
        return self
