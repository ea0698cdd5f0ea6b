"""Plays messages through the hub one after another, in their own time and without a broker."""

from collections.abc import Iterator

from devices.answer import Answer
from devices.events import (
    AudioChunk,
    DeviceCommand,
    DeviceReport,
    Event,
    Malformed,
    Message,
    Question,
    SpokenQuestion,
)
from devices.router import Router
from hub.core import Hub, Sight
from hub.faults import log_ignored, survive
from hub.inquiry import Inquiry
from kg_store.history.watches import HUB


class Replay:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._router = Router(hub.config)
        hub.take_over()

    def play(self, message: Message) -> list[Answer]:
        self._advance(message.at)
        answers: list[Answer] = []
        for event in self._router.decode(message):
            with survive():
                answers += self._handle(event)
        return answers

    def _advance(self, now: float) -> None:
        """A quiet stretch in a recording is not an outage, so the hub counts as listening throughout."""
        self._hub.graph.history.watches.mark(HUB, now, unbroken=True)
        with survive():
            self._hub.perception.tick(now)

    def _adopt_found_devices(self) -> None:
        """Only when they are needed, since a recording may begin with hundreds of announcements."""
        if (found := self._router.newly_found()) is not None:
            self._hub.set_found_devices(found)

    def _handle(self, event: Event) -> Iterator[Answer]:
        hub = self._hub
        match event:
            case DeviceCommand() | DeviceReport():
                if hub.graph.history.last_state(event.device):  # a first state is only a baseline, in any room
                    self._adopt_found_devices()
                for change in hub.device_log.record([event]):
                    hub.look_after(change)
            case AudioChunk():
                if spoken := hub.listen(event):
                    yield from self._handle(spoken)
            case Malformed(is_question=False):
                log_ignored(event.topic, event.problem)
            case Question() | SpokenQuestion() | Malformed():
                self._adopt_found_devices()
                if (inquiry := Inquiry(hub, event)).for_us:
                    yield inquiry.answer()
            case _ if isinstance(event, Sight):
                hub.see(event)
