"""Asks a model that was trained with metadata. It sees placeholders; only the face matcher's people get their names."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from devices.answer import Evidence
from hub.perception.scene import Figure, Scene
from hub.questions.answerers import subjects, views
from hub.questions.finding import Finding, Unanswerable, naming, say
from hub.questions.metadata import Metadata, Subject, places_in
from hub.questions.situation import Situation, split_who
from kg_store.people import Person
from models.vqa import Candidate, VisualAnswerer

TOP_K = 3
LEAST_FOR_A_NAME = 0.6


@dataclass(frozen=True)
class Informed:
    here: Situation
    scene: Scene
    subjects: dict[Figure, Subject]
    choices: set[Figure]  # those whom the question does not name

    def candidates(self, figures: Sequence[Figure] = ()) -> list[Candidate]:
        """The placeholders number the figures, from left to right unless they are given."""
        model, (height, width) = self.here.library.get(VisualAnswerer), self.scene.image.shape[:2]
        told = [self.subjects[figure] for figure in figures or self.scene.figures]
        metadata = Metadata(told, model.facts or (), width, height)
        question = metadata.hide_names(self.here.question.text)
        return model.answer(model.encode(self.scene.image), question, TOP_K, metadata=metadata.parts)

    def name(self, best: Candidate) -> Finding:
        """Whom an answer's placeholders stand for.

        A model with nothing to go on still picks a number. So it needs a choice, and must pick the same people
        once they are renumbered.
        """
        here, figures = self.here, self.scene.figures
        chosen, renumbered = _chosen(best, figures), [*figures[1:], figures[0]]
        is_a_choice = len(self.choices) > 1 and chosen and self.choices.issuperset(chosen)
        if not is_a_choice or chosen != _chosen(self.candidates(renumbered)[0], renumbered):
            raise Unanswerable("visual.unsure", [here.in_picture(self.scene)])
        everyone = [here.who(figure) for figure in chosen]
        evidence = [here.in_picture(self.scene, figure) for figure in chosen]
        evidence.append(Evidence(kind="model", detail=best.text, score=round(best.score, 3)))
        people, others = split_who(everyone)
        return naming(say("visual.guessed_who", who=everyone), people, "possible", evidence, others)


def informed(here: Situation) -> Informed | None:
    """None unless the model takes metadata, somebody is recognised, and all whom the question names are in view."""
    facts = here.library.get(VisualAnswerer).facts
    if facts is None or not here.directory.with_any_faces:
        return None
    called: defaultdict[str, list[str]] = defaultdict(list)
    try:
        for ref in filter(subjects.is_named, here.query.everyone_named):
            called[subjects.one_person(here, ref).id].append(ref.words)
    except Unanswerable:
        return None
    named = set(called)
    scene = views.scene_for(here, here.graph.people.several(named))
    seen = {figure: person for figure in scene.figures if (person := here.person(figure.person))}
    if not seen or named - {person.id for person in seen.values()}:
        return None
    told = {figure: Subject(box=figure.face or figure.body) for figure in scene.figures}
    for figure, person in seen.items():
        told[figure] = Subject((person.name, *called[person.id]), told[figure].box, _facts_of(here, person, facts))
    return Informed(here, scene, told, {figure for figure in told if figure.person not in named})


def _facts_of(here: Situation, person: Person, facts: Collection[str]) -> dict[str, list[str]]:
    relations, owner = here.graph.relations, here.graph.people.owner()
    derived = {
        "relation": [one.word for one in relations.between(owner, person.id)[:1]] if owner else [],
        "spouse": [one.name for one in relations.relatives(person.id, "spouse")],
        "gender": [person.gender] if person.gender else [],
    }
    return {fact: derived[fact] if fact in derived else person.values(fact) for fact in facts}


def _chosen(answer: Candidate, figures: Sequence[Figure]) -> list[Figure]:
    """From left to right. Nobody if the model is unsure, or means someone who is not in the picture."""
    places = places_in(answer.text)
    if answer.score < LEAST_FOR_A_NAME or not set(places) <= set(range(len(figures))):
        return []
    return sorted((figures[place] for place in places), key=lambda figure: figure.centre_x)
