"""Questions about people, named or in view: who fits, how many, and what is known of them."""

from collections.abc import Callable
from dataclasses import replace

from devices.answer import Evidence
from hub.questions.answerers import birthdays, comparing, facts, subjects, views
from hub.questions.answerers.matching import Test, test_for, verdict
from hub.questions.finding import Finding, Unanswerable, naming, say, yes_or_no
from hub.questions.query import AgeAgainst, HasKin, Is, Not, RelatedTo, Side
from hub.questions.situation import Situation, split_who
from kg_store.people import Person

MOST_TOLD = 10


def _what(here: Situation) -> Finding:
    query = here.query
    if query.attribute == "side":
        return comparing.side(here)
    if query.attribute == "birthday" and not query.subjects:
        return birthdays.whose(here)
    if not query.subjects:
        raise Unanswerable("subject.missing")
    people = subjects.people_of(here, query.subjects)
    if not query.attribute:
        raise Unanswerable("fact.unrecorded")
    found = [facts.fact(here, person, query.attribute) for person in people]
    value = ", ".join(dict.fromkeys(one.value for one in found if one.value)) or None
    evidence = [item for one in found for item in one.evidence]
    return Finding(say("plain", text=[one.phrase for one in found]), value, evidence=evidence)


def _is_about_view(here: Situation) -> bool:
    query = here.query
    sides = any(isinstance(condition, Side) for condition in query.conditions)
    offers_a_choice = "which_one" in query.cues and len(_company(here)) > 1
    return bool(here.question.image or here.question.camera or query.in_view or query.room or sides or offers_a_choice)


def _company(here: Situation) -> list[Person | str]:
    """Who is in the asker's room, or else in the one room that has anybody in it."""
    stays = here.graph.history.presence.current(here.asker_room)
    return [here.who(stay) for stay in stays] if len({stay.room for stay in stays}) == 1 else []


def candidates(here: Situation) -> list[Person | str] | None:
    """Those among whom the answer is; None for everybody in the graph."""
    query = here.query
    in_view = [ref for ref in query.subjects if ref.kind in ("figure", "pronoun") and not ref.hops]
    if query.subjects and not in_view:
        any_of = query.form == "who"
        return [person for ref in query.subjects for person in subjects.resolve(here, ref, any_of)]
    if not in_view and not _is_about_view(here):
        return None
    anchors = [
        ref for side in query.conditions if isinstance(side, Side) for ref in side.anchors if ref.kind != "figure"
    ]
    scene = views.scene_for(here, subjects.people_of(here, anchors), thorough=query.form == "count")
    figures = (
        [figure for ref in in_view for figure in subjects.figures_of(here, scene, ref)] if in_view else scene.figures
    )
    for side in query.conditions:
        if isinstance(side, Side) and query.form != "whether":
            figures = subjects.at_side(here, scene, figures, side)
    here.evidence += [here.in_picture(scene, figure) for figure in figures] or [here.in_picture(scene)]
    here.doubt()
    named = subjects.people_of(here, [ref for ref in query.subjects if ref not in in_view])
    aside = subjects.left_out(here)
    return [*(here.who(figure) for figure in figures if figure.person not in aside), *named]


def _tests(here: Situation) -> list[Test]:
    query = here.query
    if query.strange_words:  # they may have qualified a condition
        here.doubt("possible")
    wanted = [one for one in query.conditions if not isinstance(one, Side) or query.form == "whether"]
    return [test_for(here, condition) for condition in wanted]


def _fitting(here: Situation, among: list[Person | str] | None, tests: list[Test]) -> list[Person]:
    if among is None:
        indexed = [test.only for test in tests if test.only is not None]
        among = [*(here.graph.people.several(set.intersection(*indexed)) if indexed else here.graph.people.all())]
    aside = subjects.left_out(here)
    people = [person for person in split_who(among)[0] if person.id not in aside and verdict(tests, person)]
    here.evidence += _reasons(people, tests)
    return people


def _reasons(people: list[Person], tests: list[Test]) -> list[Evidence]:
    attributes = [test.attribute for test in tests if test.attribute]
    return [item for person in people[:MOST_TOLD] for name in attributes for item in facts.fact_evidence(person, name)]


def _introduce(here: Situation, person: Person) -> Finding:
    me = here.speaker or here.person(here.graph.people.owner())
    related = here.graph.relations.between(me.id, person.id)[:1] if me else []
    told = [say("fact.relation", person=person, other=me, word=relative.word) for relative in related]
    if person.value("occupation"):
        job = person.values("occupation")
        told.append(say("fact.also_occupation" if told else "fact.occupation", person=person, value=job))
    evidence = [Evidence(kind="fact", person=person.name, source=person.facts[0].source)]
    return naming(say("plain", text=told or say("fact.contact", person=person)), [person], "certain", evidence)


def _with_tagged(here: Situation, seen: list[Person | str]) -> list[Person | str]:
    """Adds those whom an imported photo's own tags name. Each of them accounts for one unnamed figure."""
    image, query = here.question.image, here.query
    is_everyone = not query.conditions and all(ref.kind == "figure" and ref.plural for ref in query.subjects)
    if not (image and is_everyone and (photo := here.graph.photos.find(image, here.household.zone))):
        return seen
    tagged = [person for person in here.graph.people.several(photo.people) if person not in seen]
    here.evidence += [Evidence(kind="photo", photo=photo.id, person=one.name, source=photo.source) for one in tagged]
    unnamed = [who for who in seen if isinstance(who, str)]
    return [*split_who(seen)[0], *tagged, *unnamed[len(tagged) :]]


def _who(here: Situation) -> Finding:
    query = here.query
    if query.attribute == "birthday" and not query.conditions:
        return birthdays.whose(here)
    if not query.subjects and not query.conditions and not _is_about_view(here):
        here.query = replace(query, in_view=True)
    if query.subjects and any(isinstance(one, HasKin) for one in query.conditions) and "has" not in query.cues:
        raise Unanswerable("people.none")  # a relation whose owner was not found must not select the owner
    tests, among = _tests(here), candidates(here)
    people = _fitting(here, among, tests)
    if not tests and among is not None:
        among = _with_tagged(here, among)
        people, others = split_who(among)
        if not among:
            return Finding(say("people.nobody_in_view"), "nobody", "likely")
        if len(among) == 1 and query.subjects and query.subjects[0].kind == "named" and not query.subjects[0].hops:
            return _introduce(here, people[0])
        return naming(say("people.are", who=among), people, "certain", [], others)
    if people:
        return naming(say("people.are", who=people), people, "certain", [])
    if (
        among is not None
        and here.scene
        and all(isinstance(who, Person) and verdict(tests, who) is False for who in among)
    ):
        return Finding(say("people.none_in_view", place=views.place_of(here.scene)), "nobody", "likely")
    raise Unanswerable("people.none")


def _count(here: Situation) -> Finding:
    query = here.query
    if query.attribute == "language" and query.subjects and not query.conditions:
        several = len(query.subjects) > 1 or query.subjects[0].is_group
        found = comparing.in_common(here) if several else _what(here)
        return replace(found, value="0" if found.value == "none" else str(len(str(found.value).split(", "))))
    tests, among = _tests(here), candidates(here)
    counted: list[Person | str] = [*_fitting(here, among, tests)] if tests or among is None else among
    if tests and any(isinstance(who, str) or verdict(tests, who) is None for who in among or ()):
        if not any(isinstance(who, Person) for who in among or ()):
            raise Unanswerable("subject.unrecognised", words="anyone there")
        here.doubt("possible")
    phrase = say("people.count" if counted else "people.number", count=len(counted), people=counted)
    return Finding(phrase, str(len(counted)), "certain" if counted or among is not None else "possible")


def _whether(here: Situation) -> Finding:
    query = here.query
    if query.attribute == "birthday" and not query.conditions:
        return birthdays.whether(here)
    if not query.conditions:
        return comparing.older(here) if query.cues & {"older", "younger"} else _is_in_view(here)
    condition = query.conditions[0]
    if isinstance(condition, HasKin) and (len(query.subjects) > 1 or any(ref.is_group for ref in query.subjects)):
        if "has" not in query.cues:
            return comparing.related_as(here, condition.kin)
        here.query = query = replace(query, cues=query.cues | {"either"})  # "Do we have a dog?"
    tests, among = _tests(here), candidates(here)
    if among is None or not query.subjects or query.cues & {"anyone", "either"}:
        if people := _fitting(here, among, tests):
            return yes_or_no(True, say("people.fit", people=people), "certain", [])
        if among is None or all(isinstance(who, Person) and verdict(tests, who) is False for who in among):
            return yes_or_no(False, say("people.nobody_fits"), "likely" if among is not None else "possible", [])
        raise Unanswerable("people.none")
    people, others = split_who(among)
    here.mentioned[:0] = people  # a later "she" means them, not whom they were compared with
    verdicts = [verdict(tests, person) for person in people]
    if False not in verdicts and (others or None in verdicts):
        raise Unanswerable("people.cannot_tell", people=[*people, *others])
    truth = False not in verdicts
    told = people if truth else [person for person, fits in zip(people, verdicts, strict=True) if fits is False]
    names = [test.attribute for test in tests if test.attribute]
    because = [
        facts.fact(here, one, name).phrase
        for one in told
        for name in dict.fromkeys(names)
        if facts.values_of(one, name)
    ]
    if isinstance(condition, AgeAgainst) and not isinstance(condition.bound, int):
        because.append(facts.fact(here, subjects.one_person(here, condition.bound), "age").phrase)
    if isinstance(condition, Is | RelatedTo) and condition.ref.kind in ("me", "named") and len(condition.ref.hops) < 2:
        other = subjects.one_person(here, replace(condition.ref, hops=()))
        links = [(one, link) for one in told for link in here.graph.relations.between(other.id, one.id)[:1]]
        because += [say("fact.relation", person=one, other=other, word=link.word) for one, link in links]
    reason = say("plain", text=because) if because else say("people.fit" if truth else "people.no_fit", people=told)
    # The graph may simply lack a relation, or one more language.
    open_ended = isinstance(condition, RelatedTo | Is | Not) or "language" in names
    return yes_or_no(truth, reason, "likely" if open_ended and not truth else "certain", _reasons(told, tests))


def _is_in_view(here: Situation) -> Finding:
    """Is this Anna? Is anyone in the picture?"""
    query = here.query
    if not (_is_about_view(here) or "this" in query.cues):
        raise Unanswerable("fact.unrecorded")
    people = subjects.people_of(here, query.subjects)
    scene = views.scene_for(here, thorough=not people)
    seen = [here.who(figure) for figure in scene.figures]
    evidence = [here.in_picture(scene, figure) for figure in scene.figures] or [here.in_picture(scene)]
    absent = [person for person in people if person not in seen]
    if absent and (
        "someone" in seen or ("stranger" in seen and any(one.id not in here.directory.with_faces for one in absent))
    ):
        raise Unanswerable("subject.unrecognised", evidence, words="everyone there")
    reason = say("people.seen" if seen else "people.nobody_in_view", who=seen)
    return yes_or_no(bool(seen) and not absent, reason, "likely", evidence)


def _rank(here: Situation) -> Finding:
    tests, among = _tests(here), candidates(here)
    if among is None and not tests:
        everyone = here.graph.people.several(
            here.directory.close if "home" in here.query.cues else here.directory.familiar
        )
        present = [here.who(stay) for stay in here.graph.history.presence.current(here.asker_room)]
        dated: list[Person | str] = [one for one in everyone if facts.birth_of(one) and not one.is_pet]
        among = present if len(present) > 1 and "two" in here.query.cues else dated
        here.doubt()
    if any(isinstance(who, str) for who in among or ()):
        raise Unanswerable("subject.unrecognised", words="everyone there")
    return comparing.oldest(here, _fitting(here, among, tests))


def _checked(answerer: Callable[[Situation], Finding]) -> Callable[[Situation], Finding]:
    def answer(here: Situation) -> Finding:
        if here.query.attribute == "unrecorded":
            raise Unanswerable("fact.unrecorded")
        return answerer(here)

    return answer


ANSWERERS = {
    form: _checked(answerer)
    for form, answerer in {
        **dict.fromkeys(("what", "when", "where", "duration", "distance"), _what),
        "who": _who,
        "count": _count,
        "whether": _whether,
        "rank": _rank,
        "same": comparing.in_common,
        "common": comparing.in_common,
        "gap": comparing.age_gap,
        "relation": comparing.relation,
    }.items()
}
