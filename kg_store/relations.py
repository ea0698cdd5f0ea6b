"""How people are related, stated or inferred."""

from collections.abc import Iterable
from typing import NamedTuple

from kg_store.errors import StoreError
from kg_store.inference import Inference, Link
from kg_store.kinship import FAMILY, KINDS, PREDICATES, Meaning, meaning_of, word_for
from kg_store.people import People, Person, person_iri
from kg_store.quads import LINK, Quads, Triple
from kg_store.values import fact_triple
from kg_store.vocabulary import EDITED, IMPLIED_GENDER


class Relative(NamedTuple):
    id: str
    name: str
    kind: str
    word: str
    """The kind as it is said of this relative: "sister" for a female sibling."""
    certain: bool
    source: str


def require_meaning(word: str) -> Meaning:
    if meaning := meaning_of(word):
        return meaning
    raise StoreError(f"{word!r} is not a relation that Kinsight knows. It knows: {', '.join(KINDS)}.")


def relation_triples(person: str, meaning: Meaning, other: str) -> list[Triple]:
    triples = [Triple(person_iri(person), PREDICATES[meaning.kind], person_iri(other), LINK)]
    if meaning.gender:
        triples.append(Triple(person_iri(other), IMPLIED_GENDER, meaning.gender))
    if meaning.species:
        triples.append(fact_triple(person_iri(other), "species", meaning.species))
    return triples


def _relative(other: Person, kind: str, link: Link) -> Relative:
    word = (kind == "pet" and other.value("species")) or word_for(kind, other.gender)
    return Relative(other.id, other.name, kind, word, link.certain, link.source)


class Relations:
    def __init__(self, quads: Quads, people: People) -> None:
        self._quads = quads
        self._people = people

    def relatives(self, person: str, word: str) -> list[Relative]:
        """The person's "sisters", "boss", "dog" and so on, by name. Empty for a word that names no relation."""
        meaning = meaning_of(word)
        return self._quads.cached((person, meaning), lambda: self._relatives(person, meaning)) if meaning else []

    def _relatives(self, person: str, meaning: Meaning) -> list[Relative]:
        kinds = {"relative": (*FAMILY, "relative"), "partner": ("spouse", "partner")}.get(meaning.kind, (meaning.kind,))
        found = self._of_kinds(person, kinds)
        if not meaning.gender and not meaning.species:
            return list({other.id: relative for other, relative in reversed(found)}.values())[::-1]
        wanted = meaning.gender or meaning.species
        traits = [other.gender if meaning.gender else other.value("species") for other, _ in found]
        if traits == [None]:  # the only sibling, of unknown gender, is probably the "sister" that was asked for
            return [found[0][1]._replace(certain=False)]
        return [relative for (_, relative), trait in zip(found, traits, strict=True) if trait == wanted]

    def _of_kinds(self, person: str, kinds: Iterable[str]) -> list[tuple[Person, Relative]]:
        inference = Inference(self._quads, self._people)
        return [
            (other, _relative(other, kind, links[other.id]))
            for kind in kinds
            if (links := inference.links(person, kind))
            for other in self._people.several(links)
        ]

    def of(self, person: str, kinds: Iterable[str] = KINDS) -> list[Relative]:
        """All of a person's relations, closest first."""
        return [relative for _, relative in self._of_kinds(person, kinds)]

    def between(self, person: str, other: str) -> list[Relative]:
        """What `other` is to `person`, closest first."""
        inference = Inference(self._quads, self._people)
        known = self._people.get(other)
        links = ((kind, inference.links(person, kind).get(other)) for kind in KINDS)
        return [_relative(known, kind, link) for kind, link in links if known and link]

    def add(self, person: str, word: str, other: str) -> None:
        """States that `other` is the person's "sister", "boss" and so on."""
        meaning = require_meaning(word)
        with self._quads.changing():
            first, second = self._people.require(person), self._people.require(other)
            if first.id == second.id:
                raise StoreError(f"{first.name} cannot be their own {word}.")
            self._people.keep(first)
            self._people.keep(second)
            self._quads.add(EDITED, relation_triples(first.id, meaning, second.id))

    def remove(self, person: str, word: str, other: str) -> None:
        """Removes a relation, stated either way round or inferred. Importing again does not bring it back."""
        kind = require_meaning(word).kind
        with self._quads.changing():
            self._quads.retract(person_iri(person), PREDICATES[kind], person_iri(other))
            self._quads.retract(person_iri(other), PREDICATES[KINDS[kind].inverse], person_iri(person))
