"""An exported reader, answering as it does in the hub. Needs no PyTorch."""

from collections.abc import Callable
from pathlib import Path

from hub.knowledge.service import Knowledge
from hub.knowledge.settings import KnowledgeSettings
from hub.perception.scene import Image
from hub.training.evaluation import TOP
from models.knowledge.reader import Reader
from models.library import Library
from models.vqa import Candidate, VisualAnswerer


def reader_answerer(folder: Path, library: Library) -> Callable[[Image, str], list[Candidate]]:
    """The VQA model answers the questions that the hub would not put to the reader."""
    library.use(Reader, folder)
    library.built(Reader.recipe)
    # The folder holds no household's knowledge, so only the general base is used, as in training.
    knowledge, vqa = Knowledge(library, folder, KnowledgeSettings()), library.get(VisualAnswerer)
    knowledge.prepare()

    def answer(image: Image, question: str) -> list[Candidate]:
        encoding = vqa.encode(image)
        known = knowledge.answer(image, question, encoding)
        # One without evidence is the VQA model's own, and too short a list.
        return known.candidates if known and known.evidence else vqa.answer(encoding, question, max(TOP))

    return answer
