"""Checks of an installation, each with its remedy."""

import os
import shutil
import stat
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from devices.bus import Bus
from devices.errors import BusError
from devices.events import Message
from hub.config import Config
from hub.daemon.lock import is_running
from hub.faults import EXPLAINED
from hub.perception.images import decode_image
from kg_store.graph import HISTORY_FILE, Graph
from kg_store.history.schema import CLOCK_SET
from models.catalogue import all_models, model_named
from models.errors import ModelError
from models.library import Library

LEAST_FREE_BYTES = 500_000_000
_CLOCK_SLACK_S = 60


class Finding(NamedTuple):
    verdict: Literal["ok", "warning", "problem"]
    text: str


def examine(config: Config, listen_s: float) -> Iterator[tuple[str, Finding]]:
    checks: dict[str, Callable[[], Iterator[Finding]]] = {
        "permissions": lambda: _permissions(config),
        "disk": lambda: _disk(config),
        "clock": _clock,
        "store": lambda: _store(config),
        "models": lambda: _models(config),
        "broker": lambda: _broker(config),
        "cameras": lambda: _cameras(config, listen_s),
    }
    for area, check in checks.items():
        try:
            yield from ((area, finding) for finding in check())
        except (*EXPLAINED, OSError) as error:
            yield area, Finding("problem", str(error))


def _permissions(config: Config) -> Iterator[Finding]:
    folder = config.data_dir
    if not folder.exists():
        yield Finding("ok", f"{folder} will be made on first use, for its owner alone.")
    elif not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        yield Finding("problem", f"{folder} is not writable. Run as its owner, and check that the disk is writable.")
    elif folder.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        yield Finding("warning", f"Other users can list {folder}. Run: chmod 700 {folder}")
    else:
        yield Finding("ok", f"Only its owner can open {folder}.")
    if (secret := config.mqtt.password_file) and secret.stat().st_mode & stat.S_IRWXO:
        yield Finding("problem", f"Every user can read the broker's password. Run: chmod o= {secret}")
    if config.mqtt.password:
        yield Finding("warning", "The broker's password is in the configuration. Move it to a mqtt.password_file.")


def _disk(config: Config) -> Iterator[Finding]:
    folder = next(path for path in (config.data_dir, *config.data_dir.parents) if path.exists())
    free = shutil.disk_usage(folder).free
    if free < LEAST_FREE_BYTES:
        yield Finding("problem", f"Only {free / 1e6:.0f} MB are free for {folder}. Free some space.")
    else:
        yield Finding("ok", f"{free / 1e9:.1f} GB are free.")


def _clock() -> Iterator[Finding]:
    remedy = "Run `sudo timedatectl set-ntp true`, or fit a real-time clock."
    now = time.strftime("%Y-%m-%d %H:%M %Z")
    query = ["timedatectl", "show", "--property=NTPSynchronized", "--value"]
    if time.time() < CLOCK_SET:
        yield Finding("problem", f"The clock says {now}, so it is not set. {remedy}")
    elif shutil.which(query[0]) and subprocess.run(query, capture_output=True, text=True).stdout.strip() == "no":
        yield Finding("warning", f"The clock says {now}, but is not synchronised. {remedy}")
    else:
        yield Finding("ok", f"The clock says {now}.")


def _store(config: Config) -> Iterator[Finding]:
    if not (config.data_dir / HISTORY_FILE).exists():
        yield Finding("warning", "Nothing is stored yet. Start with `kinsight enroll NAME PHOTO...`.")
        return
    with Graph.open(config.data_dir) as graph:
        graph.check()
        yield Finding("ok", "The store is intact.")
        if graph.history.changes(start=time.time() + _CLOCK_SLACK_S, limit=1):
            yield Finding("warning", "Some device changes are dated in the future. Check the clock.")
        for device in config.devices:
            if graph.history.last_state(device.name) is None:
                yield Finding("warning", f"{device.name} has never reported. Switch it, or check its topic and field.")


def _models(config: Config) -> Iterator[Finding]:
    library, trained = Library(), {name: folder for name, folder in config.models if folder}
    for name, folder in trained.items():
        try:
            library.use(model := model_named(name), folder)
            yield Finding("ok", f"The trained {name} model in {library.built(model.recipe)} is intact.")
        except ModelError as error:
            yield Finding("problem", f"models.{name}: {error}")
    stock = [model for model in all_models() if model.recipe.name not in trained]
    wanted = [model for model in stock if library.is_built(model) or not model.recipe.optional]
    faults = {model.recipe.name: damage for model in wanted if (damage := library.damage(model))}
    for name, damage in faults.items():
        yield Finding("problem", f"{name} is not usable ({damage}). Run `kinsight models build`.")
    if not faults:
        yield Finding("ok", f"{len(wanted)} models in {library.folder} are intact.")


def _has_broker(config: Config) -> bool:
    return not config.mqtt.embedded or is_running(config.data_dir)


def _broker(config: Config) -> Iterator[Finding]:
    if not _has_broker(config):
        yield Finding("warning", "The embedded broker runs only while the hub does. Start `kinsight serve`.")
        return
    with Bus(config.mqtt):
        yield Finding("ok", f"Connected to {config.mqtt.host}:{config.mqtt.port}.")


def _cameras(config: Config, listen_s: float) -> Iterator[Finding]:
    if not config.cameras:
        yield Finding("warning", "There is no camera. Add a [[cameras]] table, with a name and a room.")
        return
    if not _has_broker(config):
        return
    topics = {camera.frame_topic for camera in config.cameras}
    frigate = f"{config.frigate.prefix}/available"
    frames: dict[str, bytes] = {}
    heard_all = threading.Event()

    def keep(message: Message) -> None:
        if not message.retain or message.topic == frigate:
            frames[message.topic] = message.payload
        if frames.keys() >= topics:
            heard_all.set()

    try:
        with Bus(config.mqtt, subscriptions=dict.fromkeys([*topics, frigate], 0), on_message=keep):
            heard_all.wait(listen_s)
    except BusError:
        yield Finding("warning", "They cannot be checked without the broker.")
        return
    for camera in config.cameras:
        frame = frames.get(camera.frame_topic)
        if frame is None and config.frigate.enabled and frames.get(frigate) == b"online":
            yield Finding("warning", f"{camera.name} sends no frames. That is fine if Frigate watches it.")
        else:
            yield _camera(camera.name, camera.frame_topic, frame, listen_s)


def _camera(name: str, topic: str, frame: bytes | None, listen_s: float) -> Finding:
    if frame is None:
        remedy = "Check the topic and the broker's ACL, or run `kinsight camera`."
        return Finding("problem", f"{name} sent nothing on {topic} in {listen_s:g} s. {remedy}")
    try:
        height, width = decode_image(frame).shape[:2]
    except EXPLAINED as error:
        return Finding("problem", f"{name}: {error}")
    return Finding("ok", f"{name} sends {width}x{height} frames.")
