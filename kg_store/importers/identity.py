"""Deciding who is who: the same full name is the same person, unless their facts conflict."""

from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache

from kg_store.errors import StoreError
from kg_store.importers.entries import MAX_FACTS, Card
from kg_store.kinship import FAMILY, Meaning
from kg_store.people import People, Person, name_digest
from kg_store.text import digest, fold
from kg_store.values import PartialDate, clean_name
from kg_store.vocabulary import ENROLLED

Facts = Iterable[tuple[str, str]]

_TELLING = {"identifier": 8, "birthday": 4, "email": 2, "phone": 1}
_DISTINGUISHING = ("birthday", "death_date", "birthplace", "gender")
MAX_NAMESAKES = 20
_LONG_UID = 16  # a shorter one may be a row number, which the next export gives to someone else


class Forgotten(StoreError):
    def __init__(self) -> None:
        super().__init__("this person was forgotten; to bring them back, enrol or add them first")


def conflict(ours: Facts, theirs: Facts) -> bool:
    def differ(field: str, one: str, other: str) -> bool:
        if field in ("birthday", "death_date"):
            return not PartialDate.parse(one).agrees_with(PartialDate.parse(other))
        if field == "birthplace":
            return not set(fold(one).split()) & set(fold(other).split())
        return one != other

    first, second = ({fact for fact in facts if fact[0] in _DISTINGUISHING} for facts in (ours, theirs))
    return any(field == other and differ(field, one, two) for field, one in first for other, two in second)


def _likeness(ours: Facts, theirs: set[tuple[str, str]]) -> int:
    return sum(_TELLING.get(field, 0) for field in {fact[0] for fact in ours if fact in theirs})


class Identities:
    """Gives ids to the cards and names of one source."""

    def __init__(self, people: People, source: str, tagged: Container[str]) -> None:
        """`tagged` are those whom the source, if it is a photo, was taken to name before."""
        self._people = people
        self._tagged = tagged
        self._source = source
        self._forgotten = people.forgotten()
        self.ids: dict[Card, str] = {}
        self._facts: dict[str, set[tuple[str, str]]] = {}
        self._by_name: dict[tuple[str, bool], dict[str, None]] = defaultdict(dict)
        self._by_reference: dict[str, set[str]] = defaultdict(set)
        self._known: dict[Card, list[Person]] = {}
        # The store does not change while a source is being resolved.
        self._stored_facts = cache(self._load_facts)
        self._bearers = cache(self._load_bearers)
        self._described = cache(self._load_described)

    def in_order(self, cards: list[Card]) -> list[Card]:
        """The surest matches first, so that a new namesake cannot take the place of someone known."""
        self._known = {card: self._stored(card) for card in cards}
        return sorted(
            cards, key=lambda card: -max((self._fit(card, known)[0] for known in self._known[card]), default=-1)
        )

    def _stored(self, card: Card) -> list[Person]:
        found = [
            each for name in (card.name, *card.values("name")) for each in self._bearers(name, card.is_pet).values()
        ]
        words = set(fold(card.name).split())
        for uid in card.values("identifier"):
            if len(uid) >= _LONG_UID:
                found += [
                    each for each in self._people.having("identifier", uid) if words & set(fold(each.name).split())
                ]
        return list({person.id: person for person in found if person.is_pet == card.is_pet}.values())

    def _fit(self, card: Card, person: Person) -> tuple[int, bool]:
        here, elsewhere = self._stored_facts(person.id)
        return max(_likeness(card.facts, here), _likeness(card.facts, elsewhere)), bool(
            here
        ) or person.id in self._tagged

    def _may_be(self, card: Card, person: Person) -> bool:
        if conflict(card.facts, self._facts.get(person.id, ())):
            return False
        # A source may correct its own facts, and the user's edits do not turn its card into someone else.
        here, elsewhere = self._stored_facts(person.id)
        return any(field != "name" for field, _ in here) or not conflict(card.facts, elsewhere)

    def _load_facts(self, person: str) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
        """What this source said of a person before, and what the others say."""
        facts = self._people.require(person).facts
        here, elsewhere = ({f[:2] for f in facts if (f.source == self._source) == own} for own in (True, False))
        return here, elsewhere

    def _load_bearers(self, name: str, is_pet: bool) -> dict[str, Person]:
        return {person.id: person for person in self._people.having("name", name) if person.is_pet == is_pet}

    def _load_described(self, name: str, is_pet: bool) -> list[str]:
        """The bearers of a name who are more than a mention on someone's card."""
        bearers = self._bearers(name, is_pet).values()
        return [each.id for each in bearers if any(f.field != "name" or f.source == ENROLLED for f in each.facts)]

    def identify(self, card: Card) -> str:
        key = fold(card.name), card.is_pet
        fits = {known.id: self._fit(card, known) for known in self._known[card] if self._may_be(card, known)}
        stored = {known.id for known in self._known[card]}
        for earlier in self._by_name[key]:
            if earlier not in stored and not conflict(card.facts, self._facts[earlier]):
                fits[earlier] = _likeness(card.facts, self._facts[earlier]), True
        best = [person for person, fit in fits.items() if fit == max(fits.values())]
        if len(best) > 1:
            raise StoreError(f"{len(best)} people have this name; add a birthday to say which one is meant")
        if not best and len(stored | self._by_name[key].keys()) >= MAX_NAMESAKES:
            raise StoreError(f"{MAX_NAMESAKES} other people already have this name")
        person = best[0] if best else self._new_id(card.name, card.is_pet)
        self.ids[card] = person
        telling = self._facts.setdefault(person, set())
        if len(telling) < MAX_FACTS:
            telling.update(fact for fact in card.facts if fact[0] in _TELLING or fact[0] in _DISTINGUISHING)
        self._by_name[key][person] = None
        for reference in (*card.values("identifier"), *card.values("email")):
            self._by_reference[_bare(reference)].add(person)
        return person

    def _new_id(self, name: str, is_pet: bool) -> str:
        if name_digest(name) in self._forgotten:
            raise Forgotten
        return self._people.free_id(name, is_pet, taken=self._facts)

    def mentioned(self, holder: Card, meaning: Meaning, other: str) -> tuple[str, str | None]:
        """The id of the other party to a relation, and their name if this source has no card for them."""
        if len(referenced := self._by_reference.get(_bare(other), ())) == 1:
            return next(iter(referenced)), None
        if other.lower().startswith(("urn:", "mailto:", "http:", "https:")):
            if (
                len(found := self._people.having("identifier", other) or self._people.having("email", _bare(other)))
                != 1
            ):
                raise StoreError(f"no contact has the UID {other[:80]}")
            return found[0].id, found[0].name
        name, is_pet = clean_name(other), meaning.kind == "pet"
        here = [person for person in self._by_name.get((fold(name), is_pet), ()) if person != self.ids[holder]]
        if len(here) == 1:
            return here[0], name
        if " " not in name and not here:
            return self._by_first_name(holder, meaning, name)
        others = here or [person for person in self._bearers(name, is_pet) if person != self.ids[holder]]
        if len(others) > 1:
            raise StoreError(f"{len(others)} people are called {name}, so the relation to them was left out")
        person = others[0] if others else self._new_id(name, is_pet)
        self._facts.setdefault(person, set())
        self._by_name[fold(name), is_pet][person] = None
        return person, name

    def _by_first_name(self, holder: Card, meaning: Meaning, name: str) -> tuple[str, str]:
        """One card's "Maria" is not another card's, or two strangers would share a wife."""
        if meaning.kind in FAMILY and " " in holder.name:
            full = f"{name} {next(iter(holder.values('family_name')), holder.name.split()[-1])}"
            family = {*self._by_name.get((fold(full), False), ()), *(person.id for person in self._people.named(full))}
            if len(family := family - {self.ids[holder]}) == 1:
                return family.pop(), full
            if name_digest(full) in self._forgotten:
                raise Forgotten
        own = digest("mention", self.ids[holder], fold(name))
        known, described = self._bearers(name, meaning.kind == "pet"), self._described(name, meaning.kind == "pet")
        if len(described) == 1 and own not in known:
            return described[0], name
        if own in self._forgotten or (name_digest(name) in self._forgotten and not known):
            raise Forgotten
        return own, name


def _bare(reference: str) -> str:
    return reference.lower().removeprefix("urn:uuid:").removeprefix("mailto:")
