"""People who are named in photos. One photo says who they are for all, or a person would grow with their album."""

from collections.abc import Iterable
from pathlib import Path

from kg_store.quads import Quads, Triple
from kg_store.vocabulary import ABOUT, NAME, TYPE, iri

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp")


def is_photo(source: str) -> bool:
    return Path(source).suffix.lower() in PHOTO_SUFFIXES


def _is_identity(triple: Triple) -> bool:
    return triple.p in (TYPE, NAME) and triple.s.startswith(iri("person", ""))


def _photos_naming(quads: Quads, person: str) -> set[tuple[str, str]]:
    """Each name that a photo gives the person, with that photo's source."""
    return {(name, source) for p, name, source in quads.about(person) if p == NAME and is_photo(source)}


def without_known_identities(quads: Quads, source: str, triples: list[Triple]) -> list[Triple]:
    """Leaves out who somebody is where another photo says the same."""
    known = set()
    for triple in triples:
        if triple.p == NAME and _is_identity(triple):
            sources = {other for name, other in _photos_naming(quads, triple.s) if name == triple.o}
            if sources and source not in sources:
                known.add(triple.s)
    return [triple for triple in triples if triple.s not in known]


def hand_on_identities(quads: Quads, former: Iterable[Triple]) -> None:
    """Those whom a photo no longer describes stay for as long as another one is tagged with them."""
    identities = sorted(filter(_is_identity, former))
    for person in {triple.s for triple in identities}:
        if not _photos_naming(quads, person) and (heir := next(filter(is_photo, quads.stating(ABOUT, person)), None)):
            quads.add(heir, [triple for triple in identities if triple.s == person])
