"""A user's own questions, one JSON object to a line."""

from pathlib import Path
from typing import Annotated, cast

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, FiniteFloat, TypeAdapter

from hub.perception.scene import Box
from hub.questions.metadata import FACTS, Subject
from hub.training.datasets.files import Document, Text, numbered_lines
from hub.training.examples import Example

MOST_PEOPLE = 20
Edges = tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
SMALLEST_BOX = 2  # pixels, so that shares of the picture are refused


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _known_facts(facts: dict[str, list[str]]) -> dict[str, list[str]]:
    facts = {"_".join(name.lower().split()): values for name, values in facts.items()}
    if unknown := [name for name in facts if name not in FACTS]:
        raise ValueError(f'the hub keeps no "{unknown[0]}"; use {", ".join(FACTS)}')
    return facts


def _upright(edges: Edges) -> Edges:
    left, top, right, bottom = edges
    if right - left < SMALLEST_BOX or bottom - top < SMALLEST_BOX:
        raise ValueError("give the left, top, right and bottom edges in pixels")
    return edges


def _lower_keys(value: object) -> object:
    return {key.lower(): one for key, one in value.items()} if isinstance(value, dict) else value


Texts = Annotated[list[Text], BeforeValidator(_listed)]


class _Person(BaseModel, extra="forbid"):
    name: Text | None = None
    box: Annotated[Edges, AfterValidator(_upright)] | None = None
    facts: Annotated[dict[str, Texts], AfterValidator(_known_facts)] = {}

    def subject(self) -> Subject:
        box = cast(Box, tuple(map(round, self.box))) if self.box else None
        return Subject((self.name,) if self.name else (), box, self.facts)


class _Row(BaseModel):
    image: Text
    question: Text
    answers: Texts = Field(min_length=1, validation_alias=AliasChoices("answers", "answer"))
    kind: Texts = []
    people: list[Annotated[_Person, BeforeValidator(_lower_keys)]] = Field(default=[], max_length=MOST_PEOPLE)


def read(path: Path) -> list[Example]:
    shape, examples = TypeAdapter[_Row](Annotated[_Row, BeforeValidator(_lower_keys)]), []
    for number, line in numbered_lines(path):
        document = Document(path, line, number)
        row = document.parse(shape)
        people = [one.subject() for one in row.people]
        if all(one.box for one in people):  # the hub's order
            people.sort(key=lambda one: sum((one.box or ())[::2]))
        image = document.image(["image"], row.image)
        examples.append(Example(image, row.question, tuple(row.answers), tuple(row.kind), tuple(people)))
    return examples
