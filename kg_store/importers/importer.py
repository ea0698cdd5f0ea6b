"""Importing a file: its facts replace those that it gave before, and nothing else is touched."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from kg_store.errors import StoreError
from kg_store.forgetting import Redactor, stored_source
from kg_store.graph import Graph
from kg_store.importers.entries import Card, Contents, NamedFace
from kg_store.importers.identity import Forgotten, Identities
from kg_store.importers.places import Places
from kg_store.importers.profile import read_profile
from kg_store.importers.tagged import PHOTO_SUFFIXES, hand_on_identities, is_photo, without_known_identities
from kg_store.importers.vcard import read_vcards
from kg_store.people import identity_triples, person_iri
from kg_store.photos import photo_id
from kg_store.quads import LINK, Triple
from kg_store.relations import relation_triples
from kg_store.text import digest
from kg_store.values import fact_triple
from kg_store.vocabulary import ABOUT, PHOTO, REGION, key_of

MAX_FILE_BYTES = 100_000_000
RDF_SYNTAXES = {".ttl": "turtle", ".nt": "nt", ".nq": "nquads", ".trig": "trig", ".rdf": "xml", ".jsonld": "json-ld"}
SUFFIXES = (".vcf", ".vcard", ".ics", ".ical", ".toml", *RDF_SYNTAXES, *PHOTO_SUFFIXES)


@dataclass
class Report:
    source: str
    people: int = 0
    events: int = 0
    photos: int = 0
    facts: int = 0
    changed: bool = False
    problems: list[str] = field(default_factory=list)
    """What was left out, and why."""
    faces: list[NamedFace] = field(default_factory=list, repr=False)


class Importer:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._places = cache(Places)

    def load(self, source: str, content: bytes, sidecar: bytes | None = None) -> Report:
        """Imports a file under the name `source`, whose suffix says what it is. Raises if none of it can be read."""
        contents = self._read(source, content, sidecar)
        if contents.problems and not contents.cards and not contents.triples:
            raise StoreError("; ".join(contents.problems[:3]))
        with self._graph.quads.changing():
            redactor = Redactor(self._graph.people.forgotten())
            source = stored_source(source, self._graph.quads, redactor)
            former = self._graph.quads.of_source(source) if is_photo(source) else ()
            identities = Identities(self._graph.people, source, {key_of(one.o) for one in former if one.p == ABOUT})
            triples = [*_people_triples(contents, identities), *_other_triples(contents, identities.ids)]
            triples = list(redactor.triples(triples))
            changed = self._replace(source, triples)
        faces = [
            NamedFace(f"{source}#{digest(person, box, photo_id(image))}", person, image, box)
            for card, person in identities.ids.items()
            for image, box in card.pictures
        ]
        people = len(set(identities.ids.values()))
        return Report(
            source, people, contents.events, contents.photos, len(set(triples)), changed, contents.problems, faces
        )

    def remove(self, source: str) -> bool:
        """Takes back all that a source gave. True if it had given anything."""
        with self._graph.quads.changing():
            source = stored_source(source, self._graph.quads, Redactor(self._graph.people.forgotten()))
            self._graph.faces.keep_only(source, set())
            return self._replace(source, [])

    def _replace(self, source: str, triples: list[Triple]) -> bool:
        quads = self._graph.quads
        if not is_photo(source):
            return quads.replace(source, triples)
        former = quads.of_source(source)
        changed = quads.replace(source, without_known_identities(quads, source, triples))
        hand_on_identities(quads, former)
        for subject in (triple.s for triple in former if triple.o == PHOTO):
            self._graph.photos.drop_recognised(key_of(subject))
        return changed

    def sources_in(self, folder: Path) -> list[str]:
        """The imported files in a folder, whether or not they are still there."""
        paths = map(Path, self._graph.quads.sources())
        return [str(path) for path in paths if path.is_relative_to(folder) and path.suffix.lower() in SUFFIXES]

    def _read(self, source: str, content: bytes, sidecar: bytes | None) -> Contents:
        # Each reader is loaded when it is needed, to spare the daemon's memory.
        suffix = Path(source).suffix.lower()
        if suffix not in SUFFIXES:
            raise StoreError(f"its name does not end in one of {' '.join(SUFFIXES)}")
        if len(content) > MAX_FILE_BYTES:
            raise StoreError(f"it is over {MAX_FILE_BYTES // 1_000_000} MB; split it")
        if suffix in PHOTO_SUFFIXES:
            from kg_store.importers.photo import read_photo

            return read_photo(content, sidecar, self._places)
        if suffix in RDF_SYNTAXES:
            from kg_store.importers.rdf import read_rdf

            return read_rdf(content, RDF_SYNTAXES[suffix], source)
        if suffix in (".ics", ".ical"):
            from kg_store.importers.ical import read_calendar

            return read_calendar(content)
        return read_profile(content) if suffix == ".toml" else read_vcards(content)


def _people_triples(contents: Contents, identities: Identities) -> list[Triple]:
    for card in identities.in_order(contents.cards):
        with contents.entry(f"{card.name} was skipped"):
            identities.identify(card)
    triples, mentions = [], []
    for card in contents.cards:
        if person := identities.ids.get(card):
            triples += identity_triples(person, card.name, card.is_pet)
            triples += [fact_triple(person_iri(person), *fact) for fact in card.facts]
            for meaning, other in card.relations:
                with contents.entry(f"{card.name}'s {meaning.kind}"), suppress(Forgotten):
                    if isinstance(other, Card):
                        relative, name = identities.ids.get(other), None
                    else:
                        relative, name = identities.mentioned(card, meaning, other)
                    if relative and relative != person:
                        triples += relation_triples(person, meaning, relative)
                        mentions += [(relative, name, meaning.kind == "pet")] if name else []
    described = set(identities.ids.values())
    return triples + [
        triple for mention in mentions if mention[0] not in described for triple in identity_triples(*mention)
    ]


def _other_triples(contents: Contents, ids: dict[Card, str]) -> Iterator[Triple]:
    """With people's IRIs in place of their placeholders, and without what concerns those who were skipped."""
    people = {card.placeholder: person_iri(person) for card, person in ids.items()}
    skipped = {card.placeholder for card in contents.cards} - people.keys()
    regions = {triple.o for triple in contents.triples if triple.p == REGION}
    skipped |= {triple.s for triple in contents.triples if triple.s in regions and triple.o in skipped}
    for s, p, o, kind in contents.triples:
        if s not in skipped and not (kind == LINK and o in skipped):
            yield Triple(people.get(s, s), p, people.get(o, o) if kind == LINK else o, kind)
