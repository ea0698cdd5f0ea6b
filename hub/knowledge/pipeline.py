"""The stages between a picture and the ranker: regions, tags, caption, entries, candidates and the reader."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace

from hub.knowledge import signals
from hub.knowledge.findings import Findings, shortlist
from hub.knowledge.regions import Proposal, find_regions, vectors
from hub.knowledge.store import KnowledgeBase
from hub.perception.scene import Image
from models.knowledge.describer import Context, Describer
from models.knowledge.matcher import Matcher
from models.knowledge.reader import Reader
from models.library import Library
from models.objects import ObjectDetector
from models.recipe import Model
from models.vqa import ImageEncoding, VisualAnswerer

VQA_CANDIDATES = 12
DESCRIBER_CANDIDATES = 3
RETRIEVED_CANDIDATES = 2  # of the tags, and of the entries


@dataclass(frozen=True)
class Stages:
    proposal: Proposal = "whole"
    regions: int = 0
    tags: int = 0
    entries: int = 0
    caption: bool = False
    explanations: int = 0
    reader: bool = False
    region_features: bool = False
    boxes: bool = False

    @property
    def needs_regions(self) -> bool:
        return bool(self.tags or self.entries or self.region_features)

    @property
    def models(self) -> list[type[Model]]:
        needed: dict[type[Model], bool] = {Describer: True, Matcher: self.needs_regions, Reader: self.reader}
        return [model for model in needed if needed[model]]


PATHS = {
    "default": Stages(),
    "full": Stages(
        "objects",
        regions=4,
        tags=8,
        entries=6,
        caption=True,
        explanations=3,
        reader=True,
        region_features=True,
        boxes=True,
    ),
}
# A trained reader takes the place of the stages that only score answers.
FOR_TRAINED_READER = replace(PATHS["full"], reader=False, region_features=False, boxes=False)


@dataclass(frozen=True)
class Pipeline:
    library: Library
    base: KnowledgeBase
    stages: Stages

    def run(self, image: Image, question: str, encoding: ImageEncoding, seen: Context) -> Findings:
        """`encoding` and `seen` are the VQA model's and the describer's views of the image."""
        found = self._retrieve(image)
        self._propose(found, question, encoding, seen)
        describer, stages = self.library.get(Describer), self.stages
        if stages.caption:
            found.caption = describer.caption(seen)
        for answer in found.answers[: stages.explanations]:
            found.explanations[answer] = describer.explain(seen, question, answer)
        if stages.reader:
            found.signals["reader"] = self._read(found, question)
        if stages.region_features:
            with closing(self.library.get(Matcher)) as matcher:
                phrases = [matcher.embed_text(f"a photo of {answer}") for answer in found.answers]
            found.signals["regions"] = signals.best_likeness(phrases, found.regions)
            if stages.boxes:
                found.signals["boxes"] = signals.likeness_in_focus(phrases, found.regions, question)
        if found.tags or found.entries:
            found.signals["retrieved"] = signals.retrieved(found.answers, [*found.tags, *found.entries])
        return found

    def _retrieve(self, image: Image) -> Findings:
        stages = self.stages
        if not stages.needs_regions:
            return Findings()
        self.library.get(Describer).close()  # makes room for the other models
        regions = find_regions(self.library, image, stages.proposal, stages.regions)
        queries = vectors(regions)
        return Findings(regions, self.base.tags(queries, stages.tags), self.base.entries(queries, stages.entries))

    def _propose(self, found: Findings, question: str, encoding: ImageEncoding, seen: Context) -> None:
        """Both vision models propose answers, retrieval adds names, and both models score them all."""
        vqa = self.library.get(VisualAnswerer)
        by_vqa = {guess.text: guess.score for guess in vqa.answer(encoding, question, VQA_CANDIDATES)}
        retrieved = [*found.tags[:RETRIEVED_CANDIDATES], *found.entries[:RETRIEVED_CANDIDATES]]
        given = list(dict.fromkeys([*by_vqa, *(match.entry.name.lower() for match in retrieved)]))
        by_describer = self.library.get(Describer).answer(seen, question, given, DESCRIBER_CANDIDATES)
        if others := [answer for answer in by_describer if answer not in by_vqa]:
            by_vqa.update(zip(others, vqa.score(encoding, question, others), strict=True))
        found.answers, found.signals = shortlist({"vqa": by_vqa, "describer": by_describer})
        found.signals |= signals.wording(question, found.answers)

    def _read(self, found: Findings, question: str) -> list[float]:
        # The stock reader was not trained on passages in isolation, so each one carries the question.
        passages = [f"question: {question} context: {passage}" for passage in (found.context, *found.knowledge)]
        with room_for_reader(self.library) as reader:
            encoded = reader.encode(passages)
            return [signals.log(probability) for probability in reader.score(encoded, found.answers)]


@contextmanager
def room_for_reader(library: Library) -> Iterator[Reader]:
    """The hub's memory peaks while the reader runs, so it is loaded for no longer than that."""
    library.unload(Matcher, ObjectDetector)
    try:
        with closing(library.get(Reader)) as reader:
            yield reader
    finally:
        library.unload(Reader)
