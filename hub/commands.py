"""Messages from the terminal: checked like those from the bus, but answered to the caller and never aloud."""

import json
import time
from collections.abc import Callable

from pydantic import ValidationError

from devices.answer import Answer
from devices.events import CameraPause, Message, Reply
from hub.config import Config
from hub.core import Hub
from hub.daemon.control import CHECK_CONFIG, DONE, REFUSED
from hub.inquiry import Asked


def obey(hub: Hub, topic: str, payload: bytes, ask: Callable[[Asked], Answer]) -> bytes:
    """An answer as JSON, or `DONE` for a camera's pause or a sound configuration."""
    if topic == CHECK_CONFIG:
        return _verdict(payload)
    (event,) = hub.household.requests.decode(Message(topic=topic, payload=payload, at=time.time()))
    if isinstance(event, CameraPause):
        hub.see(event)
        return DONE
    assert isinstance(event, Asked)
    return ask(event.model_copy(update={"reply": Reply()})).model_dump_json().encode()


def _verdict(config: bytes) -> bytes:
    try:
        Config.model_validate(json.loads(config))
    except ValidationError:
        return REFUSED
    return DONE
