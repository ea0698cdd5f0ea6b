"""The rooms, cameras and devices of one home: those configured, and those found on the bus."""

from datetime import datetime

from pydantic import TypeAdapter

from devices.events import DeviceFound
from devices.route_table import RouteTable
from devices.router import request_routes
from devices.settings import CameraSettings, DeviceSettings
from hub.config import Config
from kg_store.history.log import History

_FOUND_KEY = "found_devices"
_FOUND = TypeAdapter(list[DeviceFound])


class Household:
    def __init__(self, config: Config, history: History) -> None:
        self.zone = config.zone
        self.owner = config.owner
        self.revision = 0
        self.requests = RouteTable(request_routes(config))
        """Reads what comes from the terminal or the page as if it had come over the bus."""
        self._history = history
        self._spellings: dict[str, str] = {}
        self.cameras: tuple[CameraSettings, ...] = tuple(
            camera.model_copy(update={"room": self._room(camera.room)}) for camera in config.cameras
        )
        self._configured = [self._placed(device) for device in config.devices]
        # Kept in the store, so that they are known before they are announced again, and while the daemon is stopped.
        self._adopt(_FOUND.validate_json(history.get_value(_FOUND_KEY) or "[]"))

    def moment(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, self.zone)

    def device(self, name: str) -> DeviceSettings | None:
        return self._by_name.get(name)

    def set_found(self, found: list[DeviceFound]) -> None:
        self._history.set_value(_FOUND_KEY, _FOUND.dump_json(found, exclude_defaults=True).decode())
        self._adopt(found)

    def _adopt(self, found: list[DeviceFound]) -> None:
        taken = {device.name.casefold() for device in self._configured}
        self.found = [one for one in found if one.device.name.casefold() not in taken]
        self.devices = (*self._configured, *(self._placed(one.device) for one in self.found))
        self._by_name = {device.name: device for device in self.devices}
        self.rooms = tuple(self._spellings.values())
        self.revision += 1

    def _room(self, name: str) -> str:
        """One spelling for each room, or a camera in "Hall" would never see who used a lamp in "hall"."""
        return self._spellings.setdefault(" ".join(name.replace("_", " ").casefold().split()), name)

    def _placed(self, device: DeviceSettings) -> DeviceSettings:
        return device.model_copy(update={"room": device.room and self._room(device.room)})
