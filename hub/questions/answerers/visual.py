"""Questions that need eyes. The model sees a region and a placeholder; it never sees a name, and never gives one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from devices.answer import Evidence
from hub.perception.images import decode_image
from hub.perception.photos import PHOTO_SIDE
from hub.perception.scene import Figure, Image, Scene
from hub.questions.answerers import subjects, views
from hub.questions.answerers.informed import informed
from hub.questions.answerers.subjects import is_named
from hub.questions.finding import Finding, Unanswerable, naming, say, yes_or_no
from hub.questions.language.lexicon import table, word_set
from hub.questions.language.references import ME
from hub.questions.language.tokens import words_of
from hub.questions.metadata import places_in
from hub.questions.query import Ref, Side
from hub.questions.situation import Situation, split_who
from kg_store.people import Person
from models.vqa import Candidate, VisualAnswerer

TOP_K = 3
# Probabilities of the model's best answer: below SURE it is only possible, and below USABLE a camera answer is unknown.
SURE = 0.6
USABLE = 0.3
USABLE_YES_OR_NO = 0.58
LEAST_ALTERNATIVE = 0.05
# For "who is wearing...": the least chance of yes, and how far behind the best another person may be and still count.
FITS = 0.5
NEAR_BEST = 0.15
_MAY_BE_NOTHING = ("holding", "carrying", "eating", "drinking", "reading")
_FROM_SENSORS = {"on", "off", "locked", "unlocked"}


def _from_model(here: Situation, candidates: Sequence[Candidate], evidence: list[Evidence]) -> Finding:
    if not (candidates := [one for one in candidates if not places_in(one.text)]):  # a placeholder is no answer
        raise Unanswerable("visual.unsure", evidence)
    best = candidates[0]
    evidence = [*evidence, *(Evidence(kind="model", detail=one.text, score=round(one.score, 3)) for one in candidates)]
    if here.query.mentions_people and (trait := table("protected").get(words_of(best.text))):
        raise Unanswerable("protected", trait=trait)
    usable = USABLE_YES_OR_NO if best.text in ("yes", "no") else USABLE
    if not here.question.image and best.text in _FROM_SENSORS:
        raise Unanswerable("device.unsafe")
    if not here.question.image and best.score < usable:
        raise Unanswerable("visual.unsure", evidence)
    sure = best.score >= SURE
    phrase = say("visual.likely" if sure else "visual.possible", answer=best.text)
    return Finding(
        phrase, best.text, "likely" if sure else "possible", evidence, alternatives=[one.text for one in candidates[1:]]
    )


def _look(here: Situation, image: Image, question: str, evidence: list[Evidence]) -> Finding:
    model = here.library.get(VisualAnswerer)
    encoding = model.encode(image)
    names = [*here.directory.close_names, *(ref.words for ref in here.query.everyone_named if ref.kind == "named")]
    known = here.knowledge and here.knowledge.answer(image, question, encoding, names)
    if not known:
        return _from_model(here, model.answer(encoding, question, TOP_K, LEAST_ALTERNATIVE), evidence)
    if not known.candidates:
        raise Unanswerable("visual.unsure", known.evidence)
    return _from_model(here, known.candidates[:TOP_K], [*evidence, *known.evidence])


def general(here: Situation) -> Finding:
    """Any question about the whole picture. About an attached one, it reaches the model as it was asked."""
    if told := informed(here):
        candidates = told.candidates()
        if places_in(candidates[0].text):
            return told.name(candidates[0])
        found = _from_model(here, candidates, [here.in_picture(told.scene)])
    elif here.question.image:
        image = here.scene.image if here.scene else decode_image(here.question.image, PHOTO_SIDE)
        found = _look(here, image, here.question.text, [])
    else:
        scene = views.scene_for(here)
        found = _look(here, scene.image, here.query.plain_wording, [here.in_picture(scene)])
    words = words_of(found.value or "")
    if here.knowledge and found.value in here.knowledge.things():
        return found
    if here.directory.full_names.get(words) or (
        here.query.form == "who" and " ".join(words) in here.directory.familiar_names
    ):
        raise Unanswerable("visual.unsure")
    return _with_name(here, found, words[-1]) if 0 < len(words) <= 2 and "gender" not in here.query.cues else found


def _with_name(here: Situation, found: Finding, word: str) -> Finding:
    """Turns the answer "woman" into a name, if just one person in the picture can be meant."""
    gender = next((one for one in ("male", "female") if word in word_set(f"{one}_answers")), None)
    if not (gender or word in word_set("person_answers")) or not here.directory.with_any_faces:
        return found
    scene = views.scene_for(here)
    seen = [(figure, here.person(figure.person)) for figure in scene.figures]
    fitting = [
        (figure, person) for figure, person in seen if not (gender and person and person.gender not in (gender, None))
    ]
    if len(fitting) != 1 or not (person := fitting[0][1]):
        return found
    evidence = [*found.evidence, here.in_picture(scene, fitting[0][0])]
    return naming(say("visual.who", who=person), [person], found.certainty, evidence)


def scene_with(here: Situation, refs: Sequence[Ref], thorough: bool = False) -> Scene:
    anchors = [ref for side in here.query.conditions if isinstance(side, Side) for ref in side.anchors]
    return views.scene_for(here, subjects.people_of(here, list(filter(is_named, (*refs, *anchors)))), thorough)


def _each(here: Situation) -> tuple[Scene, list[tuple[Figure, float]]]:
    """Asks the question of everyone in view, or of those named, one at a time."""
    refs = here.query.subjects
    scene = scene_with(here, refs, thorough=True)
    figures = [figure for ref in refs for figure in subjects.figures_of(here, scene, ref)] or scene.figures
    aside, lacking = subjects.left_out(here) if here.query.excluded else (), "lacking" in here.query.cues
    chances = {
        one: views.chance_of_yes(here, scene, one, here.query.wording) for one in figures if one.person not in aside
    }
    scored = [(figure, 1 - chance if lacking else chance) for figure, chance in chances.items()]
    here.evidence += [
        here.in_picture(scene, figure).model_copy(update={"kind": "model", "score": round(chance, 3)})
        for figure, chance in scored
    ] or [here.in_picture(scene)]
    return scene, sorted(scored, key=lambda pair: -pair[1])


def _knows_someone(here: Situation) -> bool:
    return here.directory.with_any_faces and any(one.person for one in scene_with(here, (), thorough=True).figures)


def _who(here: Situation) -> Finding:
    if not here.query.wording:  # "Who makes this car?"
        return general(here)
    if len(here.query.subjects) == 1 and not here.query.subjects[0].is_group:
        # "Who is hugging Ben?" cannot be told from one person's region.
        if told := informed(here):
            return told.name(told.candidates()[0])
        raise Unanswerable("visual.unsure")
    scene, scored = _each(here)
    best = scored[0][1] if scored else 0.0
    if best < FITS:
        if best > FITS - NEAR_BEST:
            raise Unanswerable("visual.unsure")
        return Finding(say("visual.nobody"), "nobody", "possible" if scored else "likely")
    margin = 0.0 if "comparing" in here.query.cues else NEAR_BEST
    chosen = [figure for figure, chance in scored if chance >= max(FITS, best - margin)]
    everyone = [here.who(figure) for figure in scene.figures if figure in chosen]
    people, others = split_who(everyone)
    found = naming(
        say("visual.who", who=everyone),
        people,
        "likely" if len(chosen) == 1 and best >= SURE else "possible",
        [],
        others,
    )
    rest = (here.who(figure) for figure, _ in scored if figure not in chosen)
    return replace(found, alternatives=[who.name if isinstance(who, Person) else who for who in rest])


def _about_one(here: Situation, scene: Scene, figure: Figure) -> Finding:
    model, question = here.library.get(VisualAnswerer), here.query.wording or here.query.plain_wording
    encoding, words = model.encode(scene.crop(figure)), words_of(question)
    verb = words[-1] if words[:-1] == ("what", "is", "the", "person") else None
    candidates = model.answer(encoding, question, TOP_K, LEAST_ALTERNATIVE)
    if verb in _MAY_BE_NOTHING and candidates[0].score < SURE and not here.question.image:
        raise Unanswerable("visual.unsure")  # asked what empty hands hold, the model still names something
    if verb == "wearing":  # several garments are right at once, so they share the probability
        garment, total = candidates[0].text, sum(one.score for one in candidates)
        colour = model.answer(encoding, f"what color is the person's {garment}?")[0]
        is_complete = word_set("colours").intersection(words_of(garment)) or colour.score < USABLE
        best = Candidate(garment if is_complete else f"{colour.text} {garment}", total)
        candidates = [best, *(one for one in candidates[1:] if one.text != best.text)]
    return _from_model(here, candidates, [])


def _personal(here: Situation, refs: Sequence[Ref]) -> Finding:
    scene = scene_with(here, refs)
    figures = [figure for ref in refs for figure in subjects.figures_of(here, scene, ref)]
    here.mentioned += [person for figure in figures if (person := here.person(figure.person))]
    found = [_about_one(here, scene, figure) for figure in figures]
    told = [
        say("visual.about", answer=one.value, who=here.who(figure)) for figure, one in zip(figures, found, strict=True)
    ]
    if len(found) == 1:
        return replace(
            found[0], phrase=told[0] if found[0].certainty == "likely" else say("visual.possible", answer=told[0])
        )
    values = list(dict.fromkeys(str(one.value) for one in found))
    value = "no" if set(values) == {"yes", "no"} else ", ".join(values)
    return Finding(say("plain", text=told), value, "possible", [item for one in found for item in one.evidence])


def answer(here: Situation) -> Finding:
    query = here.query
    if query.protected:
        raise Unanswerable("protected", trait=query.protected)
    if not here.question.image or query.names_somebody:
        return _about_people(here)
    # An attached photo always gets an answer. "Who" and "I" are personal only if they lead to somebody in it.
    if query.form == "who" and query.wording and _knows_someone(here):
        return _who(here)
    if ME in query.subjects:
        with suppress(Unanswerable):
            return _about_people(here)
    return afresh(here)


def afresh(here: Situation) -> Finding:
    """Gives up on a personal reading of a question about an attached photo."""
    here.notes.clear()
    here.evidence.clear()
    return general(here)


def _about_people(here: Situation) -> Finding:
    query, attached = here.query, bool(here.question.image)
    if query.form == "who":
        return _who(here)
    refs = [ref for ref in query.subjects if is_named(ref) or (not attached and ref.kind != "we")]
    if query.cues & {"anyone", "headcount"} and query.wording and not attached and not any(map(is_named, refs)):
        _, scored = _each(here)
        fitting = [here.who(figure) for figure, chance in scored if chance >= FITS]
        if query.form == "count":
            return Finding(say("visual.count", count=len(fitting)), str(len(fitting)), "possible")
        return yes_or_no(
            bool(fitting), say("visual.fitting" if fitting else "visual.none_fitting", who=fitting), "likely", []
        )
    is_about_a_thing = query.form == "where" and "owning" in query.cues
    if (
        not refs
        or is_about_a_thing
        or any(person.is_pet for person in subjects.people_of(here, list(filter(is_named, refs))))
    ):
        return general(here)
    return _personal(here, refs)
