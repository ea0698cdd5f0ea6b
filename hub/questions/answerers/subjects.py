"""Works out whom a reference means. Names come from the graph and the face matcher, and from nowhere else."""

from collections.abc import Sequence

from devices.answer import Evidence
from hub.attribution import attribute
from hub.perception.scene import Figure, Scene
from hub.questions.answerers import views
from hub.questions.answerers.changes import change_evidence, one_device, relevant_changes
from hub.questions.finding import Unanswerable
from hub.questions.language.directory import fields_of
from hub.questions.query import Kin, Ref, Side
from hub.questions.situation import Situation
from kg_store.kinship import meaning_of
from kg_store.people import Person
from kg_store.relations import Relative

# With more namesakes than this in the address book, a bare first name means the one who is close to the household.
MOST_NAMESAKES = 3


def asker(here: Situation) -> Person:
    question, people = here.question, here.graph.people
    if question.speaker:
        if not here.speaker:
            raise Unanswerable("asker.stranger", name=question.speaker)
        return here.speaker
    present = here.graph.history.presence.current(here.asker_room) if here.asker_room else []
    if len({one.who or one.id for one in present}) == 1 and (seen := here.person(present[0].who)):
        here.evidence.append(here.sighting(present[0]))
        here.doubt()
        return seen
    if question.spoken or not (owner := here.person(people.owner())):
        raise Unanswerable("asker.unknown")
    here.note("asker.assumed", owner=owner)
    return owner


def is_named(ref: Ref) -> bool:
    return ref.kind not in ("figure", "pronoun", "we") or bool(ref.hops)


def people_of(here: Situation, refs: Sequence[Ref]) -> list[Person]:
    found = {person.id: person for ref in refs for person in resolve(here, ref)}
    here.mentioned += found.values()
    return list(found.values())


def one_person(here: Situation, ref: Ref) -> Person:
    return _pick(here, people_of(here, [ref]))


def resolve(here: Situation, ref: Ref, any_of: bool = False) -> list[Person]:
    """With `any_of`, "my sister" is each of them; otherwise the hub asks which."""
    people = _base(here, ref)
    for number, kin in enumerate(ref.hops, 1):
        found = {relative.id: relative for person in people for relative in relatives(here, person, kin)}
        if not found:
            raise Unanswerable("subject.no_relative", kin=kin.word, person=people)
        people = here.graph.people.several(found)
        if kin.age and not kin.plural:
            people = _by_age(people, kin.age) or people
        if not kin.plural and not (any_of and number == len(ref.hops)):
            people = [_pick(here, people)]
    return people


def relatives(here: Situation, person: Person, kin: Kin) -> list[Relative]:
    relations = here.graph.relations
    found = relations.relatives(person.id, kin.word)
    if not found and (meaning := meaning_of(kin.word)) and meaning.kind == "pet":  # a child's dog is the family's
        family = (one for word in ("partner", "child") for one in relations.relatives(person.id, word))
        found = [pet._replace(certain=False) for one in family for pet in relations.relatives(one.id, kin.word)]
    for relative in found[:10]:
        here.evidence.append(relation_evidence(person, relative))
        if not relative.certain:
            here.doubt()
    return found


def relation_evidence(person: Person, relative: Relative) -> Evidence:
    return Evidence(
        kind="fact", person=relative.name, detail=f"{relative.word} of {person.name}", source=relative.source
    )


def _base(here: Situation, ref: Ref) -> list[Person]:
    if ref.kind == "me":
        return [asker(here)]
    if ref.kind == "we":
        me = asker(here)
        return [me, *here.graph.people.several(one.id for one in relatives(here, me, Kin("partner")))]
    if ref.kind == "named":
        people = [one for one in here.graph.people.several(ref.candidates) if _may_be(one, ref.gender)]
        if ref.job:
            people = [one for one in people if one.id in here.directory.holders("occupation", ref.job)]
        if not people:
            raise Unanswerable("subject.unknown", name=ref.words)
        return people if ref.plural else [_pick(here, _narrowed(here, people, ref))]
    if ref.kind == "actor":
        return _actor(here, ref)
    if ref.kind == "holder":
        return _holder(here, ref)
    scene = views.scene_for(here)
    seen = [here.who(figure) for figure in figures_of(here, scene, ref)]
    if not all(isinstance(who, Person) for who in seen):
        raise Unanswerable("subject.unrecognised", words="everyone there" if ref.plural else "that person")
    return [who for who in seen if isinstance(who, Person)]


def _may_be(person: Person | None, gender: str | None) -> bool:
    return gender is None or person is None or person.gender in (gender, None)


def _narrowed(here: Situation, people: list[Person], ref: Ref) -> list[Person]:
    """Namesakes of whom the question could not be answered do not fit it."""
    query = here.query
    if len(people) == 1 or any(person.id in here.preferred for person in people):
        return people
    if len(people) > MOST_NAMESAKES:
        people = [person for person in people if person.id in here.directory.close] or people
    if ref.hops:
        return [one for one in people if here.graph.relations.relatives(one.id, ref.hops[0].word)] or people
    if query.topic in ("presence", "device", "visual"):
        return [person for person in people if person.id in here.directory.with_faces] or people
    fields = fields_of(query.attribute) if query.attribute else ()
    return [person for person in people if any(map(person.value, fields))] or people


def _pick(here: Situation, people: Sequence[Person]) -> Person:
    names = [person.name for person in people[:20]]

    def offered(person: Person) -> str:
        hint = person.value("occupation") or person.value("employer") or (person.birthday and f"born {person.birthday}")
        return f"{person.name} ({hint})" if hint and names.count(person.name) > 1 else person.name

    chosen = here.choose({person.id: offered(person) for person in people})
    return next(person for person in people if person.id == chosen)


def _actor(here: Situation, ref: Ref) -> list[Person]:
    change = relevant_changes(here, one_device(here, ref.device), ref.state)[0]
    found = attribute(here.graph, change)
    here.evidence += [change_evidence(here, change), *map(here.sighting, found.present)]
    if found.others or not found.people:
        raise Unanswerable("subject.no_holder", words=ref.words)
    here.doubt(found.certainty)
    return [_pick(here, here.graph.people.several(found.people))]


def _holder(here: Situation, ref: Ref) -> list[Person]:
    ids = here.directory.holders("occupation", ref.job)
    present = {presence.who for presence in here.graph.history.presence.current(here.named_room or here.asker_room)}
    if here.question.image or here.query.in_view or here.query.room:
        ids &= {figure.person for figure in views.scene_for(here).figures}
    if not ids:
        raise Unanswerable("subject.no_holder", words=ref.words)
    return [_pick(here, here.graph.people.several(ids & present or ids))]


def figures_of(here: Situation, scene: Scene, ref: Ref) -> list[Figure]:
    """Where in the picture the people referred to are."""
    if ref.kind in ("figure", "pronoun") and not (ref.hops and here.query.topic == "visual"):
        figures = _described(here, scene, ref)
    else:
        people = people_of(here, [ref])
        figures = [figure for person in people if (figure := views.figure_of(scene, person))]
        if len(figures) < len(people):
            raise Unanswerable("subject.not_in_view", who=people, place=views.place_of(scene))
    here.evidence += [here.in_picture(scene, figure) for figure in figures]
    here.doubt()
    return figures


def at_side(here: Situation, scene: Scene, figures: Sequence[Figure], side: Side) -> list[Figure]:
    anchors = [figure for anchor in side.anchors for figure in figures_of(here, scene, anchor)]
    return [
        figure for figure in views.at_side(scene.figures if anchors else figures, side, anchors) if figure in figures
    ]


def _described(here: Situation, scene: Scene, ref: Ref) -> list[Figure]:
    figures = [figure for figure in scene.figures if _may_be(here.person(figure.person), ref.gender)]
    if ref.gender and len(figures) > 1:
        question = f"is this person a {'man' if ref.gender == 'male' else 'woman'}?"
        figures = [
            figure
            for figure in figures
            if ((person := here.person(figure.person)) and person.gender)
            or views.chance_of_yes(here, scene, figure, question) > 0.5
        ]
    if ref.side:
        placed = [figure for figure in at_side(here, scene, scene.figures, ref.side) if figure in figures]
        figures = placed or at_side(here, scene, figures, ref.side)  # "the man on the left" may be the left of the men
    if ref.look and figures:
        chances = [views.chance_of_yes(here, scene, one, f"is the person {_looking(ref.look)}?") for one in figures]
        least = 0.5 if ref.plural else max(0.5, max(chances) - 0.15)
        figures = [figure for figure, chance in zip(figures, chances, strict=True) if chance >= least]
    if ref.age and len(figures) > 1 and (chosen := _by_age([here.person(one.person) for one in figures], ref.age)):
        figures = [figure for figure in figures if figure.person == chosen[0].id]
    if not figures:
        who = ref.words if ref.kind == "figure" else "whom you mean"
        raise Unanswerable("subject.not_in_view", [here.in_picture(scene)], who=who, place=None)
    if len(figures) > 1 and not ref.plural:
        lately = [figure for figure in figures if figure.person in here.preferred]
        if len(lately) != 1:
            raise Unanswerable("subject.several_in_view", words=ref.words)
        return lately
    return figures


def _by_age(people: Sequence[Person | None], age: str) -> list[Person]:
    """The oldest or the youngest, if everybody's date of birth is known."""
    born = {day: one for one in people if one and one.birthday and (day := one.birthday.full)}
    return [born[min(born) if age == "older" else max(born)]] if len(born) == len(people) else []


def left_out(here: Situation) -> set[str]:
    """The ids of those whom "besides me" or "who else" sets aside."""
    ids = {person.id for ref in here.query.excluded for person in resolve(here, ref)}
    if ids or "else" not in here.query.cues:
        return ids
    return set(here.preferred) or ({here.speaker.id} if here.speaker else set())


def _looking(look: str) -> str:
    """Words "in red" and "with a beard" so that they can follow "is the person"."""
    first, _, rest = look.partition(" ")
    return {"in": f"wearing {rest}", "with": f"someone with {rest}"}.get(first.lower(), look)
