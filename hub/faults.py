"""Which errors are the user's to fix, and how the hub outlives the others."""

import logging
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from devices.errors import BusError
from hub.errors import HubError
from kg_store.errors import StoreError
from models.errors import ModelError

log = logging.getLogger(__name__)

EXPLAINED = (HubError, BusError, StoreError, ModelError)
REPEAT_AFTER_S = 60.0
MOST_LINES_A_MINUTE = 100


def explain(error: Exception) -> str:
    """Logs an error, and returns what may be said of it to a user."""
    if isinstance(error, EXPLAINED):
        log.warning("%s", error)
        return str(error)
    # The exception's own text is left out, because it may quote a question or a payload.
    log.error("Unexpected %s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
    return "Something went wrong inside the hub; its log has the details."


def log_ignored(topic: str, problem: str) -> None:
    log.warning("Ignored a message on %.200r: %s.", topic, problem)


@contextmanager
def survive(but: type[Exception] | tuple[()] = ()) -> Iterator[None]:
    try:
        yield
    except but:
        raise
    except Exception as error:  # noqa: BLE001 - no message may stop the hub
        explain(error)


class RepeatFilter(logging.Filter):
    """Passes each warning once a minute, so that a broken camera cannot fill the disk with log lines."""

    def __init__(self) -> None:
        super().__init__()
        self._since = time.monotonic()
        self._seen: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        if time.monotonic() - self._since > REPEAT_AFTER_S:
            self._since, self._seen = time.monotonic(), set()
        text = record.getMessage()
        if text in self._seen or len(self._seen) >= MOST_LINES_A_MINUTE:
            return False
        self._seen.add(text)
        return True
