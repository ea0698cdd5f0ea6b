"""The one entrance to the knowledge path."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakKeyDictionary

from devices.answer import Evidence
from hub.errors import HubError
from hub.knowledge import places
from hub.knowledge.answer import (
    KnowledgeAnswer,
    detection_evidence,
    explanation_evidence,
    findings_evidence,
    sighting_evidence,
    votes_evidence,
)
from hub.knowledge.own import OwnThings
from hub.knowledge.pipeline import FOR_TRAINED_READER, PATHS, Pipeline, Stages, room_for_reader
from hub.knowledge.ranker import Ranker, vote
from hub.knowledge.reading import decide, reading_of
from hub.knowledge.regions import objects
from hub.knowledge.routing import is_settled, needs_knowledge
from hub.knowledge.server import ask_server
from hub.knowledge.settings import KnowledgeSettings
from hub.knowledge.store import KnowledgeBase
from hub.knowledge.things import find
from hub.perception.scene import Image
from models.errors import ModelError
from models.knowledge.describer import Context, Describer
from models.knowledge.matcher import Matcher
from models.knowledge.reader import Reader
from models.library import Library, release_freed_memory
from models.objects import ObjectDetector
from models.vqa import Candidate, ImageEncoding, VisualAnswerer

log = logging.getLogger(__name__)

ALTERNATIVES = 3
UNLIKELY = 0.05


class Knowledge:
    def __init__(self, library: Library, data_dir: Path, settings: KnowledgeSettings) -> None:
        self._library, self._settings = library, settings
        self._base = KnowledgeBase(data_dir)
        self._seen: WeakKeyDictionary[ImageEncoding, Context] = WeakKeyDictionary()

    def prepare(self) -> None:
        """Builds the models that the settings need, and loads none."""
        if self._settings.path != "off":
            with _or_plain_vqa():
                self._library.ensure(*self._stages().models, *([Matcher] if self._base.things() else []))
                if self._library.is_trained(Reader):
                    self._library.built(Reader.recipe)  # reports damage now, and not at the first question

    def things(self) -> list[str]:
        """The names of the taught things and pets."""
        with _or_plain_vqa():
            return [thing.name for thing in self._base.things()]
        return []

    def spot(self, image: Image, name: str) -> Evidence | None:
        """Where in the picture the taught thing of that name is, if it is recognised."""
        if self._settings.path != "off":
            with _or_plain_vqa():
                seen = find(self._library, self._base, image, objects(self._library, image), name)
                return sighting_evidence(seen) if seen else None
        return None

    def answer(
        self, image: Image, question: str, encoding: ImageEncoding, names: Iterable[str] = ()
    ) -> KnowledgeAnswer | None:
        """None if plain VQA should answer. `names` are those to keep from a configured server."""
        if self._settings.path == "off":
            return None
        own = OwnThings(self._library, self._base, partial(self._ask, names=names))
        with _or_plain_vqa():
            return own.answer(image, question, encoding) or self._general(image, question, encoding, names)
        return None

    def _stages(self) -> Stages:
        if self._library.is_trained(Reader):
            return FOR_TRAINED_READER
        stages, full = PATHS[self._settings.path], PATHS["full"]
        if self._settings.server:  # it cannot see, so it needs the picture in words
            stages = replace(stages, caption=True, tags=full.tags)
        return replace(stages, entries=full.entries) if self._base.has_imports() else stages

    def _ask(self, image: Image, question: str, names: Iterable[str]) -> KnowledgeAnswer:
        encoding = self._library.get(VisualAnswerer).encode(image)
        return self._general(image, question, encoding, names) or self._by_sight(encoding, question)

    def _by_sight(self, encoding: ImageEncoding, question: str) -> KnowledgeAnswer:
        return KnowledgeAnswer(self._library.get(VisualAnswerer).answer(encoding, question, ALTERNATIVES, UNLIKELY))

    def _general(
        self, image: Image, question: str, encoding: ImageEncoding, names: Iterable[str]
    ) -> KnowledgeAnswer | None:
        if name := places.sought(question):
            return self._locate(image, name)
        if not needs_knowledge(question, terms=bool(self._stages().entries)):
            return None
        by_sight = self._by_sight(encoding, question)
        if is_settled(question, by_sight.candidates[0]):
            return by_sight
        return self._reason(image, question, encoding, names)

    def _locate(self, image: Image, name: str) -> KnowledgeAnswer | None:
        if not any(places.is_name_of(label, name) for label in self._library.get(ObjectDetector).labels):
            return None
        if not (located := places.locate(name, objects(self._library, image))):
            return None
        place = Candidate(places.place_on(located[1]), min(item.score for item in located))
        return KnowledgeAnswer([place], [detection_evidence(item) for item in located])

    def _reason(self, image: Image, question: str, encoding: ImageEncoding, names: Iterable[str]) -> KnowledgeAnswer:
        if encoding not in self._seen:
            self._seen[encoding] = self._library.get(Describer).look(image)
        found = Pipeline(self._library, self._base, self._stages()).run(image, question, encoding, self._seen[encoding])
        release_freed_memory()
        evidence, names = findings_evidence(found), [*names, *self.things()]
        if self._library.is_trained(Reader):
            with room_for_reader(self._library) as reader:
                candidates, votes = decide(reader, reading_of(reader, found, question), found.answers, names)
            evidence += votes_evidence(votes)
        else:
            candidates = Ranker.for_path(self._settings.path).rank(found.answers, found.signals)
        if server := self._settings.server:
            try:
                proposed = ask_server(server, found.context, question, names)
            except HubError as error:
                log.warning("Answering without [knowledge.server], because %s. Check its url and model.", error)
            else:
                candidates = vote(candidates, list(proposed))
                evidence += explanation_evidence(proposed, server.model)
        return KnowledgeAnswer(candidates, evidence)


@contextmanager
def _or_plain_vqa() -> Iterator[None]:
    try:
        yield
    except (ModelError, HubError) as error:
        log.warning("Visual questions are answered without knowledge. %s", error)
