"""A bound on what waits to be sent. paho's own queue has none for QoS 0, and none in bytes."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from paho.mqtt.client import MQTTMessageInfo

from devices.limits import MIB

MAX_MESSAGES = 5000
MAX_BYTES = 32 * MIB


def _is_waiting(info: MQTTMessageInfo) -> bool:
    try:
        return not info.is_published()
    except RuntimeError, ValueError:  # paho's way to say that it was lost with the connection
        return False


class Outbox:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[tuple[MQTTMessageInfo, int]] = deque()
        self._bytes = 0

    def _forget_sent(self) -> None:
        while self._waiting and not _is_waiting(self._waiting[0][0]):
            self._bytes -= self._waiting.popleft()[1]

    def send(self, size: int, publish: Callable[[], MQTTMessageInfo]) -> bool:
        """Publishes if there is room."""
        with self._lock:
            self._forget_sent()
            if len(self._waiting) >= MAX_MESSAGES or self._bytes >= MAX_BYTES:
                return False
        info = publish()  # outside the lock: paho's callbacks may publish while it holds its own
        with self._lock:
            self._waiting.append((info, size))
            self._bytes += size
        return not info.rc

    def flush(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            with self._lock:
                self._forget_sent()
                if not self._waiting:
                    return True
                oldest = self._waiting[0][0]
            if (left := deadline - time.monotonic()) <= 0:
                return False
            with suppress(RuntimeError, ValueError):
                oldest.wait_for_publish(left)
