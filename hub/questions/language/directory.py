"""An index of what the graph holds, by the words that a question would use for it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from rapidfuzz import process
from rapidfuzz.distance import OSA

from hub.questions.language.lexicon import word_set
from hub.questions.language.tokens import Phrases, singular, words_of
from kg_store.graph import Graph
from kg_store.people import Person

# The graph's fields behind each fact that a question can name, the most fitting first.
FIELDS_OF = {
    "employer": ("employer", "work"),
    "school": ("school", "alma_mater"),
    "address": ("home", "address", "city"),
    "age": ("birthday",),
    "breed": ("breed", "species"),
}
SEARCHABLE = ("occupation", "language", "birthplace", "employer", "school", "address", "religion", "nationality")
# With so few contacts, any of them may be spoken of by a first name that is also an ordinary word.
SMALL_ADDRESS_BOOK = 100

# Spellings of one sound. Zara is not Sara, and Charlie is not Carly.
_SOUNDS = {"f": "ph", "t": "th", "k": r"ck|ch(?=[lr])|\Bch|c(?![eihy])|q", "ks": "x", "s": r"\Bz", "i": "ee|ie|ey|y",
           "u": "oo|ou"}  # fmt: skip
_SPELLING = re.compile("|".join(f"(?P<{sound}>{spellings})" for sound, spellings in _SOUNDS.items()))


def fields_of(attribute: str) -> tuple[str, ...]:
    return FIELDS_OF.get(attribute, (attribute,))


def sound_of(name: str) -> str:
    """The same for spellings that are spoken alike, such as Sara and Sarah, or Marc and Mark."""
    return re.sub(r"(.)\1", r"\1", _SPELLING.sub(lambda letters: str(letters.lastgroup), name)).removesuffix("h")


def content_words(text: str) -> tuple[str, ...]:
    return tuple(singular(word) for word in words_of(text) if word not in word_set("function") and word != "'s")


def nearest(word: str, choices: Collection[str]) -> str | None:
    """The word itself, or one that it is a slip for."""
    if word in choices:
        return word
    found = process.extractOne(word, choices, scorer=OSA.distance, score_cutoff=1 + (len(word) > 5))
    return found[0] if found and len(word) > 4 and found[0][:2] == word[:2] else None


class Directory:
    def __init__(self, graph: Graph) -> None:
        owner, faces = graph.people.get(graph.people.owner() or ""), graph.faces.counts()
        everyone = [*graph.people.all(), *graph.people.pets()]
        self.with_faces = frozenset(person for person, (confirmed, _) in faces.items() if confirmed)
        """Those whom the cameras can recognise."""
        self.with_any_faces = bool(faces)
        related = [owner.id, *(relative.id for relative in graph.relations.of(owner.id))] if owner else []
        self.close = self.with_faces.union(related)
        """The owner, their relations and whoever the cameras know."""
        self.close_names = [person.name for person in graph.people.several(self.close)]
        self.familiar = {person.id for person in everyone} if len(everyone) <= SMALL_ADDRESS_BOOK else self.close
        self.full_names: Phrases[list[str]] = Phrases()
        self.first_names: dict[str, list[str]] = {}
        self.family_names: dict[str, list[str]] = {}
        self.long_values: Phrases[tuple[str, ...]] = Phrases()
        self._holders: dict[str, dict[str, set[str]]] = {attribute: defaultdict(set) for attribute in SEARCHABLE}
        attribute_of = {field: attribute for attribute in SEARCHABLE for field in fields_of(attribute)}
        holders: dict[tuple[str, str], list[str]] = defaultdict(list)
        for person in everyone:
            self._add_names(person)
            for fact in person.facts:
                if fact.field in attribute_of:
                    holders[attribute_of[fact.field], fact.value].append(person.id)
        for (attribute, value), people in holders.items():
            self._add_value(attribute, value, people)
        self.familiar_names = {
            name: known
            for name, ids in self.first_names.items()
            if (known := [one for one in ids if one in self.familiar])
        }
        self.sounds: dict[str, list[str]] = {}
        for name in self.familiar_names:
            self.sounds.setdefault(sound_of(name), []).append(name)
        self.long_titles: Phrases[tuple[str, ...]] = Phrases()
        self.title_words: set[str] = set()
        for title in graph.calendar.titles():
            words = words_of(title)
            words = words[words.index("'s") + 1 :] if "'s" in words else words
            self.title_words.update(content_words(title))
            if len(content_words(" ".join(words))) > 1 and not self.first_names.keys() & set(words):
                self.long_titles.setdefault(words, content_words(" ".join(words)))

    def _add_names(self, person: Person) -> None:
        given, family = words_of(person.given_name), words_of(person.family_name or "")
        full = words_of(person.name)
        spellings = {full, given, given[:1], *map(words_of, person.nicknames)}
        spellings |= {(*first, *family) for first in spellings if first != full}
        for words in spellings - {family} | {full}:
            if len(words) == 1:
                self.first_names.setdefault(words[0], []).append(person.id)
            else:
                self.full_names.setdefault(words, []).append(person.id)
        if family:
            self.family_names.setdefault(family[-1], []).append(person.id)

    def _add_value(self, attribute: str, value: str, people: list[str]) -> None:
        content = content_words(value)
        for word in content:
            self._holders[attribute][word].update(people)
        if len(content) > 1 and attribute not in ("address", "occupation"):
            self.long_values.setdefault(words_of(value), content)

    def attributes_with(self, word: str) -> list[str]:
        return [attribute for attribute, words in self._holders.items() if singular(word) in words]

    def holders(self, attribute: str | None, words: Sequence[str]) -> set[str]:
        """The people with all of these words in a fact, allowing for a slip where the spelling is nobody's."""
        if attribute not in self._holders:
            return set().union(*(self.holders(one, words) for one in SEARCHABLE))
        index = self._holders[attribute]
        real = word_set("jobs") | word_set("languages")
        spelt = [word if word in real or self.attributes_with(word) else nearest(word, index.keys()) for word in words]
        return set.intersection(*(index.get(word or "", set()) for word in spelt)) if words else set()
