"""What a model that was trained with metadata is told about the people in a picture, in training and in the hub."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hub.perception.scene import Box
from kg_store.vocabulary import DATE_FIELDS, FIELDS

_NAMES = ("name", "given_name", "family_name", "nickname")
# In the order in which they are told; `relation` is to the owner.
FACTS = ("relation", "spouse", *(name for name in FIELDS if name not in _NAMES))
MOST_VALUES = 3
BOX_STEPS = 99

_PLACEHOLDER = re.compile(r"\bperson(\d+)\b")


@dataclass(frozen=True)
class Subject:
    names: tuple[str, ...] = ()  # the full name, then whatever else the question calls them
    box: Box | None = None
    facts: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Metadata:
    """The subjects, from left to right, are person1, person2 and so on. Spouses who are not among them follow."""

    def __init__(self, subjects: Sequence[Subject], facts: Collection[str], width: int, height: int) -> None:
        self._subjects, self._facts, self._size = subjects, facts, (width, height)
        self._full_names = [subject.names[0] if subject.names else "" for subject in subjects]
        self._numbers = {_plain(name): n for n, subject in enumerate(subjects, 1) for name in subject.names}
        for spouse in (name for subject in subjects for name in subject.facts.get("spouse", ())):
            if _plain(spouse) not in self._numbers:
                self._full_names.append(spouse)
                self._numbers[_plain(spouse)] = len(self._full_names)

    @property
    def parts(self) -> list[str]:
        """One for each subject, such as "person1 at 10 22 35 60, birthday 1984, occupation nurse;"."""
        return [", ".join(self._about(n, subject)) + ";" for n, subject in enumerate(self._subjects, 1)]

    def hide_names(self, text: str) -> str:
        """Also folds case and accents, as the model's tokeniser does."""
        names = "|".join(map(re.escape, sorted(filter(None, self._numbers), key=len, reverse=True)))
        if not names:
            return text
        return re.sub(rf"(?<!\w)({names})(?!\w)", lambda name: f"person{self._numbers[name[0]]}", _plain(text))

    def restore_names(self, answer: str) -> str:
        names = {str(n): name for n, name in enumerate(self._full_names, 1) if name}
        return _PLACEHOLDER.sub(lambda found: names.get(found[1], found[0]), answer)

    def _about(self, number: int, subject: Subject) -> Iterator[str]:
        edges = zip(subject.box or (), self._size * 2, strict=False)
        place = " ".join(str(min(max(round(BOX_STEPS * edge / side), 0), BOX_STEPS)) for edge, side in edges)
        yield f"person{number} at {place}" if place else f"person{number}"
        for fact in FACTS:
            values = list(subject.facts.get(fact, ())) if fact in self._facts else []
            if fact in DATE_FIELDS:  # days are the graph's to answer, and would triple the tokens
                values = [year[0] for value in values if (year := re.search(r"\d{4}", value))]
            if values:
                yield f"{fact.replace('_', ' ')} {self.hide_names(' and '.join(values[:MOST_VALUES]))}"


def _plain(text: str) -> str:
    """Punctuation stays, so that a name is still a word of its own in "Ada's hat"."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", " ".join(text.lower().split())))


def places_in(answer: str) -> list[int]:
    """The places among the subjects, from 0, of the placeholders in an answer. The model may invent one."""
    return list(dict.fromkeys(int(number) - 1 for number in _PLACEHOLDER.findall(answer)))
