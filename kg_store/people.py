"""People and pets, and what is known about them."""

from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import dataclass
from datetime import date
from itertools import count
from typing import NamedTuple, cast

from kg_store.errors import StoreError
from kg_store.quads import LINK, Quads, Statement, Triple, text_key
from kg_store.text import digest, fold
from kg_store.values import PartialDate, clean, clean_name, fact_triple, predicate_of
from kg_store.vocabulary import (
    EDITED,
    ENROLLED,
    FIELD_OF,
    FIELDS,
    IMPLIED_GENDER,
    NAME,
    OPTED_OUT,
    OWNER,
    PERSON,
    PET,
    TYPE,
    XSD,
    iri,
    key_of,
)

LOAD_ALL_ABOVE = 200
MOST_SUGGESTED = 5


class Fact(NamedTuple):
    field: str
    value: str
    source: str


@dataclass(frozen=True, slots=True)
class Person:
    id: str
    name: str
    facts: tuple[Fact, ...]
    gender: str | None
    """As stated, or as implied by a relation such as "sister"."""
    is_pet: bool
    opted_out: bool

    def values(self, field: str) -> list[str]:
        """The distinct values of a fact, from the most recently changed source first."""
        distinct: dict[str, str] = {}
        for fact in self.facts:
            if fact.field == field:
                distinct.setdefault(fold(fact.value), fact.value)
        return list(distinct.values())

    def value(self, field: str) -> str | None:
        return next((fact.value for fact in self.facts if fact.field == field), None)

    def date(self, field: str) -> PartialDate | None:
        """The fullest of the dates stated."""
        dates = [PartialDate.parse(fact.value) for fact in self.facts if fact.field == field]
        return max(dates, key=lambda stated: stated.full is not None, default=None)

    @property
    def birthday(self) -> PartialDate | None:
        return self.date("birthday")

    @property
    def nicknames(self) -> list[str]:
        return self.values("nickname")

    @property
    def given_name(self) -> str:
        return self.value("given_name") or self.name.split()[0]

    @property
    def family_name(self) -> str | None:
        return self.value("family_name") or (self.name.split()[-1] if " " in self.name else None)


def _person(subject: str, statements: list[Statement]) -> Person | None:
    types = {value for predicate, value, _ in statements if predicate == TYPE}
    facts = [
        Fact(FIELD_OF[predicate], value, source) for predicate, value, source in statements if predicate in FIELD_OF
    ]
    facts.sort(key=lambda fact: fact.source != EDITED)
    names = [fact for fact in facts if fact.field == "name"]
    if not names or not types & {PERSON, PET}:
        return None
    genders = [fact.value for fact in facts if fact.field == "gender"]
    implied = {value for predicate, value, _ in statements if predicate == IMPLIED_GENDER}
    return Person(
        id=key_of(subject),
        name=_best_spelling(names),
        facts=tuple(facts),
        gender=genders[0] if genders else implied.pop() if len(implied) == 1 else None,
        is_pet=PET in types,
        opted_out=any(predicate == OPTED_OUT for predicate, _, _ in statements),
    )


def _best_spelling(names: list[Fact]) -> str:
    """The latest name, spelt as the source that took most care over capitals and accents spells it."""
    latest = min(names, key=lambda name: name.source == ENROLLED)
    if len(names) == 1 or latest.source == EDITED:
        return latest.value
    spellings = [latest.value, *(name.value for name in names if fold(name.value) == fold(latest.value))]
    return max(spellings, key=lambda name: (not name.islower() and not name.isupper(), not name.isascii()))


def person_iri(person: str) -> str:
    return iri("person", person)


def identity_triples(person: str, name: str, is_pet: bool = False) -> list[Triple]:
    return [Triple(person_iri(person), TYPE, PET if is_pet else PERSON, LINK), Triple(person_iri(person), NAME, name)]


def candidate_ids(name: str, is_pet: bool = False) -> Iterable[str]:
    """Ids follow from the name, so the same input gives the same graph. Namesakes take the later ones."""
    return (digest("pet" if is_pet else "person", fold(name), number) for number in count())


def name_digest(name: str) -> str:
    return digest("name", fold(name))


def mention_digest(name: str) -> str:
    return digest("mention", fold(name))


class People:
    def __init__(self, quads: Quads) -> None:
        self._quads = quads

    @property
    def revision(self) -> int:
        return self._quads.revision

    def get(self, person: str) -> Person | None:
        if everyone := self._quads.memo().get("everyone"):
            return cast(Person | None, everyone.get(person))
        subject = person_iri(person)
        return self._quads.cached(subject, lambda: _person(subject, self._quads.about(subject)))

    def name_of(self, person: str) -> str | None:
        found = self.get(person)
        return found.name if found else None

    def _everyone(self) -> dict[str, Person]:
        def load() -> dict[str, Person]:
            statements = defaultdict(list)
            shared: dict[str, str] = {}
            for subject, predicate, value, source in self._quads.database.stream(
                "SELECT s, p, o, name FROM quad JOIN source ON id = source WHERE s BETWEEN ?1 AND ?1 || '~'"
                " ORDER BY revision DESC, position",
                (person_iri(""),),
            ):
                statements[subject].append(
                    Statement(shared.setdefault(predicate, predicate), value, shared.setdefault(source, source))
                )
            people = filter(None, (_person(subject, about) for subject, about in statements.items()))
            return {person.id: person for person in sorted(people, key=lambda person: (fold(person.name), person.id))}

        return self._quads.cached("everyone", load)

    def all(self) -> list[Person]:
        """Everybody but the pets, by name."""
        return [person for person in self._everyone().values() if not person.is_pet]

    def pets(self) -> list[Person]:
        return self.several(map(key_of, self._quads.subjects(TYPE, PET)))

    def several(self, ids: Iterable[str]) -> list[Person]:
        """Those of these people who exist, by name."""
        wanted = set(ids)
        everyone = self._everyone() if len(wanted) > LOAD_ALL_ABOVE else self._quads.memo().get("everyone")
        found = filter(None, map(everyone.get if everyone else self.get, wanted))
        return sorted(found, key=lambda person: (fold(person.name), person.id))

    def named(self, name: str) -> list[Person]:
        """Everybody with this full name, in any case and with or without accents."""
        return [person for person in self.having("name", name) if not person.is_pet]

    def called(self, name: str) -> set[str]:
        """The ids of those who go by a first name or nickname."""
        subjects = self._quads.database.column(
            "SELECT s FROM quad WHERE p IN (?2, ?3) AND key = ?1"
            " UNION SELECT s FROM quad WHERE p = ?4 AND key >= ?1 AND key < ?1 || '!'",
            (fold(name), FIELDS["given_name"], FIELDS["nickname"], NAME),
        )
        return {key_of(subject) for subject in subjects if subject.startswith(person_iri(""))}

    def owner(self) -> str | None:
        """The id of the person whom the graph is centred on."""
        return self._quads.cached("owner", lambda: next((key_of(o) for _, o in self._quads.pairs(OWNER)), None))

    def find(self, name: str) -> Person | None:
        """The one person with this full name; None if there is none, or several."""
        found = self.named(name)
        return found[0] if len(found) == 1 else None

    def require(self, name_or_id: str) -> Person:
        """The person or pet that a user means."""
        found = self.several([name_or_id]) or self.named(name_or_id) or self.having("name", name_or_id)
        if not found:
            meant = " or ".join(person.name for person in self.several(self.called(name_or_id))[:MOST_SUGGESTED])
            advice = f"Did you mean {meant}?" if meant else "`kinsight people` lists the full names."
            raise StoreError(f"Nobody is called {name_or_id!r}. {advice}")
        if len(found) > 1:
            choices = "; ".join(f"{person.id} (born {person.birthday or 'on an unknown day'})" for person in found)
            raise StoreError(
                f"{len(found)} people are called {name_or_id!r}. Give an id in place of the name: {choices}."
            )
        return found[0]

    def ensure(self, name: str) -> Person:
        """The person with this full name or id, created if new. They stay, whatever becomes of imported files."""
        name = clean_name(name)
        with self._quads.changing():
            if self.get(name) or self.named(name):
                person = self.require(name)
                self.keep(person)
                return person
            self._quads.database.execute(
                "DELETE FROM forgotten WHERE person IN (SELECT person FROM forgotten WHERE digest = ?)",
                (name_digest(name),),
            )
            new = self.free_id(name)
            self._quads.add(ENROLLED, identity_triples(new, name))
            return self.require(new)

    def free_id(self, name: str, is_pet: bool = False, taken: Container[str] = ()) -> str:
        """The id for someone new."""
        ids = (person for person in candidate_ids(name, is_pet) if person not in taken)
        return next(person for person in ids if not self._quads.about(person_iri(person)))

    def keep(self, person: Person) -> None:
        """Makes a person outlast the files that they came from."""
        if not any(fact.source == ENROLLED for fact in person.facts):
            self._quads.add(ENROLLED, identity_triples(person.id, person.name, person.is_pet))

    def having(self, field: str, value: str) -> list[Person]:
        """Who has this value of a fact, in any case and with or without accents."""
        return self.several(map(key_of, self._quads.subjects(FIELDS[field], text_key(value))))

    def celebrating(self, day: date, field: str = "birthday") -> list[Person]:
        """Whose birthday or anniversary falls on this day of the year."""
        return self.several(self._by_day(field).get((day.month, day.day), ()))

    def next_celebration(self, day: date, field: str = "birthday") -> tuple[date, list[Person]] | None:
        """The first birthday or anniversary on or after a day."""
        by_day = self._by_day(field)
        for ordinal in range(day.toordinal(), day.toordinal() + 4 * 366 if by_day else 0):
            later = date.fromordinal(ordinal)
            if (later.month, later.day) in by_day:
                return later, self.celebrating(later, field)
        return None

    def _by_day(self, field: str) -> dict[tuple[int, int], list[str]]:
        def load() -> dict[tuple[int, int], list[str]]:
            days = defaultdict(list)
            for subject, value in self._quads.pairs(FIELDS[field]):
                if subject.startswith(person_iri("")) and value.count("-") >= 2:
                    days[int(value[-5:-3]), int(value[-2:])].append(key_of(subject))
            return dict(days)

        return self._quads.cached(("days", field), load)

    def set_fact(self, person: str, field: str, values: Iterable[str]) -> None:
        """Makes these the only values of a fact. What it removes stays removed when its file is imported again."""
        field = fold(field).replace(" ", "_")
        subject, predicate = person_iri(person), predicate_of(field)
        wanted = [fact_triple(subject, field, value) for value in (clean(field, value) for value in values) if value]
        if field == "name":
            wanted = [Triple(subject, NAME, clean_name(" ".join(triple.o for triple in wanted)))]
        with self._quads.changing():
            known = self.require(person)
            self.keep(known)
            # A former name stays, so that the files that use it still mean this person.
            for fact in known.facts:
                if fact.field == field and fact.value not in (triple.o for triple in wanted) and field != "name":
                    self._quads.retract(subject, predicate, text_key(fact.value))
            self._remove_edits(subject, predicate)
            self._quads.add(EDITED, wanted)

    def set_opted_out(self, person: str, opted_out: bool) -> None:
        """Where an opted-out person is seen, the history records only "someone"."""
        with self._quads.changing():
            self.keep(self.require(person))
            self._remove_edits(person_iri(person), OPTED_OUT)
            if opted_out:
                self._quads.add(EDITED, [Triple(person_iri(person), OPTED_OUT, "true", XSD + "boolean")])

    def _remove_edits(self, subject: str, predicate: str) -> None:
        self._quads.database.execute(
            "DELETE FROM quad WHERE s = ? AND p = ? AND source = (SELECT id FROM source WHERE name = ?)",
            (subject, predicate, EDITED),
        )

    def forgotten(self) -> frozenset[str]:
        """The ids of those who were forgotten, and the digests of their names."""
        return self._quads.cached(
            "forgotten", lambda: frozenset(self._quads.database.column("SELECT digest FROM forgotten"))
        )

    def may_track(self, person: str) -> bool:
        found = self.get(person)
        return not found.opted_out if found else person not in self.forgotten()
