"""Opens a model folder of either kind, for evaluation."""

from pathlib import Path

from hub.perception.scene import Box, Image
from hub.training.evaluation import TOP, Answerer
from hub.training.examples import Example
from hub.training.people import find_faces, lack_boxes, metadata_for
from hub.training.revive.answering import reader_answerer
from models.card import Card
from models.knowledge.reader import Reader
from models.library import Library
from models.vqa import VisualAnswerer


def open_model(library: Library, folder: Path | None) -> tuple[Path, Answerer]:
    """Without a folder, the stock VQA model."""
    if folder and folder.resolve() != library.folder_of(VisualAnswerer.recipe).resolve():
        if Card.read(folder).model == Reader.recipe.name:
            answer = reader_answerer(folder, library)
            return folder, lambda image, example: [one.text for one in answer(image, example.question)]
        library.use(VisualAnswerer, folder)
    return library.folder_of(VisualAnswerer.recipe), _vqa_answerer(library)


def _vqa_answerer(library: Library) -> Answerer:
    model = library.get(VisualAnswerer)
    faces: dict[Path, list[Box]] = {}

    def answer(image: Image, example: Example) -> list[str]:
        people = example.people if model.facts is not None else ()
        if lack_boxes(people) and example.image not in faces:
            faces[example.image] = find_faces(library, image)
        metadata = metadata_for(people, faces.get(example.image, ()), model.facts or (), image.shape[1], image.shape[0])
        question = metadata.hide_names(example.question)
        found = model.answer(model.encode(image), question, max(TOP), metadata=metadata.parts)
        return [metadata.restore_names(one.text) for one in found]

    return answer
