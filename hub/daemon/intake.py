"""Stores device reports exactly once, and acknowledges each only when it is stored."""

import logging
import time
import uuid
import zlib
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from devices.events import DeviceFound, DeviceReport, Message
from devices.mqtt_client import MAX_UNACKNOWLEDGED
from hub.core import Hub
from hub.device_log import DeviceEvent
from hub.faults import explain, survive
from kg_store.errors import StorageError
from kg_store.history.changes import Change

log = logging.getLogger(__name__)

MAX_UNSTORED = 10_000
LONG_WAIT_S = 30.0
_SESSION_KEY = "broker_session"


class Delivery(NamedTuple):
    message: Message
    """Without its payload, which may be large."""
    checksum: int
    events: list[DeviceEvent]

    @classmethod
    def of(cls, message: Message, events: list[DeviceEvent]) -> Delivery:
        checksum = zlib.crc32(message.payload, zlib.crc32(message.topic.encode()))
        return cls(message.model_copy(update={"payload": b""}), checksum, events)

    def events_as_of(self, now: float) -> list[DeviceEvent]:
        """What kept a report waiting also kept sightings out of the store, so after a long wait nobody is blamed."""
        if now - self.message.at <= LONG_WAIT_S:
            return self.events
        return [
            one.model_copy(update={"queued": True}) if isinstance(one, DeviceReport) else one for one in self.events
        ]


class Intake:
    """For one thread. While the store cannot be written, reports wait here unacknowledged."""

    def __init__(self, hub: Hub, acknowledge: Callable[[Message], None], on_change: Callable[[Change], None]) -> None:
        self._hub = hub
        self._history = hub.graph.history
        self._acknowledge = acknowledge
        self._on_change = on_change
        self._unstored: deque[Delivery] = deque()
        self._found: list[DeviceFound] | None = None
        self._session = self._history.get_value(_SESSION_KEY) or ""
        self._connection: int | None = None
        # Receipts of reports that changed nothing. Repeating those is harmless until a change follows them,
        # so they are written only along with that change.
        self._unwritten: deque[str] = deque(maxlen=MAX_UNACKNOWLEDGED)
        self.problem: str | None = None

    def take(self, delivery: Delivery) -> None:
        if len(self._unstored) >= MAX_UNSTORED and not delivery.message.qos:
            log.warning("Dropping device reports: %d are already waiting to be stored.", MAX_UNSTORED)
            return
        self._unstored.append(delivery)
        if self.problem is None:
            self.store_waiting()

    def take_found(self, found: list[DeviceFound]) -> None:
        """They are stored before any report that waits, so that its change gets the device's room."""
        self._found = found
        if self.problem is None:
            self.store_waiting()

    def store_waiting(self) -> None:
        try:
            if self._found is not None:
                with survive(but=StorageError):
                    self._hub.set_found_devices(self._found)
                self._found = None
            while self._unstored:
                self._store_next()
        except StorageError as error:
            self.problem = explain(error)
        else:
            self.problem = None

    def _store_next(self) -> None:
        changes: list[Change] = []
        with survive(but=StorageError):
            changes = self._store(self._unstored[0])
        self._acknowledge(self._unstored.popleft().message)
        for change in changes:
            with survive():
                self._on_change(change)

    def _store(self, delivery: Delivery) -> list[Change]:
        message = delivery.message
        if message.connection != self._connection and not message.queued:
            # Nothing waited for us, so the broker may be numbering its packets afresh: old receipts are void.
            self._session = uuid.uuid4().hex[:8]
            self._history.set_value(_SESSION_KEY, self._session)
        self._connection = message.connection
        receipt = f"{self._session}:{message.mid}:{delivery.checksum:x}" if message.qos else None
        if receipt and message.dup and self._was_stored(receipt):
            return []
        receipts = [*self._unwritten, receipt] if receipt else self._unwritten
        changes = self._hub.device_log.record(delivery.events_as_of(time.time()), receipts)
        if changes:
            self._unwritten.clear()
        elif receipt:
            self._unwritten.append(receipt)
        return changes

    def _was_stored(self, receipt: str) -> bool:
        return receipt in self._unwritten or self._history.has_receipt(receipt)
