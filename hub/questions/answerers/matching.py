"""Tests people against the conditions of a question. Not knowing is a third outcome, and never counts as "no"."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

from hub.questions.answerers import facts, subjects, views
from hub.questions.language.directory import content_words
from hub.questions.query import (
    AgeAgainst,
    AnyOf,
    BornIn,
    Condition,
    HasKin,
    HasValue,
    Is,
    Not,
    RelatedTo,
    SharesWith,
    Side,
)
from hub.questions.situation import Situation
from kg_store.people import Person
from kg_store.text import fold


@dataclass(frozen=True)
class Test:
    passes: Callable[[Person], bool | None]
    attribute: str | None = None
    only: set[str] | None = None
    """The ids of all who pass, where an index knows them."""


def _among(ids: Iterable[str], attribute: str | None = None) -> Test:
    wanted = set(ids)

    def passes(person: Person) -> bool | None:
        return person.id in wanted or (None if attribute and not facts.values_of(person, attribute) else False)

    return Test(passes, attribute, wanted)


def comparable(here: Situation, person: Person, attribute: str) -> dict[str, str]:
    """A person's values of a fact, keyed so that equal ones meet."""
    stated = person.birthday
    if attribute == "age":
        by_year = "year" in here.query.cues
        values = [str(stated.year if by_year else facts.age_of(here, person))] if stated and stated.year else []
    elif attribute == "birthday":
        values = [f"{day.day} {day:%B}"] if stated and (day := facts.in_year(stated, 2000)) else []
    else:
        values = facts.values_of(person, attribute)
    # "Leeds" and "Leeds, England" are one place of birth.
    return {fold(value.partition(",")[0] if attribute.endswith("place") else value): value for value in values}


def _aged(here: Situation, condition: AgeAgainst) -> Test:
    today, bound = here.local(here.now).date(), condition.bound
    other = None if isinstance(bound, int) else facts.born(here, subjects.one_person(here, bound))

    def passes(person: Person) -> bool | None:
        if not (birth := facts.birth_of(person)):
            return None
        lead = (other - birth).days if other else (facts.whole_years(birth, today) - int(str(bound))) // condition.years
        return (lead > 0) - (lead < 0) == condition.sign

    return Test(passes, "age")


def _born_in(here: Situation, condition: BornIn) -> Test:
    span = condition.when.past
    first, last = here.local(span.start).date(), here.local(span.end - 1).date()
    words = condition.when.words.replace("-", " ").split()
    names_a_year = (last - first).days >= 364 or any(len(word) == 4 and word.isdigit() for word in words)

    def passes(person: Person) -> bool | None:
        stated = person.birthday
        if names_a_year:
            return first <= day <= last if (day := facts.birth_of(person)) else None
        if not (stated and stated.month and stated.day):
            return None
        return (first.month, first.day) <= (stated.month, stated.day) <= (last.month, last.day + (last.month == 2))

    return Test(passes, "birthday")


def _has_kin(here: Situation, condition: HasKin) -> Test:
    if condition.who:
        other = subjects.one_person(here, condition.who)
        near = here.graph.people.several(relative.id for relative in here.graph.relations.of(other.id))
        links = {
            one.id: kin
            for one in near
            for kin in here.graph.relations.relatives(one.id, condition.kin.word)
            if kin.id == other.id
        }
        here.evidence += [subjects.relation_evidence(one, links[one.id]) for one in near if one.id in links]
        return _among(links)
    return Test(lambda person: bool(subjects.relatives(here, person, condition.kin)) or None)


def _related(here: Situation, condition: RelatedTo) -> Test:
    others = subjects.people_of(here, [condition.ref])
    ids = {relative.id for other in others for relative in subjects.relatives(here, other, condition.kin)}
    if condition.kin.word == "colleague":
        employers = (employer for other in others for employer in other.values("employer"))
        ids |= {person.id for employer in employers for person in here.graph.people.having("employer", employer)}
    return _among(ids - {other.id for other in others})


def _shares(here: Situation, condition: SharesWith) -> Test:
    other, attribute = subjects.one_person(here, condition.ref), condition.attribute
    if not (theirs := comparable(here, other, attribute)):
        raise facts.missing(other, attribute)
    here.evidence += facts.fact_evidence(other, attribute)

    def passes(person: Person) -> bool | None:
        own = comparable(here, person, attribute)
        return person.id != other.id and bool(own.keys() & theirs.keys()) if own else None

    return Test(passes, attribute)


@cache
def _countries() -> frozenset[tuple[str, ...]]:
    from babel import Locale

    return frozenset(
        map(content_words, [*Locale("en").territories.values(), "England", "Scotland", "Wales", "America"])
    )


def _has_value(here: Situation, condition: HasValue) -> Test:
    attribute, words = condition.attribute, condition.words
    ids = here.directory.holders(attribute, words)
    if attribute == "birthplace" and "born" not in here.query.cues:  # "from Oslo" may be where they live
        ids = ids or here.directory.holders("address", words)
    if attribute in ("birthplace", "address") and words in _countries():  # most records name only the town
        return Test(lambda person: person.id in ids or None, attribute, ids)
    return _among(ids, attribute)


def _any_of(tests: list[Test]) -> Test:
    def passes(person: Person) -> bool | None:
        outcomes = [test.passes(person) for test in tests]
        return True in outcomes or (None if None in outcomes else False)

    indexed = [test.only for test in tests if test.only is not None]
    return Test(passes, tests[0].attribute, set().union(*indexed) if len(indexed) == len(tests) else None)


def test_for(here: Situation, condition: Condition) -> Test:
    match condition:
        case HasValue("gender", words):
            return Test(lambda person: person.gender in words if person.gender else None, "gender")
        case HasValue():
            return _has_value(here, condition)
        case Is(ref) if ref.hops:
            return _related(here, RelatedTo(ref.hops[-1], replace(ref, hops=ref.hops[:-1])))
        case Is(ref):
            return _among(person.id for person in subjects.resolve(here, ref, any_of=True))
        case Side():
            scene = views.scene_for(here)
            return _among(str(figure.person) for figure in subjects.at_side(here, scene, scene.figures, condition))
        case Not(inner):
            test = test_for(here, inner)
            return Test(lambda person: None if (passed := test.passes(person)) is None else not passed, test.attribute)
        case AnyOf(options):
            return _any_of([test_for(here, option) for option in options])
        case RelatedTo():
            return _related(here, condition)
        case SharesWith():
            return _shares(here, condition)
        case AgeAgainst():
            return _aged(here, condition)
        case BornIn():
            return _born_in(here, condition)
        case HasKin():
            return _has_kin(here, condition)


def verdict(tests: list[Test], person: Person) -> bool | None:
    outcomes = [test.passes(person) for test in tests]
    return False if False in outcomes else None if None in outcomes else True


def eligible(here: Situation) -> Callable[[Person | str], bool] | None:
    """Who may be the answer to "which of the kids ...?" or "who besides Ben ...?". None if anybody may."""
    aside, tests = subjects.left_out(here), [test_for(here, condition) for condition in here.query.conditions]
    is_a_contact = any(test.only is not None for test in tests)

    def may_be(who: Person | str) -> bool:
        if isinstance(who, str):
            return who == "someone" or not is_a_contact
        return who.id not in aside and verdict(tests, who) is not False

    return may_be if aside or tests else None
