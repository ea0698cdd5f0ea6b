"""One fact about one person. Ages and dates are computed, never estimated."""

from calendar import isleap
from datetime import date

from devices.answer import Evidence
from hub.questions.finding import Finding, Phrase, Unanswerable, say
from hub.questions.language.directory import fields_of
from hub.questions.situation import Situation
from kg_store.people import Person
from kg_store.values import PartialDate
from kg_store.vocabulary import DATE_FIELDS

_OWN_SENTENCE = ("birthplace", "death_place", "occupation", "employer", "language", "address")


def name_of(attribute: str) -> Phrase:
    return say(f"fact_names.{attribute}")


def missing(person: Person, attribute: str) -> Unanswerable:
    return Unanswerable("fact.missing", person=person, name=name_of(attribute))


def values_of(person: Person, attribute: str) -> list[str]:
    if attribute in ("gender", "family_name"):
        return list(filter(None, [getattr(person, attribute)]))
    return next(filter(None, map(person.values, fields_of(attribute))), [])


def fact_evidence(person: Person, attribute: str) -> list[Evidence]:
    return [
        Evidence(kind="fact", person=person.name, detail=f"{fact.field}: {fact.value}", source=fact.source)
        for fact in person.facts
        if fact.field in fields_of(attribute)
    ]


def whole_years(start: date, end: date) -> int:
    return end.year - start.year - ((end.month, end.day) < (start.month, start.day))


def birth_of(person: Person) -> date | None:
    """With only the year known, its middle stands in."""
    stated = person.birthday
    return stated.full or date(stated.year, stated.month or 7, 1) if stated and stated.year else None


def born(here: Situation, person: Person) -> date:
    if not (birth := birth_of(person)):
        raise missing(person, "age")
    here.evidence += fact_evidence(person, "age")
    if not (person.birthday and person.birthday.full):
        here.doubt("possible")
    return birth


def age_of(here: Situation, person: Person, day: date | None = None) -> int:
    day = day or here.local(here.now).date()
    died = person.date("death_date")
    return whole_years(born(here, person), min(day, died.full or day) if died else day)


def in_year(stated: PartialDate, year: int) -> date | None:
    if not stated.month or not stated.day:
        return None
    return (
        date(year, 3, 1)
        if (stated.month, stated.day) == (2, 29) and not isleap(year)
        else date(year, stated.month, stated.day)
    )


def stated_date(here: Situation, person: Person, attribute: str) -> tuple[Person, PartialDate]:
    """A wedding day may be on either spouse's card."""
    spouses = here.graph.relations.relatives(person.id, "spouse") if attribute == "anniversary" else []
    for holder in (person, *here.graph.people.several(spouse.id for spouse in spouses)):
        if stated := holder.date(attribute):
            return holder, stated
    raise missing(person, attribute)


def next_celebration(here: Situation, person: Person, attribute: str) -> date:
    today = here.local(here.now).date()
    _, stated = stated_date(here, person, attribute)
    days = [day for year in (today.year, today.year + 1) if (day := in_year(stated, year)) and day >= today]
    if not days:
        raise missing(person, attribute)
    return days[0]


def _age(here: Situation, person: Person) -> Finding:
    when, cues = here.query.when, here.query.cues
    if when:
        span = when.past if "past" in cues else when.future
        age = age_of(here, person, here.local(span.end - 1).date())
        return Finding(say("fact.age_then", person=person, value=age, when=when.words), str(age) if age >= 0 else None)
    if "turning" in cues:
        day = next_celebration(here, person, "birthday")
        age = age_of(here, person, day)
        return Finding(say("fact.age_next", person=person, value=age, day=day), str(age))
    age = age_of(here, person)
    return Finding(say("fact.age", person=person, value=age), str(age))


def _dated(here: Situation, person: Person, attribute: str) -> Finding:
    query, today = here.query, here.local(here.now).date()
    holder, stated = stated_date(here, person, attribute)
    evidence = fact_evidence(holder, attribute)
    if query.form == "duration" and stated.full:
        phrase = say("fact.married_for", person=person, years=whole_years(stated.full, today))
        seconds = (today - stated.full).days * 86_400
        return Finding(
            phrase, str(whole_years(stated.full, today) if "years" in query.cues else seconds), evidence=evidence
        )
    if attribute != "death_date" and (query.form == "distance" or not query.cues & {"born", "year"}):
        day = next_celebration(here, person, attribute)
        phrase = say(f"fact.next_{attribute}", person=person, day=day)
        if query.form != "distance":
            return Finding(phrase, day.isoformat(), evidence=evidence)
        days = (day - today).days
        length = days if "days" in query.cues else days * 86_400
        return Finding(say("fact.in_days", event=phrase, days=days), str(length), evidence=evidence)
    if not stated.year and ("year" in query.cues or query.form == "duration"):
        raise missing(person, attribute)
    value = str(stated.year if "year" in query.cues else stated)
    return Finding(say(f"fact.{attribute}", person=person, value=stated), value, evidence=evidence)


def fact(here: Situation, person: Person, attribute: str) -> Finding:
    if attribute == "age":
        return _age(here, person)
    if attribute in DATE_FIELDS:
        return _dated(here, person, attribute)
    values = values_of(person, attribute)
    if attribute == "school" and here.query.cues & {"university", "past"}:
        values = person.values("alma_mater") or values
    if attribute == "address" and "city" in here.query.cues:
        values = person.values("city") or values
    if not values:
        raise missing(person, attribute)
    key = attribute if attribute in _OWN_SENTENCE else "other"
    phrase = say(f"fact.{key}", person=person, value=values, name=name_of(attribute))
    return Finding(phrase, ", ".join(values), evidence=fact_evidence(person, attribute))
