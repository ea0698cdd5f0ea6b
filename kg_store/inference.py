"""The rules that derive relations from the stated ones."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from kg_store.kinship import CHAINS, KIND_OF, KINDS, PREDICATES
from kg_store.people import People, person_iri
from kg_store.quads import Quads
from kg_store.text import fold
from kg_store.vocabulary import FIELDS, key_of

INFERRED = "inferred"
_NOT_EMPLOYERS = {"self employed", "self", "freelance", "freelancer", "retired", "student", "unemployed", "none", "n a"}
_NAME_PARTICLES = {"van", "von", "der", "den", "de", "del", "da", "di", "la", "le", "al", "el", "bin", "dos", "y"}
_WORTH_KEEPING = 200  # keeping everyone's colleagues in a large firm would take memory by the square
_CLOSE = ("spouse", "parent", "child", "sibling", "stepparent", "stepchild", "stepsibling")
_STATED = f"""
    SELECT p, o, name, 0 FROM quad JOIN source ON id = source WHERE s = ?1 AND type = 'iri' UNION ALL
    SELECT p, s, name, 1 FROM quad JOIN source ON id = source WHERE p IN {tuple(KIND_OF)} AND key = ?1
"""


class Link(NamedTuple):
    source: str
    certain: bool = True


Links = dict[str, Link]


class Inference:
    """Relations as of one revision of the facts. What merely usually holds is marked as not certain."""

    def __init__(self, quads: Quads, people: People) -> None:
        self._quads = quads
        self._people = people
        self._memo: dict[Hashable, Any] = quads.memo()

    def stated(self, person: str) -> dict[str, Links]:
        """By kind, whichever of the two people it was stated of."""
        if ("stated", person) not in self._memo:
            by_kind: dict[str, Links] = {}
            for predicate, other, source, inverse in self._quads.database.rows(_STATED, (person_iri(person),)):
                if (kind := KIND_OF.get(predicate)) and other.startswith(person_iri("")):
                    by_kind.setdefault(KINDS[kind].inverse if inverse else kind, {})[key_of(other)] = Link(source)
            self._memo["stated", person] = by_kind
        stated: dict[str, Links] = self._memo["stated", person]
        return stated

    def _direct(self, person: str, kind: str) -> Links:
        return self.stated(person).get(kind, {})

    def links(self, person: str, kind: str) -> Links:
        links: Links | None = self._memo.get((kind, person))
        if links is None:
            links = dict(self._direct(person, kind))
            # Somebody's stated sister is not also their inferred cousin.
            excluded = {other for near in _CLOSE if kind != "colleague" for other in self._direct(person, near)}
            excluded |= self._denied(person, kind)
            for other, link in self._inferred(person, kind):
                if other not in excluded and (other not in links or link.certain > links[other].certain):
                    links[other] = link
            links.pop(person, None)
            if len(links) <= _WORTH_KEEPING:
                self._memo[kind, person] = links
        return links

    def _denied(self, person: str, kind: str) -> set[str]:
        if "retracted" not in self._memo:
            self._memo["retracted"] = [row for row in self._quads.retracted() if row[1] in KIND_OF]
        wanted = (person_iri(person), PREDICATES[kind])
        return {key_of(other) for *relation, other in self._memo["retracted"] if tuple(relation) == wanted}

    def _inferred(self, person: str, kind: str) -> Iterator[tuple[str, Link]]:
        if kind == "sibling":
            yield from self._siblings(person)
        elif kind == "parent":
            yield from self._presumed_parents(person).items()
        elif kind == "child":
            yield from self._presumed_children(person)
        elif kind == "colleague":
            yield from self._colleagues(person)
        for chain in CHAINS.get(kind, ()):
            yield from self._follow(person, chain)

    def _follow(self, person: str, chain: tuple[str, ...]) -> Iterator[tuple[str, Link]]:
        for other, link in self.links(person, chain[0]).items():
            if len(chain) == 1:
                yield other, Link(INFERRED, link.certain)
                continue
            for end, rest in self._follow(other, chain[1:]):
                yield end, Link(INFERRED, link.certain and rest.certain)

    def _siblings(self, person: str) -> Iterator[tuple[str, Link]]:
        parents = self._direct(person, "parent")
        for parent in parents:
            yield from ((child, Link(INFERRED)) for child in self._direct(parent, "child"))
        # Two half-siblings of one person need not be related to each other.
        for sibling in self._direct(person, "sibling"):
            for other in self._direct(sibling, "sibling"):
                if not (parents and self._direct(other, "parent")):
                    yield other, Link(INFERRED, False)

    def _presumed_parents(self, child: str) -> Links:
        """A sibling's parent, or a parent's spouse who shares the child's family name, where that place is free."""
        stated = self._direct(child, "parent")
        candidates: Links = {}
        for sibling in self._direct(child, "sibling"):
            theirs = self._direct(sibling, "parent")
            candidates |= dict.fromkeys(theirs, Link(INFERRED, False))
        for parent in [*stated, *candidates]:
            for spouse in self._direct(parent, "spouse"):
                if self._family_names(spouse) & self._family_names(child) and not self._direct(parent, "former spouse"):
                    candidates.setdefault(spouse, Link(INFERRED, False))
        taken = {self._gender(parent) for parent in stated} - {None}
        otherwise_related = {other for links in self.stated(child).values() for other in links}
        free = {
            other: link
            for other, link in candidates.items()
            if other not in otherwise_related and self._gender(other) not in taken and self._old_enough(other, child)
        }
        return free if len(stated) + len(free) <= 2 else {}

    def _presumed_children(self, person: str) -> Iterator[tuple[str, Link]]:
        couple = [person, *self._direct(person, "spouse")]
        children = [child for parent in couple for child in self._direct(parent, "child")]
        siblings = [sibling for child in children for sibling in self._direct(child, "sibling")]
        for child in children + siblings:
            if link := self.links(child, "parent").get(person):
                yield child, link

    def _colleagues(self, person: str) -> Iterator[tuple[str, Link]]:
        known = self._people.get(person)
        for employer in map(fold, known.values("employer") if known else ()):
            if employer not in _NOT_EMPLOYERS:
                for other in self._quads.subjects(FIELDS["employer"], employer):
                    yield key_of(other), Link(INFERRED)

    def _gender(self, person: str) -> str | None:
        known = self._people.get(person)
        return known.gender if known else None

    def _family_names(self, person: str) -> set[str]:
        known = self._people.get(person)
        return set(fold(known.family_name or "").split()) - _NAME_PARTICLES if known else set()

    def _old_enough(self, parent: str, child: str) -> bool:
        older, younger = ((p := self._people.get(each)) and p.birthday and p.birthday.year for each in (parent, child))
        return not (older and younger) or younger - older >= 16
