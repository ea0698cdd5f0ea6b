"""What every reader makes of a file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from kg_store.errors import StoreError
from kg_store.kinship import Meaning
from kg_store.quads import Triple
from kg_store.values import clean

Fractions = tuple[float, float, float, float]
MAX_FACTS = 200


@dataclass(eq=False)
class Card:
    """One person or pet as a file describes them."""

    name: str
    is_pet: bool = False
    facts: list[tuple[str, str]] = field(default_factory=list)
    relations: list[tuple[Meaning, str | Card]] = field(default_factory=list)
    """The other party is a name, a UID or another card."""
    placeholder: str | None = None
    """Stands for this person in the file's other triples."""
    pictures: list[tuple[bytes, Fractions]] = field(default_factory=list)

    def add(self, fact: str, value: str) -> None:
        if len(self.facts) >= MAX_FACTS:
            raise StoreError(f"a person may have {MAX_FACTS} facts in one file")
        if (value := clean(fact, value)) and (fact, value) not in self.facts:
            self.facts.append((fact, value))

    def values(self, fact: str) -> list[str]:
        return [value for name, value in self.facts if name == fact]


@dataclass
class Contents:
    cards: list[Card] = field(default_factory=list)
    triples: list[Triple] = field(default_factory=list)
    events: int = 0
    photos: int = 0
    problems: list[str] = field(default_factory=list)

    @contextmanager
    def entry(self, label: str) -> Iterator[None]:
        """A fault in one entry is reported, and the rest of the file is kept."""
        try:
            yield
        except StoreError as error:
            self.problems.append(f"{label}: {error}")


class NamedFace(NamedTuple):
    """A part of a picture that a file says shows this person."""

    key: str
    person: str
    image: bytes
    box: Fractions


def utf8(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise StoreError(f"line {line} is not UTF-8 text; save the file as UTF-8") from error
