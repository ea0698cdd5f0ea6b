"""Puts the stand-ins in place of the hub's own watchers and VQA model."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import cast

from hub.core import Hub
from hub.workers.answerer import SharedAnswerer
from hub.workers.cameras import RemoteWatcher
from hub.workers.pool import Pool
from models.vqa import VisualAnswerer


@contextmanager
def sharing_work(hub: Hub) -> Iterator[None]:
    """Enter it before the first frame or question."""
    pool = Pool(hub.config.mqtt)
    hub.perception.watch_with(partial(RemoteWatcher, pool))
    if not hub.library.is_trained(VisualAnswerer):  # workers run the stock model
        hub.library.substitute(VisualAnswerer, cast(VisualAnswerer, SharedAnswerer(pool, hub.library)))
    pool.bus.start()
    try:
        yield
    finally:
        pool.bus.stop()
