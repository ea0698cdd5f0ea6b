"""The live hub: hands each message from the broker to the thread that deals with it."""

import logging
import threading
import time
from collections.abc import Hashable
from contextlib import ExitStack
from functools import partial

from devices import replies
from devices.bus import Bus
from devices.events import AudioChunk, CameraPause, Event, Frame, HomeAssistantStarted, Malformed, Message
from devices.router import Router
from hub.core import Hub, Sight
from hub.daemon.desk import Desk
from hub.daemon.intake import Delivery, Intake
from hub.daemon.lane import Lane
from hub.daemon.metrics import Metrics
from hub.daemon.notify import notify
from hub.device_log import DeviceEvent
from hub.faults import log_ignored
from hub.inquiry import Asked
from hub.integrations.publisher import Publisher
from kg_store.history.changes import Change
from kg_store.history.watches import HUB

log = logging.getLogger(__name__)

MAX_WAITING_EVENTS = 20_000
MAX_WAITING_SIGHTS = 500
STUCK_AFTER_S = 600.0
_FINISH_S = 5.0


class Daemon:
    def __init__(self, hub: Hub) -> None:
        self.hub = hub
        self.metrics = Metrics(self.problems)
        self._router = Router(hub.config, hub.household.found)
        self.bus = Bus(
            hub.config.mqtt,
            hub.config.mqtt.client_id,
            self._router.subscriptions,
            self._on_message,
            self._on_connect,
            self._on_disconnect,
            persistent=True,
            will=replies.OFFLINE,
        )
        self._quick, self._vision, self._chores = Lane("events"), Lane("vision"), Lane("chores")
        # A thread that waits for a worker must not hold up the other rooms.
        self._room_of = {camera.name: camera.room for camera in hub.household.cameras}
        self._rooms: dict[str | None, Lane] = {
            room: Lane(f"vision {number}") if hub.config.workers.enabled else self._vision
            for number, room in enumerate(dict.fromkeys(self._room_of.values()), 1)
        }
        self.desk = Desk(hub, self._quick, self.bus.publish, self.metrics)
        lanes = (self._quick, self._vision, *self._rooms.values(), self._chores, *self.desk.lanes)
        self._lanes = list(dict.fromkeys(lanes))
        self._intake = Intake(hub, self.bus.ack, self._on_change)
        self._publisher = Publisher(hub.graph, hub.household, hub.config)
        self._unstored_pauses: dict[str, CameraPause] = {}
        self._stopping = threading.Event()
        for lane in self._lanes:
            self.metrics.watch(lane)

    def __enter__(self) -> Daemon:
        self.bus.start()
        threading.Thread(target=self._keep_time, name="clock", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        with ExitStack() as ending:
            ending.callback(self.hub.graph.history.end_intervals)
            ending.callback(lambda: self.hub.perception.close(time.time()))
            for lane in self._lanes:
                ending.callback(lane.stop, _FINISH_S)
            self.bus.stop()

    def _keep_time(self) -> None:
        while not self._stopping.wait(1):
            self._quick.submit(self._intake.store_waiting, "store")
            if self._unstored_pauses:
                self._vision.submit(self._store_pauses, "pauses")
            for room, lane in self._rooms.items():
                lane.submit(partial(self._tick, room), ("tick", room))
            self._chores.submit(self._do_chores, "tick")
            if not self._stuck():
                notify("WATCHDOG=1")

    def _tick(self, room: str | None) -> None:
        self.hub.perception.tick(time.time(), room)

    def _stuck(self) -> list[str]:
        return [lane.name for lane in self._lanes if lane.busy_for_s > STUCK_AFTER_S]

    def problems(self) -> list[str]:
        """What keeps the hub from doing its job; empty if it is healthy."""
        broker = None if self.bus.connected else self.bus.problem or "Not yet connected to the MQTT broker."
        stuck = [f"The {lane} thread has made no progress for {STUCK_AFTER_S:.0f} s." for lane in self._stuck()]
        return [problem for problem in (broker, self._intake.problem, *stuck) if problem]

    def _on_message(self, message: Message) -> None:
        events = self._router.decode(message)
        if (found := self._router.newly_found()) is not None:
            self._quick.submit(partial(self._intake.take_found, found), "found")
            self.bus.subscribe(self._router.subscriptions)
        for event in events:
            self.metrics.events.labels(type(event).__name__).inc()
            self._dispatch(event)
        reports = [event for event in events if isinstance(event, DeviceEvent)]
        if not reports:
            self.bus.ack(message)
        elif message.qos or self._quick.waiting < MAX_WAITING_EVENTS:  # the broker holds back further QoS 1 messages
            self._quick.submit(partial(self._intake.take, Delivery.of(message, reports)))
        else:
            log.warning("Dropping QoS 0 device reports: %d are already waiting.", MAX_WAITING_EVENTS)

    def _dispatch(self, event: Event) -> None:
        match event:
            case Frame():
                lane = self._rooms[self._room_of[event.camera]]
                if lane.submit(partial(self.hub.see, event), ("frame", event.camera)):
                    self.metrics.skipped_frames.inc()
            case CameraPause():
                self._vision.submit(partial(self._store_pauses, event), self._key_in_a_flood(event))
            case AudioChunk():
                self.desk.listen(event)
            case HomeAssistantStarted():
                self._chores.submit(self._announce, "announce")
            case Malformed(is_question=False):
                log_ignored(event.topic, event.problem)
            case _ if isinstance(event, Asked):
                self.desk.submit(event)
            case _ if isinstance(event, Sight):
                self._vision.submit(partial(self.hub.see, event), self._key_in_a_flood(event))

    def _key_in_a_flood(self, event: Sight) -> Hashable:
        """Under a flood, only the latest event of each kind waits for each camera."""
        flooded = self._vision.waiting >= MAX_WAITING_SIGHTS
        return (type(event), getattr(event, "camera", None)) if flooded else None

    def _store_pauses(self, *new: CameraPause) -> None:
        """One that cannot be stored is kept and tried again, or the camera would record on once the disk has room."""
        self._unstored_pauses |= {pause.camera: pause for pause in new}
        for pause in list(self._unstored_pauses.values()):
            self.hub.see(pause)
            del self._unstored_pauses[pause.camera]

    def _on_change(self, change: Change) -> None:
        self.metrics.changes.inc()
        if lane := self._rooms.get(change.room):
            lane.submit(partial(self.hub.look_after, change), ("change", change.room))
        self._chores.submit(partial(self._publisher.changed, change))

    def _on_connect(self, _session_present: bool) -> None:
        self._chores.submit(partial(self.hub.graph.history.watches.mark, HUB, time.time()))
        self.bus.publish(replies.ONLINE)
        self._chores.submit(self._announce, "announce")

    def _on_disconnect(self) -> None:
        now = time.time()
        self._chores.submit(partial(self.hub.graph.history.watches.stop, HUB, now))
        for event in self._router.connection_lost(now):
            self._dispatch(event)

    def _announce(self) -> None:
        for message in self._publisher.announce(time.time()):
            self.bus.publish(message)

    def _do_chores(self) -> None:
        hub, now = self.hub, time.time()
        hub.library.unload_idle(time.monotonic())
        if self.bus.connected:
            for message in self._publisher.tick(now):
                self.bus.publish(message)
            hub.graph.history.watches.mark(HUB, now)
        privacy = hub.config.privacy
        hub.graph.history.expire(now, privacy.thumbnail_days, privacy.stranger_days, privacy.history_days)
