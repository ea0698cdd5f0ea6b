"""KVQA: questions about named people, and the closed-world facts about them."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field, TypeAdapter, model_validator

from hub.errors import HubError
from hub.questions.metadata import Subject
from hub.training.datasets.files import Document, Text, numbered_lines, read_text
from hub.training.examples import Example

FILE = "dataset.json"
FACTS_FILE = "KGfacts/KGfacts-CloseWorld.csv"
TRAINING, TEST = 1, 3  # 2 is validation
# KVQA's names for the paper's twelve relations, and the graph's.
RELATIONS = {
    "date of birth": "birthday",
    "place of birth": "birthplace",
    "date of death": "death_date",
    "place of death": "death_place",
    "occupation": "occupation",
    "sex": "gender",
    "religion": "religion",
    "native language": "language",
    "knows language": "language",
    "spouse": "spouse",
    "alma mater": "alma_mater",
    "work started": "career",
    "is member of": "employer",
}
BEYOND_THE_GRAPH = "multi-hop"  # as in the paper: no household's graph holds the facts that these need


class _Entry(BaseModel):
    image: Text = Field(alias="imgPath")
    names: list[Text] = Field(alias="NamedEntities")  # from left to right
    ids: list[Text] = Field(alias="Qids")
    questions: list[Text] = Field(alias="Questions")
    answers: list[Text] = Field(alias="Answers")
    kinds: list[list[str]] = Field(alias="Type of Question")
    splits: list[Literal[1, 2, 3]] = Field(alias="split", min_length=1)  # five draws; the first is used

    @model_validator(mode="after")
    def _lists_line_up(self) -> Self:
        if len(self.names) != len(self.ids):
            raise ValueError("NamedEntities and Qids differ in length")
        if not len(self.questions) == len(self.answers) == len(self.kinds):
            raise ValueError("Questions, Answers and Type of Question differ in length")
        return self


def read(path: Path, for_test: bool) -> list[Example]:
    document = Document(path, read_text(path))
    entries = document.parse(TypeAdapter(dict[str, _Entry]))
    names = {qid: name for entry in entries.values() for qid, name in zip(entry.ids, entry.names, strict=True)}
    facts = _read_facts(path.parent / FACTS_FILE, names)
    examples = []
    for key, entry in entries.items():
        if entry.splits[0] != (TEST if for_test else TRAINING):
            continue
        image = document.image([key, "imgPath"], entry.image)
        people = tuple(Subject((name,), None, facts[qid]) for qid, name in zip(entry.ids, entry.names, strict=True))
        for question, answer, kinds in zip(entry.questions, entry.answers, entry.kinds, strict=True):
            if BEYOND_THE_GRAPH not in (lowered := tuple(kind.lower() for kind in kinds)):
                examples.append(Example(image, question, (answer,), lowered, people))
    return examples


def _read_facts(path: Path, names: Mapping[str, str]) -> Mapping[str, Mapping[str, list[str]]]:
    facts: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    for number, line in numbered_lines(path):
        fields = [field.strip() for field in line.split(",", 2)]  # not CSV: a comma in a value is not quoted
        if len(fields) < 3:
            raise HubError(f"{path}, line {number}: expected an id, a relation and a value, with commas between.")
        qid, relation, value = fields
        if value and (fact := RELATIONS.get(relation.lower())):
            facts[qid].setdefault(fact, []).append(names.get(value, value))
    return facts
