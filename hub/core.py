"""The hub's parts, put together. The daemon, a replay and the commands all work through this."""

from functools import cached_property
from typing import TYPE_CHECKING

from devices.events import (
    AudioChunk,
    CameraPause,
    DeviceFound,
    Frame,
    SpokenQuestion,
    TracksLost,
    TrackSnapshot,
    TrackUpdate,
)
from hub.config import Config
from hub.device_log import DeviceLog, is_reading
from hub.household import Household
from kg_store.graph import Graph
from kg_store.history.changes import Change
from models.library import Library

if TYPE_CHECKING:
    from hub.knowledge.service import Knowledge
    from hub.perception.service import Perception
    from hub.questions.service import Questions
    from hub.voice.service import Voice

Sight = Frame | CameraPause | TrackUpdate | TrackSnapshot | TracksLost


class Hub:
    """Each part is imported and made on first use, so that a command pays only for what it needs."""

    def __init__(self, config: Config, graph: Graph, library: Library) -> None:
        self.config = config
        self.graph = graph
        self.library = library
        self.household = Household(config, graph.history)
        self.device_log = DeviceLog(graph, self.household, config.people)
        if config.models.vqa:
            from models.vqa import VisualAnswerer

            library.use(VisualAnswerer, config.models.vqa)
        if config.models.reader:
            from models.knowledge.reader import Reader

            library.use(Reader, config.models.reader)

    @cached_property
    def perception(self) -> Perception:
        from hub.perception.service import Perception

        return Perception(self.graph, self.library, self.household.cameras, self.config.faces)

    @cached_property
    def knowledge(self) -> Knowledge:
        from hub.knowledge.service import Knowledge

        return Knowledge(self.library, self.config.data_dir, self.config.knowledge)

    @cached_property
    def questions(self) -> Questions:
        from hub.questions.service import Questions

        return Questions(self.graph, self.library, self.perception, self.household, self.knowledge)

    @cached_property
    def voice(self) -> Voice:
        from hub.voice.service import Voice

        return Voice(self.library, self.config.voice)

    def take_over(self) -> None:
        """For the one process that is in charge of the history: settles what a crash left open."""
        self.graph.history.end_intervals()
        self._describe_home()

    def set_found_devices(self, found: list[DeviceFound]) -> None:
        self.household.set_found(found)
        self._describe_home()

    def _describe_home(self) -> None:
        home = self.household
        self.graph.describe_home(
            rooms=home.rooms,
            devices={device.name: device.room for device in home.devices},
            cameras={camera.name: camera.room for camera in home.cameras},
            owner=home.owner,
            residents=[person.name for person in self.config.people],
        )

    def see(self, event: Sight) -> None:
        match event:
            case Frame():
                self.perception.observe(event)
            case CameraPause():
                self.perception.pause(event.camera, event.paused, event.at)
            case _:
                self.perception.frigate(event)

    def look_after(self, change: Change) -> None:
        """Makes sure of who is in the room where a device has just changed."""
        if change.room and change.timing == "seen" and not is_reading(change):
            self.perception.on_device_change(change.room, change.at)

    def listen(self, chunk: AudioChunk) -> SpokenQuestion | None:
        """The question after a wake word, once it has ended."""
        audio = self.voice.feed(chunk.site, chunk.audio, chunk.at)
        return SpokenQuestion(audio=audio, room=chunk.room, at=chunk.at, reply=chunk.reply) if audio else None
