"""A user's own questions, one JSON object to a line."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, TypeAdapter

from hub.perception.scene import Box
from hub.questions.metadata import FACTS, Subject
from hub.training.datasets.files import Document, Text, numbered_lines
from hub.training.examples import Example

MOST_PEOPLE = 20


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _known_facts(facts: dict[str, list[str]]) -> dict[str, list[str]]:
    facts = {"_".join(name.lower().split()): values for name, values in facts.items()}
    if unknown := [name for name in facts if name not in FACTS]:
        raise ValueError(f'the hub keeps no "{unknown[0]}"; use {", ".join(FACTS)}')
    return facts


def _upright(box: Box) -> Box:
    if not (box[0] < box[2] and box[1] < box[3]):
        raise ValueError("give the left, top, right and bottom edges in pixels")
    return box


Texts = Annotated[list[Text], BeforeValidator(_listed)]


class _Person(BaseModel):
    name: Text | None = None
    box: Annotated[Box, AfterValidator(_upright)] | None = None
    facts: Annotated[dict[str, Texts], AfterValidator(_known_facts)] = {}


class _Row(BaseModel):
    image: Text
    question: Text
    answers: Texts = Field(min_length=1, validation_alias=AliasChoices("answers", "answer"))
    kind: Texts = []
    people: list[_Person] = Field(default=[], max_length=MOST_PEOPLE)


def read(path: Path) -> list[Example]:
    shape, examples = TypeAdapter(_Row), []
    for number, line in numbered_lines(path):
        document = Document(path, line, number)
        row = document.parse(shape)
        people = [Subject((one.name,) if one.name else (), one.box, one.facts) for one in row.people]
        if all(one.box for one in people):  # the hub's order
            people.sort(key=lambda one: sum((one.box or ())[::2]))
        image = document.image(["image"], row.image)
        examples.append(Example(image, row.question, tuple(row.answers), tuple(row.kind), tuple(people)))
    return examples
