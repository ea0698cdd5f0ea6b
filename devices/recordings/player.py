"""Publishes a recording to a broker, in the recording's own rhythm."""

import logging
import os
import time
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from pydantic import SecretStr

from devices import topics
from devices.bus import Bus
from devices.errors import BusError, InputError
from devices.events import Message
from devices.recordings.expectations import Expectation
from devices.settings import MqttSettings

log = logging.getLogger(__name__)

_PORTS = {"mqtt": 1883, "mqtts": 8883}
PASSWORD_VARIABLE = "KINSIGHT_REPLAY_PASSWORD"


def broker_at(address: str) -> MqttSettings:
    """Settings for `host[:port]` or `mqtt[s]://[user[:password]@]host[:port]`; nothing comes from the config."""
    try:
        url = urlsplit(address if "://" in address else f"mqtt://{address}")
        # Given even if empty, or the hub's own password would go to this broker.
        password = SecretStr(unquote(url.password or "") or os.environ.get(PASSWORD_VARIABLE, ""))
        usual_port = _PORTS[url.scheme]  # an unknown scheme, such as ssl://, must not fall back to plain text
        return MqttSettings(
            host=url.hostname or "",
            port=url.port or usual_port,
            tls=url.scheme == "mqtts",
            username=unquote(url.username) if url.username else None,
            password=password if url.username else None,
        )
    except KeyError, ValueError:
        raise InputError("Name the broker as host[:port] or mqtt[s]://[user[:password]@]host[:port].") from None


def play(recording: Iterable[Message | Expectation], address: str, speed: float = 1.0) -> int:
    """Returns how many messages were published. A speed of 0 leaves out the pauses."""
    if not speed >= 0:
        raise InputError("The speed must be positive, or 0 for no pauses.")
    count, due, previous = 0, None, 0.0
    with Bus(broker_at(address)) as bus:
        for message in recording:
            # A hub on that broker gives its own answers and status.
            if not isinstance(message, Message) or topics.is_from_hub(message.topic):
                continue
            if not topics.is_publishable(message.topic) or message.topic.startswith("$"):
                log.warning("Skipped a message on %r, where a client cannot publish.", message.topic[:100])
                continue
            pause = max(0.0, message.at - previous) / speed if speed else 0.0
            due, previous = time.monotonic() if due is None else due + pause, max(previous, message.at)
            time.sleep(max(0.0, due - time.monotonic()))
            # One at a time, or a message at QoS 0 could overtake one at QoS 1.
            if not (bus.publish(message) and bus.flush()):
                raise BusError(f"The broker stopped taking messages after {count}; one may be over its size limit.")
            count += 1
    return count
