"""Runs the hub's knowledge stages over a data set, and keeps on disk what the reader will need."""

import random
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hub.knowledge.pipeline import FOR_TRAINED_READER, PATHS, VQA_CANDIDATES, Pipeline
from hub.knowledge.ranker import Ranker
from hub.knowledge.reading import reading_of
from hub.knowledge.routing import takes_path
from hub.knowledge.store import KnowledgeBase
from hub.training.examples import Example
from models.knowledge.describer import Describer
from models.knowledge.reader import Reader, Reading
from models.library import Library
from models.vqa import VisualAnswerer


@dataclass(frozen=True)
class Case:
    example: Example
    by_sight: str  # the VQA model's answer
    by_default: str  # the default path's
    answers: list[str]  # those proposed to the reader; none if the hub would not ask it
    file: Path

    def reading(self) -> Reading:
        """Read at each use, because a full data set's come to gigabytes."""
        with np.load(self.file) as stored:
            return Reading(*(stored[part].astype(np.float32) for part in Reading._fields))


def gather(examples: Sequence[Example], folder: Path, library: Library, reader: Reader) -> list[Case]:
    """Does the questions that `folder` lacks. `reader` encodes the passages."""
    base = KnowledgeBase(folder)  # there is none in it, so only the general base is used
    work = [(example, folder / f"{number}.npz") for number, example in enumerate(examples)]
    # Each process of a launch takes them in an order of its own, and so they share the work.
    for example, file in tqdm(random.SystemRandom().sample(work, len(work)), "Gathering knowledge"):
        if not file.exists():
            draft = folder / f"draft-{uuid.uuid4()}.npz"
            _gather_one(example, draft, library, base, reader)
            draft.replace(file)
    return [_case(example, file) for example, file in work]


def _gather_one(example: Example, file: Path, library: Library, base: KnowledgeBase, reader: Reader) -> None:
    image, question, vqa = example.picture(), example.question, library.get(VisualAnswerer)
    encoding = vqa.encode(image)
    by_sight = by_default = vqa.answer(encoding, question, VQA_CANDIDATES)[0]
    answers, arrays = [], {}
    if takes_path(question, by_sight, terms=True):
        seen = library.get(Describer).look(image)
        found = Pipeline(library, base, FOR_TRAINED_READER).run(image, question, encoding, seen)
        reading = reading_of(reader, found, question)
        answers, arrays = found.answers, {part: array.astype(np.float16) for part, array in reading._asdict().items()}
        if takes_path(question, by_sight):
            found = Pipeline(library, base, PATHS["default"]).run(image, question, encoding, seen)
            by_default = Ranker.for_path("default").rank(found.answers, found.signals)[0]
    np.savez(file, allow_pickle=False, texts=np.array([by_sight.text, by_default.text, *answers]), **arrays)


def _case(example: Example, file: Path) -> Case:
    with np.load(file) as stored:
        by_sight, by_default, *answers = stored["texts"].tolist()
    return Case(example, by_sight, by_default, answers, file)
