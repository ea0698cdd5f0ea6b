"""The gallery's photos, and what can be inferred about them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, tzinfo
from hashlib import sha256
from typing import NamedTuple

from kg_store.calendar import Calendar, Occurrence, in_zone, parse_moment
from kg_store.occasions import LIFE_OCCASIONS, occasion_of
from kg_store.people import People, person_iri
from kg_store.quads import LINK, Quads, Triple
from kg_store.text import fold
from kg_store.vocabulary import (
    ABOUT,
    BOX,
    CAPTION,
    CITY,
    COUNTRY,
    GALLERY_REVISION,
    PHOTO,
    REGION,
    TAKEN,
    TYPE,
    XSD,
    iri,
    key_of,
)

EVENT_MARGIN_S = 1800
_CELEBRATIONS = (*LIFE_OCCASIONS, "Christmas", "Easter", "New Year", "party", "holiday", "concert")
_FIXED_DAYS = {(12, 24): "Christmas", (12, 25): "Christmas", (12, 31): "New Year", (1, 1): "New Year"}


class Region(NamedTuple):
    person: str
    box: tuple[float, float, float, float]
    """Left, top, right and bottom, as fractions of the upright photo."""


@dataclass(frozen=True, slots=True)
class Photo:
    id: str
    source: str
    taken: datetime | None
    city: str | None
    country: str | None
    caption: str | None
    people: tuple[str, ...]
    regions: tuple[Region, ...]
    event: Occurrence | None
    occasion: str | None
    hero: str | None

    @property
    def place(self) -> str | None:
        return ", ".join(filter(None, (self.city, self.country))) or None


def photo_id(content: bytes) -> str:
    return sha256(content).hexdigest()[:32]


def recognition_source(photo: str) -> str:
    return f"faces recognised in {photo}"


class Photos:
    def __init__(self, quads: Quads, people: People, calendar: Calendar) -> None:
        self._quads = quads
        self._people = people
        self._calendar = calendar

    def find(self, content: bytes, zone: tzinfo) -> Photo | None:
        """The imported photo that has exactly these bytes."""
        return self.get(photo_id(content), zone)

    def get(self, photo: str, zone: tzinfo) -> Photo | None:
        return self._quads.cached(("photo", photo, zone), lambda: self._load(photo, zone))

    def search(
        self,
        zone: tzinfo,
        *,
        person: str | None = None,
        start: float | None = None,
        end: float | None = None,
        place: str | None = None,
    ) -> list[Photo]:
        """The photos that fit everything given, newest first."""
        subjects = set(self._quads.subjects(ABOUT, person_iri(person)) if person else self._quads.subjects(TYPE, PHOTO))
        if place:
            subjects &= {*self._quads.subjects(CITY, fold(place)), *self._quads.subjects(COUNTRY, fold(place))}
        times = self._times(zone)
        if start is not None or end is not None:
            subjects = {s for s in subjects if s in times and (start or 0) <= times[s] <= (end or times[s])}
        found = (self.get(key_of(s), zone) for s in sorted(subjects, key=lambda s: (-times.get(s, 0), s)))
        return [photo for photo in found if photo]

    def awaits_recognition(self, photo: str, gallery_revision: int) -> bool:
        """True if nobody is tagged in a photo, and it has not been compared with the gallery as that is now."""
        statements = self._quads.about(iri("photo", photo))
        tagged = any(p == ABOUT and source != recognition_source(photo) for p, _, source in statements)
        return not tagged and (GALLERY_REVISION, str(gallery_revision)) not in (each[:2] for each in statements)

    def set_recognised(self, photo: str, people: Iterable[str], gallery_revision: int) -> None:
        subject = iri("photo", photo)
        triples = [Triple(subject, ABOUT, person_iri(person), LINK) for person in people]
        triples.append(Triple(subject, GALLERY_REVISION, str(gallery_revision), XSD + "integer"))
        self._quads.replace(recognition_source(photo), triples)

    def drop_recognised(self, photo: str) -> None:
        """Takes back what was recognised in a photo, if the photo itself has gone."""
        if not any(predicate == TYPE for predicate, _, _ in self._quads.about(iri("photo", photo))):
            self._quads.replace(recognition_source(photo), [])

    def _times(self, zone: tzinfo) -> dict[str, float]:
        def load() -> dict[str, float]:
            pairs = ((s, o) for s, o in self._quads.pairs(TAKEN) if s.startswith(iri("photo", "")))
            return {subject: in_zone(parse_moment(taken), zone).timestamp() for subject, taken in pairs}

        return self._quads.cached(("photo times", zone), load)

    def _load(self, photo: str, zone: tzinfo) -> Photo | None:
        subject = iri("photo", photo)
        statements = self._quads.about(subject)
        source = next((source for predicate, _, source in statements if predicate == TYPE), None)
        if source is None:
            return None
        first = {predicate: value for predicate, value, _ in reversed(statements)}
        shown = dict.fromkeys(key_of(value) for predicate, value, _ in statements if predicate == ABOUT)
        people = tuple(filter(self._people.get, shown))
        regions = {self._region(value) for predicate, value, _ in statements if predicate == REGION}
        moment = parse_moment(first[TAKEN]) if TAKEN in first else None
        taken = in_zone(moment, zone) if moment else None
        event = self._event(taken, people, zone) if taken else None
        occasion, hero = (event.occasion, event.hero) if event else (None, None)
        if occasion in (None, "party") and taken:
            celebration = self._celebration(taken, people)
            occasion, hero = celebration if celebration[0] else (occasion, hero)
        elif occasion == "birthday" and not hero and taken and event and not event.people:
            hero = self._celebration(taken, people)[1]
        return Photo(
            id=photo,
            source=source,
            taken=taken,
            city=first.get(CITY),
            country=first.get(COUNTRY),
            caption=first.get(CAPTION),
            people=people,
            regions=tuple(sorted(regions, key=lambda region: region.box)),
            event=event,
            occasion=occasion or occasion_of(first.get(CAPTION, "")),
            hero=hero,
        )

    def _region(self, subject: str) -> Region:
        values = self._quads.values(subject)
        left, top, right, bottom = map(float, values[BOX][0].split())
        return Region(key_of(values[ABOUT][0]), (left, top, right, bottom))

    def _event(self, taken: datetime, people: tuple[str, ...], zone: tzinfo) -> Occurrence | None:
        """The event under way that fits best; None if two fit equally well."""
        at = taken.timestamp()

        def fit(event: Occurrence) -> tuple[bool, ...]:
            during = event.start <= taken <= event.end
            return bool(set(event.people) & set(people)), event.occasion in _CELEBRATIONS, during, not event.all_day

        events = self._calendar.occurrences(at - EVENT_MARGIN_S, at + EVENT_MARGIN_S, zone)
        # An all-day note such as "bins out" is not what a photo is of.
        events = [event for event in events if not event.all_day or (any(fit(event)[:2]) and fit(event)[2])]
        events.sort(key=fit, reverse=True)
        return events[0] if len(events) == 1 or (events and fit(events[0]) != fit(events[1])) else None

    def _celebration(self, taken: datetime, people: tuple[str, ...]) -> tuple[str | None, str | None]:
        for field in ("birthday", "anniversary"):
            if heroes := [person.id for person in self._people.celebrating(taken, field) if person.id in people]:
                return field, heroes[0] if len(heroes) == 1 else None
        return _FIXED_DAYS.get((taken.month, taken.day)), None
