"""VQA v2 and OK-VQA, which share a layout: a file of questions, one of annotations, and a folder of COCO photos."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import Field, TypeAdapter
from pydantic.dataclasses import dataclass

from hub.errors import HubError
from hub.training.datasets.files import Document, Text, read_text
from hub.training.examples import Example

_FILE_NAME = re.compile(r"(?P<version>v2_)?(OpenEnded_)?mscoco_(?P<part>\w+?)_(annotations|questions)\.json")


# Slotted, because the training set has 4.4 million answers.
@dataclass(slots=True)
class _Answer:
    answer: str


@dataclass(slots=True)
class _Annotation:
    question_id: int
    image_id: int
    question_type: str
    answer_type: str
    answers: Annotated[list[_Answer], Field(min_length=1)]


@dataclass(slots=True)
class _Annotations:
    annotations: list[_Annotation]
    question_types: dict[str, str] | None = None  # OK-VQA's names for its categories


@dataclass(slots=True)
class _Question:
    question_id: int
    question: Text


@dataclass(slots=True)
class _Questions:
    questions: list[_Question]


def read(path: Path) -> list[Example]:
    """`path` is either of the two files."""
    if not (named := _FILE_NAME.fullmatch(path.name)):
        raise HubError(f"{path}: keep the official file names, such as v2_mscoco_val2014_annotations.json.")
    version, part = named["version"] or "", named["part"]
    asked, annotated = (
        Document(file, read_text(file))
        for file in (
            path.with_name(f"{version}OpenEnded_mscoco_{part}_questions.json"),
            path.with_name(f"{version}mscoco_{part}_annotations.json"),
        )
    )
    questions = {one.question_id: one.question for one in asked.parse(TypeAdapter(_Questions)).questions}
    content = annotated.parse(TypeAdapter(_Annotations))
    examples = []
    for index, one in enumerate(content.annotations):
        place = "annotations", index
        if one.question_id not in questions:
            raise annotated.fault(place, f"{asked.path.name} has no question {one.question_id}")
        image = annotated.image(place, f"{part}/COCO_{part}_{one.image_id:012}.jpg")
        kind = (content.question_types or {}).get(one.question_type, one.answer_type)
        examples.append(Example(image, questions[one.question_id], tuple(a.answer for a in one.answers), (kind,)))
    return examples
